//! The real cipher, but for its secret: fingerprints decide the order of rows, so that is seeded.

use pushwell_crypto::Keyring;
use pushwell_domain::EnvelopeKey;
use pushwell_domain::ports::cipher::{Cipher, OpenError};
use pushwell_domain::records::{Fingerprint, Place, Sealed};

use crate::dice::Dice;

const KEYS: [&str; 2] = [
    "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=",
    "BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA=",
];

pub(super) struct SeededCipher {
    keyring: Keyring,
    secret: [u8; 32],
}

impl SeededCipher {
    /// Every process has both keys, and either may come first, as in the middle of a rotation.
    pub(super) fn new(dice: &Dice) -> Self {
        let mut keys = KEYS.map(Into::into);
        keys.rotate_left(dice.index(KEYS.len()));
        let keyring = Keyring::new(&keys).expect("the keys are base64 of 32 bytes");
        Self { keyring, secret: std::array::from_fn(|_| dice.bits() as u8) }
    }
}

impl Cipher for SeededCipher {
    fn seal(&self, place: Place, plaintext: &[u8]) -> Sealed {
        self.keyring.seal(place, plaintext)
    }

    fn open(&self, place: Place, sealed: &Sealed) -> Result<Vec<u8>, OpenError> {
        self.keyring.open(place, sealed)
    }

    fn is_current(&self, sealed: &Sealed) -> bool {
        self.keyring.is_current(sealed)
    }

    fn seal_for_device(&self, key: &EnvelopeKey, associated: &[u8], plaintext: &[u8]) -> Vec<u8> {
        self.keyring.seal_for_device(key, associated, plaintext)
    }

    fn new_secret(&self) -> [u8; 32] {
        self.secret
    }

    fn fingerprint(&self, secret: &[u8; 32], parts: &[&[u8]]) -> Fingerprint {
        self.keyring.fingerprint(secret, parts)
    }
}
