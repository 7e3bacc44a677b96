//! How long a recipient's access token lasts.

use std::time::Duration;

use crate::time::{DAY, HOUR};
use crate::{Invalid, Timestamp};

/// The instant from which a token asked for now, with this `ttl`, no longer works.
pub fn expires_at(ttl: Option<Duration>, now: Timestamp) -> Result<Timestamp, Invalid> {
    match ttl.unwrap_or(HOUR) {
        ttl if (Duration::from_secs(1)..=DAY).contains(&ttl) => Ok(now + ttl),
        _ => Err(Invalid::new("ttl", "must be between 1 second and 24 hours")),
    }
}
