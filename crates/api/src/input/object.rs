//! Objects with a fixed set of fields.

use std::borrow::Cow;
use std::fmt;

use pushwell_engine::MAX_BATCH;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Read, Refusal, is_null};

/// A request with named fields. [`request!`] implements it.
pub(crate) trait Fields: Sized {
    /// Whether it has a field of this name.
    fn has(name: &str) -> bool;

    /// Reads its own fields, whatever other members there are.
    fn from_members(members: &Members<'_>) -> Result<Self, Refusal>;
}

/// The members of an object, not yet read. Past one more than [`MAX_BATCH`] they are not kept.
pub(crate) struct Members<'a>(pub(super) Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Members<'a> {
    pub(crate) fn of(raw: &'a RawValue) -> Result<Self, Refusal> {
        serde_json::Deserializer::from_str(raw.get())
            .deserialize_map(MembersVisitor)
            .map_err(|_| Refusal::new("must be an object"))
    }

    /// Checks the names first, since a misspelt one is the likeliest cause of a missing one.
    pub(crate) fn into_request<T: Fields>(self) -> Result<T, Refusal> {
        for (index, (name, _)) in self.0.iter().enumerate() {
            if !T::has(name) {
                return Err(Refusal::new("is not a field of this request").in_member(name));
            }
            if self.0.iter().take(index).any(|(earlier, _)| earlier == name) {
                return Err(Refusal::new("is given twice").in_member(name));
            }
        }
        T::from_members(&self)
    }

    pub(crate) fn field<T: Read>(&self, name: &str) -> Result<T, Refusal> {
        match self.0.iter().find(|(each, _)| each == name) {
            None => T::absent(),
            Some((_, raw)) if is_null(raw) => T::null(),
            Some((_, raw)) => T::read(raw),
        }
        .map_err(|refusal| refusal.in_member(name))
    }
}

impl<'a> FromIterator<(Cow<'a, str>, &'a RawValue)> for Members<'a> {
    fn from_iter<I: IntoIterator<Item = (Cow<'a, str>, &'a RawValue)>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

struct MembersVisitor;

impl<'a> Visitor<'a> for MembersVisitor {
    type Value = Members<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        /// A bare `Cow` would always be copied.
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut members = Vec::with_capacity(8);
        while let Some((Key(name), raw)) = map.next_entry()? {
            members.push((name, raw));
            if members.len() > MAX_BATCH {
                while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(Members(members))
    }
}

/// Declares a request once, for both its reader and the OpenAPI document, which gets its doc
/// comments. A last line `..name: Type` takes in the fields of another request.
macro_rules! request {
    (
        $(#[doc = $doc:literal])+
        $visibility:vis struct $request:ident {
            $($(#[doc = $field_doc:literal])+ $field:ident: $type:ty,)*
            $(..$rest:ident: $rest_type:ty,)?
        }
    ) => {
        $(#[doc = $doc])+
        $visibility struct $request {
            $($(#[doc = $field_doc])+ $field: $type,)*
            $($rest: $rest_type,)?
        }

        impl $crate::input::Fields for $request {
            fn has(name: &str) -> bool {
                [$(stringify!($field)),*].contains(&name) $(|| <$rest_type>::has(name))?
            }

            fn from_members(
                _members: &$crate::input::Members<'_>,
            ) -> Result<Self, $crate::input::Refusal> {
                Ok(Self {
                    $($field: _members.field(stringify!($field))?,)*
                    $($rest: <$rest_type>::from_members(_members)?,)?
                })
            }
        }

        impl $crate::input::Read for $request {
            fn read(raw: &serde_json::value::RawValue) -> Result<Self, $crate::input::Refusal> {
                $crate::input::Members::of(raw)?.into_request()
            }
        }

        impl $crate::openapi::Described for $request {
            const NAME: &str = stringify!($request);

            fn outline() -> $crate::openapi::Outline {
                $crate::openapi::Outline::request(concat!($($doc),+))
                    $(.field::<$type>(stringify!($field), concat!($($field_doc),+)))*
                    $(.and::<$rest_type>())?
            }
        }
    };
}

pub(crate) use request;
