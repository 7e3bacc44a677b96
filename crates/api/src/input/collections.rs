//! Lists, maps, and the JSON that is the caller's own.

use std::collections::BTreeMap;
use std::fmt;

use pushwell_domain::{Json, JsonObject, Locale, Provider};
use pushwell_engine::MAX_BATCH;
use serde::Deserializer;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Members, Read, Refusal, is_null};
use crate::problem::ProblemCode;

/// Parsed JSON takes many times the room of its text. This is four times what a notification may
/// store, which leaves room for indentation and escapes.
const MAX_OWN_JSON: usize = 512 * 1024;

fn check_count(count: usize) -> Result<(), Refusal> {
    if count > MAX_BATCH {
        let refusal = Refusal::new(format!("must have at most {MAX_BATCH} items"));
        return Err(refusal.with_code(ProblemCode::RequestTooLarge));
    }
    Ok(())
}

impl<T: Read> Read for Vec<T> {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        let items = serde_json::Deserializer::from_str(raw.get())
            .deserialize_seq(ItemsVisitor)
            .map_err(|_| Refusal::new("must be a list"))?;
        check_count(items.len())?;
        let read = |(index, item)| T::read(item).map_err(|refusal| refusal.in_item(index));
        items.into_iter().enumerate().map(read).collect()
    }
}

/// Keeps one item more than is allowed, at most.
struct ItemsVisitor;

impl<'a> Visitor<'a> for ItemsVisitor {
    type Value = Vec<&'a RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
            if items.len() > MAX_BATCH {
                while list.next_element::<IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(items)
    }
}

/// A map whose keys have several spellings, of which a request may use only one.
macro_rules! read_maps_by {
    ($($key:ty),+) => {$(
        impl<V: Read> Read for BTreeMap<$key, V> {
            fn read(raw: &RawValue) -> Result<Self, Refusal> {
                let Members(members) = Members::of(raw)?;
                check_count(members.len())?;
                let mut map = Self::new();
                for (name, raw) in members.into_iter().filter(|(_, raw)| !is_null(raw)) {
                    let mut insert = || match map.insert(name.parse()?, V::read(raw)?) {
                        Some(_) => Err(Refusal::new("is given twice, in this or another spelling")),
                        None => Ok(()),
                    };
                    insert().map_err(|refusal| refusal.in_member(&name))?;
                }
                Ok(map)
            }
        }
    )+};
}

read_maps_by!(Locale, Provider);

/// A merge patch.
impl Read for Json {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        Ok(own_object(raw)?.parse()?)
    }
}

impl Read for JsonObject {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        // The syntax and the depth have been checked, which leaves half a surrogate pair.
        serde_json::from_str(own_object(raw)?)
            .map_err(|_| Refusal::new("must hold only valid Unicode text"))
    }
}

fn own_object(raw: &RawValue) -> Result<&str, Refusal> {
    match raw.get() {
        text if !text.starts_with('{') => Err(Refusal::new("must be an object")),
        text if text.len() > MAX_OWN_JSON => {
            let complaint = format!("is {} bytes long, far more than can be kept", text.len());
            Err(Refusal::new(complaint).with_code(ProblemCode::PayloadTooLarge))
        }
        text => Ok(text),
    }
}
