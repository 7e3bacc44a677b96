//! Sealing, fingerprints and ids.
//!
//! This crate joins Pushwell's own crates and is outside the stability promise. What it writes is
//! not: sealed values and fingerprints are stored, and every later release reads them.
//!
//! # A sealed value
//!
//! | Bytes | Holds |
//! |---|---|
//! | 1 | the format's version, 1 |
//! | 4 | the key's id, big-endian, derived from the key |
//! | 2 | a check over those five bytes, which tells a damaged id from an unknown one |
//! | 24 | a random nonce |
//! | the rest | the XChaCha20-Poly1305 ciphertext and its 16-byte tag |
//!
//! The associated data is the first seven bytes, then the value's place.

mod entropy;
mod format;
mod key;
mod keyring;
#[cfg(test)]
mod tests;

pub use entropy::SystemEntropy;
pub use key::generate_key;
pub use keyring::Keyring;
