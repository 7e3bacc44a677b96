//! One encryption key.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use chacha20::{R20, hchacha};
use pushwell_domain::records::{Place, Sealed};
use ring::aead::{Aad, Algorithm, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use secrecy::zeroize::Zeroizing;

use crate::format::{self, Header};

const NONCE_LENGTH: usize = 24;
const TAG_LENGTH: usize = 16;

/// A new random key, as `encryption.keys` takes it.
pub fn generate_key() -> String {
    STANDARD.encode(rand::random::<[u8; 32]>())
}

pub(crate) struct Key {
    /// What every value that this key seals starts with.
    pub(crate) header: Header,
    secret: Zeroizing<[u8; 32]>,
}

impl Key {
    /// Reads 32 bytes of base64 in either alphabet, padded or not.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim().trim_end_matches('=');
        let bytes = STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()?;
        let secret = Zeroizing::new(<[u8; 32]>::try_from(Zeroizing::new(bytes).as_slice()).ok()?);
        let [a, b, c, d, ..] = blake3::derive_key("pushwell key id v1", secret.as_slice());
        Some(Self { header: format::header(u32::from_be_bytes([a, b, c, d])), secret })
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.secret == other.secret
    }

    pub(crate) fn seal(
        &self,
        nonce: &[u8; NONCE_LENGTH],
        place: Place,
        plaintext: &[u8],
    ) -> Sealed {
        let (key, short_nonce) = self.for_nonce(nonce);
        let associated = format::associated_data(&self.header, place);
        Sealed(seal_after(&[&self.header, nonce], &key, short_nonce, &associated, plaintext))
    }

    /// Opens what follows the header.
    pub(crate) fn open(&self, place: Place, body: &[u8]) -> Option<Vec<u8>> {
        let (nonce, ciphertext) = body.split_first_chunk()?;
        let (key, short_nonce) = self.for_nonce(nonce);
        let associated = Aad::from(format::associated_data(&self.header, place));
        let mut buffer = ciphertext.to_vec();
        let length = key.open_in_place(short_nonce, associated, &mut buffer).ok()?.len();
        buffer.truncate(length);
        Some(buffer)
    }

    /// XChaCha20-Poly1305 is ChaCha20-Poly1305 under a key that HChaCha20 derives from the front
    /// of the nonce. `ring` lacks the former, and is quick at the latter on short values.
    fn for_nonce(&self, nonce: &[u8; NONCE_LENGTH]) -> (LessSafeKey, Nonce) {
        let (mut front, mut short_nonce) = ([0; 16], [0; 12]);
        front.copy_from_slice(&nonce[..16]);
        short_nonce[4..].copy_from_slice(&nonce[16..]);
        let subkey = hchacha::<R20>((&*self.secret).into(), &front.into());
        (aead_key(&CHACHA20_POLY1305, &subkey.into()), Nonce::assume_unique_for_key(short_nonce))
    }
}

#[expect(clippy::expect_used, reason = "both algorithms in use take keys of 32 bytes")]
pub(crate) fn aead_key(algorithm: &'static Algorithm, bytes: &[u8; 32]) -> LessSafeKey {
    LessSafeKey::new(UnboundKey::new(algorithm, bytes).expect("the key has the right length"))
}

/// The parts of `prefix`, the ciphertext and its tag, in one allocation.
#[expect(clippy::expect_used, reason = "sealing fails only past 64 GiB, and requests are bounded")]
pub(crate) fn seal_after(
    prefix: &[&[u8]],
    key: &LessSafeKey,
    nonce: Nonce,
    associated: &[u8],
    plaintext: &[u8],
) -> Vec<u8> {
    let start = prefix.iter().map(|part| part.len()).sum();
    let mut sealed = Vec::with_capacity(start + plaintext.len() + TAG_LENGTH);
    for part in prefix {
        sealed.extend_from_slice(part);
    }
    sealed.extend_from_slice(plaintext);
    let tag = key
        .seal_in_place_separate_tag(nonce, Aad::from(associated), &mut sealed[start..])
        .expect("the plaintext is within the algorithm's limit");
    sealed.extend_from_slice(tag.as_ref());
    sealed
}
