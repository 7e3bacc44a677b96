//! Single values, in every form that people give them.

use std::num::NonZeroU32;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use pushwell_domain::delivery::{Code, State};
use pushwell_domain::{
    Badge, CallerKey, Category, DeviceId, EnvelopeKey, Locale, NotificationId, PauseMode, Priority,
    Provider, RecipientId, Render, Sound, TimeZone, Timestamp, Token, Topic, parse_duration,
};
use pushwell_engine::view::AckEvent;
use serde_json::value::RawValue;

use super::{Read, Refusal};

impl Read for String {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        serde_json::from_str(raw.get()).map_err(|_| {
            Refusal::new(if is_string(raw) {
                "must be valid Unicode text"
            } else {
                "must be a string"
            })
        })
    }
}

impl Read for bool {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        raw.get().parse().map_err(|_| Refusal::new("must be true or false"))
    }
}

/// Text that names something. An integer is taken as its digits, however many.
pub(crate) struct Name(pub(crate) String);

impl Read for Name {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        match raw.get() {
            _ if is_string(raw) => String::read(raw).map(Self),
            text if is_digits(text.trim_start_matches('-')) => Ok(Self(text.to_owned())),
            _ => Err(Refusal::new("must be a string or an integer")),
        }
    }
}

macro_rules! read_by_parsing {
    ($text:expr => $($type:ty),+) => {$(
        impl Read for $type {
            fn read(raw: &RawValue) -> Result<Self, Refusal> {
                Ok($text(raw)?.parse()?)
            }
        }
    )+};
}

read_by_parsing!(name => RecipientId, DeviceId, Category, Topic, CallerKey);
read_by_parsing!(String::read => Timestamp, Locale, TimeZone, NotificationId, Provider);
read_by_parsing!(String::read => Priority, PauseMode, Render, AckEvent, State, Code);

impl Read for Duration {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        let seconds = match String::read(raw) {
            Ok(text) if is_digits(text.trim()) => text.trim().parse(),
            Ok(text) => return Ok(parse_duration(&text)?),
            Err(_) => raw.get().parse::<f64>(),
        };
        // What is out of range becomes the nearest duration, so that the rule states the range.
        let nearest = |seconds: f64| Self::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Self::MAX);
        seconds
            .map(nearest)
            .map_err(|_| Refusal::new("must be a number of seconds, or a duration such as \"15m\""))
    }
}

impl Read for NonZeroU32 {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        whole_number(raw)
            .and_then(Self::new)
            .ok_or_else(|| Refusal::new(format!("must be a whole number from 1 to {}", u32::MAX)))
    }
}

impl Read for Badge {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        match whole_number(raw) {
            Some(count) => Ok(Self::Count(count)),
            None if String::read(raw).is_ok_and(|text| is_word(&text, "unread")) => {
                Ok(Self::Unread)
            }
            None => Err(Refusal::new(format!(
                "must be a whole number from 0 to {}, or \"unread\"",
                Self::MAX
            ))),
        }
    }
}

impl Read for Sound {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        match raw.get() {
            "true" => Ok(Self::Usual),
            "false" => Ok(Self::Silent),
            _ if is_string(raw) => String::read(raw).map(Self::Named),
            _ => Err(Refusal::new("must be a name, true or false")),
        }
    }
}

impl Read for Token {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        String::read(raw).map(Self::new)
    }
}

/// A browser's `PushSubscription`, as an object or already made into a string.
pub(crate) struct Subscription(pub(crate) Token);

impl Read for Subscription {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        match raw.get() {
            text if text.starts_with('{') => Ok(Self(Token::new(text))),
            _ if is_string(raw) => Token::read(raw).map(Self),
            _ => Err(Refusal::new("must be the browser's subscription object")),
        }
    }
}

impl Read for EnvelopeKey {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        let text = String::read(raw)?;
        let url_safe = text.trim().trim_end_matches('=').replace('+', "-").replace('/', "_");
        let bytes = URL_SAFE_NO_PAD.decode(url_safe).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self::new).ok_or_else(|| Refusal::new("must be 32 bytes in base64"))
    }
}

/// A switch in a query. Its name alone switches it on.
pub(crate) struct Flag(pub(crate) bool);

impl Read for Flag {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        match String::read(raw)?.trim().to_ascii_lowercase().as_str() {
            "true" | "1" | "" => Ok(Self(true)),
            "false" | "0" => Ok(Self(false)),
            _ => Err(Refusal::new("must be true or false")),
        }
    }
}

/// The size of a page, in a query.
pub(crate) struct Limit(pub(crate) usize);

impl Read for Limit {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        let limit = String::read(raw)?.trim().parse();
        limit.map(Self).map_err(|_| Refusal::new("must be a whole number from 1 to 100"))
    }
}

fn name(raw: &RawValue) -> Result<String, Refusal> {
    Name::read(raw).map(|Name(text)| text)
}

/// Some encoders write every number with a fraction, as in `3.0`.
fn whole_number(raw: &RawValue) -> Option<u32> {
    raw.get().strip_suffix(".0").unwrap_or(raw.get()).parse().ok()
}

fn is_string(raw: &RawValue) -> bool {
    raw.get().starts_with('"')
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_word(text: &str, word: &str) -> bool {
    text.trim().eq_ignore_ascii_case(word)
}
