//! Sessions that need no storage: every server with the same admin key can check them.

use std::time::Duration;

use pushwell_domain::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

/// How long a sign-in lasts.
pub(super) const LIFETIME: Duration = Duration::from_secs(12 * 3600);

/// Checks the admin key, and signs under a key derived from it.
pub(super) struct Signer([u8; 32]);

impl Signer {
    /// A blank key opens nothing.
    pub(super) fn new(admin_key: &SecretString) -> Option<Self> {
        let key = admin_key.expose_secret();
        (!key.trim().is_empty()).then(|| Self(derive(key)))
    }

    /// Compares digests, so that the time taken tells nothing of the key, not even its length.
    pub(super) fn is_admin_key(&self, given: &str) -> bool {
        derive(given).ct_eq(&self.0).into()
    }

    /// A new session, as `expiry.nonce.signature`.
    pub(super) fn open_session(&self, now: Timestamp) -> String {
        let claim = format!("{}.{:032x}", (now + LIFETIME).seconds(), rand::random::<u128>());
        format!("{claim}.{}", self.sign("session", &claim))
    }

    pub(super) fn is_live_session(&self, session: &str, now: Timestamp) -> bool {
        let Some((claim, signature)) = session.rsplit_once('.') else { return false };
        let expiry = claim.split_once('.').and_then(|(expiry, _)| expiry.parse().ok());
        same(signature, &self.sign("session", claim)) && Some(now.seconds()) < expiry
    }

    /// What the forms of one session must send back.
    pub(super) fn form_token(&self, session: &str) -> String {
        self.sign("form", session)
    }

    fn sign(&self, purpose: &str, text: &str) -> String {
        blake3::keyed_hash(&self.0, format!("{purpose}:{text}").as_bytes()).to_string()
    }
}

/// Equality in constant time.
pub(super) fn same(given: &str, expected: &str) -> bool {
    given.as_bytes().ct_eq(expected.as_bytes()).into()
}

fn derive(admin_key: &str) -> [u8; 32] {
    blake3::derive_key("pushwell dashboard sessions v1", admin_key.trim().as_bytes())
}
