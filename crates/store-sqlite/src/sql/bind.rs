//! Values as a statement's parameters.

use std::num::NonZeroU32;

use pushwell_domain::delivery::{Code, State, Stop};
use pushwell_domain::records::{
    AppKey, BroadcastState, ContentId, DeliveryRef, DeviceKey, Fingerprint, Inbox, Lane, Phase,
    Position, RecipientKey, RevokedReason, RouteKey, Sealed,
};
use pushwell_domain::{
    AppName, BroadcastId, Category, DeliveryId, DeviceId, Locale, NotificationId, PauseMode,
    Provider, RecipientId, Render, TimeZone, Timestamp, Topic,
};
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Error, Result, Statement};
use uuid::Uuid;

/// Fills one parameter, or several in a row. Tuples flatten.
pub(crate) trait Bind {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()>;
}

/// Fills all of a statement's parameters.
pub(crate) fn bind(statement: &mut Statement<'_>, values: &impl Bind) -> Result<()> {
    let mut parameters = Parameters { statement, filled: 0 };
    values.bind(&mut parameters)?;
    let (filled, wanted) = (parameters.filled, statement.parameter_count());
    if filled == wanted { Ok(()) } else { Err(Error::InvalidParameterCount(filled, wanted)) }
}

/// A statement's parameters, filled from left to right.
pub(crate) struct Parameters<'s, 'c> {
    statement: &'s mut Statement<'c>,
    filled: usize,
}

impl Parameters<'_, '_> {
    pub(crate) fn add(&mut self, values: impl Bind) -> Result<()> {
        values.bind(self)
    }

    fn push(&mut self, value: ValueRef<'_>) -> Result<()> {
        self.filled += 1;
        self.statement.raw_bind_parameter(self.filled, ToSqlOutput::Borrowed(value))
    }

    fn repeat(&mut self, value: ValueRef<'_>, times: usize) -> Result<()> {
        (0..times).try_for_each(|_| self.push(value))
    }
}

/// Fills a known number of parameters, so that its absence can fill as many.
pub(crate) trait Width: Bind {
    const WIDTH: usize;
}

impl<T: Bind + ?Sized> Bind for &T {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        T::bind(self, parameters)
    }
}

impl<T: Width + ?Sized> Width for &T {
    const WIDTH: usize = T::WIDTH;
}

impl<T: Width> Bind for Option<T> {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        bind_or(self, ValueRef::Null, parameters)
    }
}

/// A cursor to compare with `>`. The first page starts below every number and blob, so that one
/// statement and one plan serve all pages.
pub(crate) struct After<T>(pub(crate) Option<T>);

impl<T: Width> Bind for After<T> {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        bind_or(&self.0, ValueRef::Integer(i64::MIN), parameters)
    }
}

/// A cursor to compare with `<`. The first page starts above every number and id.
pub(crate) struct Before<T>(pub(crate) Option<T>);

impl<T: Width> Bind for Before<T> {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        bind_or(&self.0, ValueRef::Blob(&[0xff; 17]), parameters)
    }
}

fn bind_or<T: Width>(
    value: &Option<T>,
    filler: ValueRef<'_>,
    parameters: &mut Parameters<'_, '_>,
) -> Result<()> {
    match value {
        Some(value) => value.bind(parameters),
        None => parameters.repeat(filler, T::WIDTH),
    }
}

macro_rules! bind_as {
    ($($($type:ty),+ => |$value:ident| $stored:expr;)+) => {$($(
        impl Bind for $type {
            fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
                let $value = self;
                parameters.push($stored)
            }
        }

        impl Width for $type {
            const WIDTH: usize = 1;
        }
    )+)+};
}

bind_as! {
    i64 => |number| ValueRef::Integer(*number);
    bool, i16, u32 => |number| ValueRef::Integer(i64::from(*number));
    u64, usize => |number| ValueRef::Integer(i64::try_from(*number).unwrap_or(i64::MAX));
    NonZeroU32 => |number| ValueRef::Integer(number.get().into());
    Timestamp => |time| ValueRef::Integer(time.millis());
    AppKey, DeviceKey, RecipientKey, RouteKey => |key| ValueRef::Integer(key.0);
    BroadcastState, Code, Inbox, Lane, PauseMode, Phase, Render, RevokedReason, State, Stop
        => |variant| ValueRef::Integer(variant.number().into());
    str, String => |text| ValueRef::Text(text.as_bytes());
    AppName, Category, DeviceId, Locale, Provider, RecipientId, TimeZone, Topic
        => |name| ValueRef::Text(name.as_str().as_bytes());
    BroadcastId, DeliveryId, NotificationId, Uuid => |id| ValueRef::Blob(id.as_bytes());
    ContentId => |id| ValueRef::Blob(id.0.as_bytes());
    Fingerprint, Sealed => |bytes| ValueRef::Blob(&bytes.0);
}

impl Bind for DeliveryRef {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        parameters.add((self.notification, self.id))
    }
}

impl Width for DeliveryRef {
    const WIDTH: usize = 2;
}

impl Bind for Position {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
        parameters.add((self.at, self.id))
    }
}

impl Width for Position {
    const WIDTH: usize = 2;
}

impl Bind for () {
    fn bind(&self, _: &mut Parameters<'_, '_>) -> Result<()> {
        Ok(())
    }
}

macro_rules! bind_tuples {
    ($(($($index:tt $type:ident),+))+) => {$(
        impl<$($type: Bind),+> Bind for ($($type,)+) {
            fn bind(&self, parameters: &mut Parameters<'_, '_>) -> Result<()> {
                $(self.$index.bind(parameters)?;)+
                Ok(())
            }
        }
    )+};
}

bind_tuples! {
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
}

impl<A: Width, B: Width> Width for (A, B) {
    const WIDTH: usize = A::WIDTH + B::WIDTH;
}
