//! The browser's side of RFC 8291.

use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::hmac::{self, HMAC_SHA256};

use crate::credentials::Keys;

/// Subscriptions share a key pair and differ in this secret, so none has to be remembered.
pub(super) fn auth_secret(keys: &Keys, name: &str) -> Vec<u8> {
    mac(&keys.mark.to_be_bytes(), &[name.as_bytes()]).as_ref()[..16].to_vec()
}

/// The plaintext of a body of one record.
pub(super) fn decrypt(keys: &Keys, name: &str, body: &[u8]) -> Option<Vec<u8>> {
    let (salt, rest) = body.split_first_chunk::<16>()?;
    let (record_size, rest) = rest.split_first_chunk::<4>()?;
    let (sender, record) = rest.strip_prefix(&[65])?.split_at_checked(65)?;
    // RFC 8292 forbids encrypting with the signing key.
    if record.len() > u32::from_be_bytes(*record_size) as usize || *sender == *keys.vapid {
        return None;
    }
    let shared = keys.browser.diffie_hellman(&p256::PublicKey::from_sec1_bytes(sender).ok()?);
    let info = [b"WebPush: info\0", &keys.browser_public[..], sender].concat();
    let material = hkdf(&auth_secret(keys, name), shared.raw_secret_bytes(), &info);
    let key = hkdf(salt, material.as_ref(), b"Content-Encoding: aes128gcm\0");
    let nonce = hkdf(salt, material.as_ref(), b"Content-Encoding: nonce\0");

    let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key.as_ref()[..16]).ok()?);
    let nonce = Nonce::try_assume_unique_for_key(&nonce.as_ref()[..12]).ok()?;
    let mut record = record.to_vec();
    let padded = key.open_in_place(nonce, Aad::empty(), &mut record).ok()?;
    let delimiter = padded.iter().rposition(|&byte| byte != 0)?;
    (padded[delimiter] == 2).then(|| padded[..delimiter].to_vec())
}

/// The first block of HKDF-SHA-256, as section 3.4 of the RFC spells it out.
fn hkdf(salt: &[u8], input: &[u8], info: &[u8]) -> hmac::Tag {
    mac(mac(salt, &[input]).as_ref(), &[info, &[1]])
}

fn mac(key: &[u8], parts: &[&[u8]]) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(HMAC_SHA256, key), &parts.concat())
}
