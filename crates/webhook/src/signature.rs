//! The `webhook-signature` header.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use pushwell_domain::InvalidValue;
use ring::hmac;

/// The least that the specification allows.
const SHORTEST_SECRET: usize = 24;

pub(crate) struct Signer(hmac::Key);

impl Signer {
    /// Reads `whsec_` and base64. Receivers' libraries let the prefix be left out, and so does this.
    pub(crate) fn new(secret: &str) -> Result<Self, InvalidValue> {
        let secret = secret.trim_start_matches('\u{feff}').trim();
        let text = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
        match STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)) {
            Ok(key) if key.len() >= SHORTEST_SECRET => {
                Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &key)))
            }
            _ => Err(InvalidValue::new(
                "must be whsec_ and then base64 of at least 24 bytes, \
                 as `openssl rand -base64 32` prints",
            )),
        }
    }

    pub(crate) fn sign(&self, id: &str, timestamp: &str, body: &str) -> String {
        let mut context = hmac::Context::with_key(&self.0);
        for part in [id, ".", timestamp, ".", body] {
            context.update(part.as_bytes());
        }
        format!("v1,{}", STANDARD.encode(context.sign()))
    }
}
