//! Times as the API writes them.

use std::time::SystemTime;

use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// A time in RFC 3339, in whole seconds. It is in the past if `seconds` is negative.
pub fn seconds_from_now(seconds: i64) -> String {
    let time = OffsetDateTime::from_unix_timestamp(unix_seconds(SystemTime::now()) + seconds);
    time.expect("a time near now").format(&Rfc3339).expect("a time near now")
}

/// Reads a time from an answer.
pub fn instant(value: &Value) -> SystemTime {
    let parsed = OffsetDateTime::parse(crate::text(value), &Rfc3339);
    parsed.unwrap_or_else(|_| panic!("{value} is not an RFC 3339 time")).into()
}

/// Whole seconds since 1970.
pub fn unix_seconds(time: SystemTime) -> i64 {
    OffsetDateTime::from(time).unix_timestamp()
}
