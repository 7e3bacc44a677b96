//! The port to cryptography. Outside the stability promise.

use crate::EnvelopeKey;
use crate::records::{Fingerprint, Place, Sealed};

/// Seals what is stored, under the configured keys.
pub trait Cipher: Send + Sync + 'static {
    /// Seals under the first key. The result opens only at the same `place`.
    fn seal(&self, place: Place, plaintext: &[u8]) -> Sealed;

    /// Opens under whichever key sealed it.
    fn open(&self, place: Place, sealed: &Sealed) -> Result<Vec<u8>, OpenError>;

    /// Whether the first key sealed it.
    fn is_current(&self, sealed: &Sealed) -> bool;

    /// Seals for a device: a 12-byte nonce, the AES-256-GCM ciphertext and its tag.
    fn seal_for_device(&self, key: &EnvelopeKey, associated: &[u8], plaintext: &[u8]) -> Vec<u8>;

    /// A new random secret.
    fn new_secret(&self) -> [u8; 32];

    /// A keyed hash of `parts`, which no other list of parts shares.
    fn fingerprint(&self, secret: &[u8; 32], parts: &[&[u8]]) -> Fingerprint;
}

/// Why a sealed value did not open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum OpenError {
    /// It is intact, and sealed under a key that this process was not given.
    #[error("it is sealed under key {0:08x}, which is not in encryption.keys")]
    MissingKey(u32),
    /// It is damaged, or belongs elsewhere.
    #[error("it is corrupt")]
    Corrupt,
}
