//! Small steps on the way from a push to a request.

use std::time::Duration;

use http::HeaderValue;
use http::header::InvalidHeaderValue;
use pushwell_domain::delivery::{Failure, Outcome, Report};
use pushwell_domain::ports::push::Push;
use pushwell_domain::{Invalid, InvalidValue, Timestamp};
use serde::Serialize;

/// The time left until the deadline of a push, or the report for one that may no longer start.
pub fn time_left(push: &Push, now: Timestamp) -> Result<Duration, Report> {
    push.remaining(now).ok_or(Report::new(Outcome::NotSent))
}

/// The report for a push that cannot be put into a request. The cause is left out: it may quote
/// the content.
pub fn unsendable<E>(_cause: E) -> Report {
    Report::failed(Failure::BadPayload).isolated()
}

/// A provider's message as JSON.
pub fn to_json(message: &impl Serialize) -> Result<Vec<u8>, Invalid> {
    // Most messages fit, so most are written without growing the buffer.
    let mut json = Vec::with_capacity(1024);
    serde_json::to_writer(&mut json, message)
        .map_err(|_| Invalid::new("data", "cannot be written as JSON"))?;
    Ok(json)
}

/// A header value that stays out of `Debug` output and out of HTTP/2's compression table.
pub fn secret_header(text: &str) -> Result<HeaderValue, InvalidHeaderValue> {
    let mut value = HeaderValue::from_bytes(text.as_bytes())?;
    value.set_sensitive(true);
    Ok(value)
}

/// Refuses text that a header cannot carry unchanged.
pub fn check_header_text(text: &str, max_bytes: usize) -> Result<(), InvalidValue> {
    if text.is_empty() || text.len() > max_bytes {
        Err(InvalidValue::new(format!("must be 1 to {max_bytes} bytes long")))
    } else if text.trim_ascii() != text || text.bytes().any(|byte| byte.is_ascii_control()) {
        Err(InvalidValue::new(
            "travels in a header, so it must not start or end with a space or hold a control character",
        ))
    } else {
        Ok(())
    }
}
