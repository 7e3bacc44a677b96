//! A caller's JSON, carried as text so that numbers keep their digits.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::InvalidValue;

const MAX_DEPTH: usize = 32;

/// The members of a JSON object, by name.
pub type JsonObject = BTreeMap<String, Json>;

/// Any JSON value. Numbers are kept as written; spacing, escapes and the order of members are made
/// uniform, so that equal values have equal text and none takes more room on the wire than it must.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// The JSON form of `value`.
    pub fn of(value: &impl Serialize) -> Result<Self, InvalidValue> {
        to_raw_value(value).and_then(|raw| uniform(&raw, MAX_DEPTH)).map_err(not_json)
    }

    /// The value as JSON text.
    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// Whether the value is `null`.
    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    /// The string, if the value is one.
    pub fn as_string(&self) -> Option<String> {
        serde_json::from_str(self.text()).ok()
    }

    /// The members, if the value is an object.
    pub fn as_object(&self) -> Option<JsonObject> {
        serde_json::from_str(self.text()).ok()
    }

    /// This value with an RFC 7396 merge patch applied.
    #[must_use]
    pub fn patched(&self, patch: &Self) -> Self {
        merge(Some(self), patch)
    }
}

fn merge(target: Option<&Json>, patch: &Json) -> Json {
    let Some(changes) = patch.as_object() else { return patch.clone() };
    let mut members = target.and_then(Json::as_object).unwrap_or_default();
    for (name, change) in changes {
        let old = members.remove(&name);
        if !change.is_null() {
            members.insert(name, merge(old.as_ref(), &change));
        }
    }
    // A map from strings to JSON always serializes.
    to_raw_value(&members).map_or_else(|_| patch.clone(), Json)
}

fn uniform(raw: &RawValue, depth_left: usize) -> serde_json::Result<Json> {
    let text = raw.get();
    let inner = |raw| uniform(raw, depth_left - 1);
    match text.as_bytes().first() {
        Some(b'{' | b'[') if depth_left == 0 => Err(serde::de::Error::custom("nested too deeply")),
        Some(b'{') => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            let members = members.into_iter().map(|(name, value)| Ok((name, inner(value)?)));
            to_raw_value(&members.collect::<serde_json::Result<JsonObject>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            to_raw_value(&items.into_iter().map(inner).collect::<Result<Vec<_>, _>>()?)
        }
        Some(b'"') if text.contains('\\') => to_raw_value(&serde_json::from_str::<String>(text)?),
        _ => Ok(raw.to_owned()),
    }
    .map(Json)
}

fn not_json(_: serde_json::Error) -> InvalidValue {
    InvalidValue::new("must be valid JSON, nested at most 32 deep")
}

impl FromStr for Json {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text).map_err(not_json)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        uniform(&raw, MAX_DEPTH).map_err(|error| serde::de::Error::custom(not_json(error)))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Json {}

impl fmt::Debug for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Json(..)")
    }
}
