//! Reading what callers send into the domain's types.
//!
//! `serde_json` splits a document into raw slices of the request's bytes, and each type reads its
//! own slice. Derived deserializers would repeat values in their errors, round long numbers, take an
//! array for an object, and fail a whole batch for one item.

mod collections;
mod document;
mod object;
mod refusal;
mod scalars;

use serde_json::value::RawValue;

pub(crate) use document::{read_body, read_query};
pub(crate) use object::{Fields, Members, request};
pub(crate) use refusal::Refusal;
pub(crate) use scalars::{Flag, Limit, Name, Subscription};

/// A type that a value in a request can be read as.
pub(crate) trait Read: Sized {
    /// Reads one well-formed JSON value.
    fn read(raw: &RawValue) -> Result<Self, Refusal>;

    /// What stands for a field that is left out.
    fn absent() -> Result<Self, Refusal> {
        Err(Refusal::new("is needed"))
    }

    /// What stands for a field that is `null`.
    fn null() -> Result<Self, Refusal> {
        Self::absent()
    }
}

impl<T: Read> Read for Option<T> {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        T::read(raw).map(Some)
    }

    fn absent() -> Result<Self, Refusal> {
        Ok(None)
    }
}

/// An item whose refusal spares the items around it.
impl<T: Read> Read for Result<T, Refusal> {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        Ok(T::read(raw))
    }
}

/// A field of a PATCH: `None` keeps its value, and `Some(None)` resets it.
pub(crate) struct Patch<T>(pub(crate) Option<Option<T>>);

impl<T: Read> Read for Patch<T> {
    fn read(raw: &RawValue) -> Result<Self, Refusal> {
        T::read(raw).map(|value| Self(Some(Some(value))))
    }

    fn absent() -> Result<Self, Refusal> {
        Ok(Self(None))
    }

    fn null() -> Result<Self, Refusal> {
        Ok(Self(Some(None)))
    }
}

fn is_null(raw: &RawValue) -> bool {
    raw.get() == "null"
}
