//! Columns as values.
//!
//! One damaged row must not block the rows behind it, so a value of the wrong shape reads as one
//! that the engine can cope with: a token that will not open, an id that finds nothing, a name
//! that says it is unreadable. Only the enums that the schema checks are read strictly.

use std::borrow::Cow;
use std::str::FromStr;

use pushwell_domain::delivery::State;
use pushwell_domain::records::{
    AppKey, BroadcastState, ContentId, DeliveryRef, DeviceKey, Fingerprint, Inbox, Lane, Phase,
    Position, RecipientKey, RouteKey, Sealed,
};
use pushwell_domain::{
    BroadcastId, Category, DeliveryId, DeviceId, NotificationId, PauseMode, Provider, RecipientId,
    Timestamp, Topic,
};
use rusqlite::types::{Type, ValueRef};
use rusqlite::{Error, Result, Row};
use uuid::Uuid;

/// Is read from one column, or from several in a row.
pub(crate) trait Decode: Sized {
    fn decode(columns: &mut Columns<'_>) -> Result<Self>;
}

/// Is read from one column. `None` means that it cannot be made sense of.
trait Column: Sized {
    fn from_value(value: ValueRef<'_>) -> Option<Self>;
}

/// A row's columns, read from left to right.
pub(crate) struct Columns<'r> {
    row: &'r Row<'r>,
    next: usize,
}

impl<'r> Columns<'r> {
    pub(crate) fn of(row: &'r Row<'r>) -> Self {
        Self { row, next: 0 }
    }

    pub(crate) fn read<T: Decode>(&mut self) -> Result<T> {
        T::decode(self)
    }

    /// The next column as borrowed text, if it is text.
    pub(crate) fn text(&mut self) -> Result<Option<&'r str>> {
        Ok(match self.value()? {
            ValueRef::Text(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        })
    }

    /// The next column, if it parses.
    pub(crate) fn parsed<T: FromStr>(&mut self) -> Result<Option<T>> {
        Ok(self.text()?.and_then(|text| text.parse().ok()))
    }

    /// The next column, if it is the number of a variant.
    pub(crate) fn variant<T>(&mut self, from_number: fn(i16) -> Option<T>) -> Result<Option<T>> {
        Ok(variant(self.value()?, from_number))
    }

    fn value(&mut self) -> Result<ValueRef<'r>> {
        self.next += 1;
        self.row.get_ref(self.next - 1)
    }

    fn convert<T: Column>(&self, value: ValueRef<'_>) -> Result<T> {
        T::from_value(value).ok_or_else(|| self.damaged(value.data_type()))
    }

    #[cold]
    fn damaged(&self, found: Type) -> Error {
        let index = self.next - 1;
        let name = self.row.as_ref().column_name(index).unwrap_or_default();
        Error::InvalidColumnType(index, name.to_owned(), found)
    }
}

impl<T: Column> Decode for T {
    fn decode(columns: &mut Columns<'_>) -> Result<Self> {
        let value = columns.value()?;
        columns.convert(value)
    }
}

impl<T: Column> Column for Option<T> {
    fn from_value(value: ValueRef<'_>) -> Option<Self> {
        match value {
            ValueRef::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

fn integer(value: ValueRef<'_>) -> i64 {
    if let ValueRef::Integer(number) = value { number } else { 0 }
}

fn bytes(value: ValueRef<'_>) -> &[u8] {
    if let ValueRef::Blob(bytes) | ValueRef::Text(bytes) = value { bytes } else { &[] }
}

fn sixteen_bytes(value: ValueRef<'_>) -> [u8; 16] {
    bytes(value).try_into().unwrap_or_default()
}

fn text(value: ValueRef<'_>) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes(value))
}

fn name<T: FromStr>(value: ValueRef<'_>) -> Option<T> {
    text(value).parse().or_else(|_| "unreadable".parse()).ok()
}

fn variant<T>(value: ValueRef<'_>, from_number: fn(i16) -> Option<T>) -> Option<T> {
    let ValueRef::Integer(number) = value else { return None };
    from_number(number.try_into().ok()?)
}

macro_rules! read_as {
    ($($($type:ty),+ => |$value:ident| $read:expr;)+) => {$($(
        impl Column for $type {
            fn from_value($value: ValueRef<'_>) -> Option<Self> {
                $read
            }
        }
    )+)+};
}

read_as! {
    i64 => |value| Some(integer(value));
    bool => |value| Some(integer(value) != 0);
    u32, u64, usize => |value| Some(integer(value).try_into().unwrap_or_default());
    Timestamp => |value| Some(Self::from_millis(integer(value)));
    AppKey, DeviceKey, RecipientKey, RouteKey => |value| Some(Self(integer(value)));
    BroadcastState, Inbox, Lane, PauseMode, Phase, State => |value| variant(value, Self::from_number);
    String => |value| Some(text(value).into_owned());
    Category, DeviceId, Provider, RecipientId, Topic => |value| name(value);
    BroadcastId, DeliveryId, NotificationId, Uuid => |value| Some(Self::from_bytes(sixteen_bytes(value)));
    ContentId => |value| Uuid::from_value(value).map(Self);
    Fingerprint => |value| Some(Self(sixteen_bytes(value)));
    Sealed => |value| Some(Self(bytes(value).to_vec()));
}

impl Decode for DeliveryRef {
    fn decode(columns: &mut Columns<'_>) -> Result<Self> {
        Ok(Self { notification: columns.read()?, id: columns.read()? })
    }
}

impl Decode for Position {
    fn decode(columns: &mut Columns<'_>) -> Result<Self> {
        Ok(Self { at: columns.read()?, id: columns.read()? })
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(columns: &mut Columns<'_>) -> Result<Self> {
        Ok((columns.read()?, columns.read()?))
    }
}
