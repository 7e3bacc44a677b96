//! The configured keys, behind the `Cipher` port.

use std::{fmt, iter};

use pushwell_domain::ports::cipher::{Cipher, OpenError};
use pushwell_domain::records::{Fingerprint, Place, Sealed};
use pushwell_domain::{EnvelopeKey, Invalid};
use ring::aead::{AES_256_GCM, Nonce};
use secrecy::{ExposeSecret, SecretString};

use crate::format;
use crate::key::{Key, aead_key, seal_after};

const SETTING: &str = "encryption.keys";

/// The keys of `encryption.keys`. The first seals, and all of them open.
pub struct Keyring {
    current: Key,
    others: Vec<Key>,
}

impl Keyring {
    /// Each key is base64 of 32 bytes: standard or URL-safe, padded or not, with any space around it.
    pub fn new(keys: &[SecretString]) -> Result<Self, Invalid> {
        let mut parsed: Vec<Key> = Vec::new();
        for (index, text) in keys.iter().enumerate() {
            let refuse = |problem: &str| {
                Invalid::new(SETTING, format!("has a key, number {}, {problem}", index + 1))
            };
            let key = Key::parse(text.expose_secret()).ok_or_else(|| {
                refuse("that is not base64 of 32 bytes, as `openssl rand -base64 32` prints")
            })?;
            if parsed.iter().any(|other| other.header == key.header && !other.is_same_as(&key)) {
                return Err(refuse("that by chance has the id of an earlier one; make another"));
            }
            parsed.push(key);
        }
        let mut parsed = parsed.into_iter();
        let current = parsed.next().ok_or_else(|| Invalid::new(SETTING, "must hold a key"))?;
        Ok(Self { current, others: parsed.collect() })
    }
}

impl Cipher for Keyring {
    fn seal(&self, place: Place, plaintext: &[u8]) -> Sealed {
        self.current.seal(&rand::random(), place, plaintext)
    }

    fn open(&self, place: Place, sealed: &Sealed) -> Result<Vec<u8>, OpenError> {
        let (header, body) = sealed.0.split_first_chunk().ok_or(OpenError::Corrupt)?;
        match iter::once(&self.current).chain(&self.others).find(|key| key.header == *header) {
            Some(key) => key.open(place, body).ok_or(OpenError::Corrupt),
            None => Err(format::key_id(header).map_or(OpenError::Corrupt, OpenError::MissingKey)),
        }
    }

    fn is_current(&self, sealed: &Sealed) -> bool {
        sealed.0.starts_with(&self.current.header)
    }

    fn seal_for_device(&self, key: &EnvelopeKey, associated: &[u8], plaintext: &[u8]) -> Vec<u8> {
        let nonce: [u8; 12] = rand::random();
        let key = aead_key(&AES_256_GCM, key.expose());
        seal_after(&[&nonce], &key, Nonce::assume_unique_for_key(nonce), associated, plaintext)
    }

    fn new_secret(&self) -> [u8; 32] {
        rand::random()
    }

    /// Keyed BLAKE3 over each part after its length as eight big-endian bytes, cut to 16 bytes.
    fn fingerprint(&self, secret: &[u8; 32], parts: &[&[u8]]) -> Fingerprint {
        let mut hasher = blake3::Hasher::new_keyed(secret);
        for part in parts {
            hasher.update(&(part.len() as u64).to_be_bytes()).update(part);
        }
        let mut fingerprint = [0; 16];
        fingerprint.copy_from_slice(&hasher.finalize().as_bytes()[..16]);
        Fingerprint(fingerprint)
    }
}

impl fmt::Debug for Keyring {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Keyring({} keys)", 1 + self.others.len())
    }
}
