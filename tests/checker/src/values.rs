//! Names and times.

use std::collections::HashSet;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use serde::{Deserialize, Deserializer};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

/// A duration, or an instant since the Unix epoch, in milliseconds.
pub type Millis = i64;

/// A recipient, device, token, key, topic, category or language. Each distinct text is stored once,
/// for the life of the process, which keeps a large history small.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(&'static str);

impl Name {
    /// The text.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        static KNOWN: LazyLock<Mutex<HashSet<&'static str>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        Self(known.get(text).copied().unwrap_or_else(|| {
            let kept: &'static str = Box::leak(text.into());
            known.insert(kept);
            kept
        }))
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| text.as_str().into())
    }
}

/// A stretch of time on the recorder's clock, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    /// Its first instant.
    pub began: Millis,
    /// Its last instant.
    pub ended: Millis,
}

impl Span {
    /// From `began` to `ended`.
    pub fn new(began: Millis, ended: Millis) -> Self {
        Self { began, ended }
    }

    /// When a clock that is off by up to `skew` may have shown `time`.
    pub(crate) fn around(time: Millis, skew: Millis) -> Self {
        Self::new(time - skew, time + skew)
    }

    pub(crate) fn precedes(self, other: Self) -> bool {
        self.ended < other.began
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        !self.precedes(other) && !other.precedes(self)
    }

    /// The shortest span that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.began.min(other.began), self.ended.max(other.ended))
    }
}

struct Rfc3339Time(Millis);

impl<'de> Deserialize<'de> for Rfc3339Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = OffsetDateTime::parse(&String::deserialize(deserializer)?, &Rfc3339)
            .map_err(serde::de::Error::custom)?;
        Ok(Self(time.unix_timestamp() * 1000 + Millis::from(time.millisecond())))
    }
}

pub(crate) fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Millis, D::Error> {
    Rfc3339Time::deserialize(deserializer).map(|time| time.0)
}

pub(crate) fn optional_time<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Millis>, D::Error> {
    Option::<Rfc3339Time>::deserialize(deserializer).map(|time| time.map(|time| time.0))
}
