//! The signed token with which APNs knows the team.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::HeaderValue;
use pushwell_domain::delivery::{Fault, Report};
use pushwell_domain::{Invalid, Timestamp};
use pushwell_push_http::jwt::SigningKey;
use pushwell_push_http::{pem, secret_header};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;

/// Apple wants a new token after no less than 20 minutes and no more than 60.
const RENEW_AFTER: Duration = Duration::from_secs(50 * 60);
/// A clock that is set back further than this has left the token dated in the future.
const CLOCK_SLACK: Duration = Duration::from_secs(60);

/// Signs a token with one key, and shares it between all requests until it is due.
pub(crate) struct ProviderTokens {
    team_id: String,
    key_id: String,
    key: SigningKey,
    current: Mutex<Option<(Timestamp, HeaderValue)>>,
}

#[derive(Serialize)]
struct Claims<'a> {
    iss: &'a str,
    iat: i64,
}

impl ProviderTokens {
    /// `prefix` is what the names of this key's settings start with.
    pub(crate) fn new(
        team_id: &str,
        key_id: &str,
        key: &SecretString,
        prefix: &str,
    ) -> Result<Self, Invalid> {
        Ok(Self {
            team_id: apple_id(team_id, "team_id")?,
            key_id: apple_id(key_id, &format!("{prefix}key_id"))?,
            key: SigningKey::es256_from_pem(key.expose_secret()).ok_or_else(|| {
                let problem = "must be the .p8 file from Apple: a P-256 key in PKCS#8 PEM";
                Invalid::new(format!("{prefix}key_file"), problem)
            })?,
            current: Mutex::new(None),
        })
    }

    /// The `authorization` header for a request that starts at `now`.
    pub(crate) fn authorization(&self, now: Timestamp) -> Result<HeaderValue, Report> {
        let mut current = self.current();
        if let Some((issued_at, header)) = &*current
            && (*issued_at - CLOCK_SLACK..*issued_at + RENEW_AFTER).contains(&now)
        {
            return Ok(header.clone());
        }
        let claims = Claims { iss: &self.team_id, iat: now.seconds() };
        let token = self.key.sign(Some(&self.key_id), &claims);
        let header = token.and_then(|token| secret_header(&format!("bearer {token}")).ok());
        let header = header.ok_or(Report::retry(Fault::Unavailable))?;
        *current = Some((now, header.clone()));
        Ok(header)
    }

    /// Stops using a token that APNs called expired, unless another request has replaced it.
    pub(crate) fn discard(&self, expired: &HeaderValue) {
        self.current().take_if(|(_, header)| header == expired);
    }

    fn current(&self) -> MutexGuard<'_, Option<(Timestamp, HeaderValue)>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn apple_id(text: &str, setting: &str) -> Result<String, Invalid> {
    let id = pem::tidy(text);
    if id.len() == 10 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        Ok(id.to_ascii_uppercase())
    } else {
        Err(Invalid::new(setting, "must be 10 letters and digits, as Apple shows it"))
    }
}
