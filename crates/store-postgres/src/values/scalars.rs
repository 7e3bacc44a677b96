//! The stored form of each type that fits one column.

use std::num::NonZeroU32;

use pushwell_domain::delivery::{Code, State, Stop};
use pushwell_domain::records::{
    AppKey, BroadcastState, ContentId, DeviceKey, Fingerprint, Inbox, Lane, Phase, RecipientKey,
    RevokedReason, RouteKey, Sealed,
};
use pushwell_domain::{
    AppName, BroadcastId, Category, DeliveryId, DeviceId, NotificationId, PauseMode, Provider,
    RecipientId, Render, Timestamp, Topic,
};
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgValueRef};
use sqlx::{Decode, Encode, Postgres};
use uuid::Uuid;

use super::{Encoded, FromSql, ToSql};

/// Text that may hold NUL, which only `bytea` takes.
pub(crate) struct FreeText<T = String>(pub(crate) T);

/// For each type: the type with its SQL type, how it is written, and how it is read from what.
macro_rules! stored {
    ([$($type:ty),+] as $stored:ty, $write:expr, $read:ty => $convert:expr) => {$(
        impl ToSql for $type {
            type Stored = $stored;

            fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
                Encode::<Postgres>::encode(apply(self, $write), buffer)
            }
        }

        impl FromSql for $type {
            fn from_sql(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                apply(<$read as Decode<Postgres>>::decode(value)?, $convert)
            }
        }
    )+};
}

/// Gives a closure's parameter its type.
fn apply<T, U>(value: T, function: impl FnOnce(T) -> U) -> U {
    function(value)
}

stored!([bool, i64, Uuid] as Self, |value| value, Self => Ok);
stored!([String] as Self, |text| text, Self => Ok);
stored!([u32] as i64, |number| i64::from(*number), i64 => |number| Ok(number.try_into()?));
stored!(
    [u64, usize] as i64,
    |number| i64::try_from(*number).unwrap_or(i64::MAX),
    i64 => |number| Ok(number.try_into()?)
);
stored!(
    [NonZeroU32] as i64,
    |number| i64::from(number.get()),
    i64 => |number| Ok(u32::try_from(number)?.try_into()?)
);
stored!([Timestamp] as i64, |time| time.millis(), i64 => |millis| Ok(Self::from_millis(millis)));
stored!(
    [AppKey, DeviceKey, RecipientKey, RouteKey] as i64,
    |key| key.0,
    i64 => |key| Ok(Self(key))
);
stored!(
    [BroadcastId, DeliveryId, NotificationId] as Uuid,
    |id| Uuid::from(*id),
    Uuid => |id| Ok(id.into())
);
stored!([ContentId] as Uuid, |id| id.0, Uuid => |id| Ok(Self(id)));
stored!([Fingerprint] as Vec<u8>, |hash| &hash.0[..], &[u8] => |bytes| Ok(Self(bytes.try_into()?)));
stored!([Sealed] as Vec<u8>, |sealed| &sealed.0, Vec<u8> => |bytes| Ok(Self(bytes)));
stored!(
    [AppName, Category, DeviceId, Provider, RecipientId, Topic] as String,
    |name| name.as_str(),
    &str => |text| Ok(text.parse()?)
);
stored!(
    [BroadcastState, Code, Inbox, Lane, PauseMode, Phase, Render, RevokedReason, State, Stop]
        as i16,
    |value| value.number(),
    i16 => |number| Ok(Self::from_number(number).ok_or("no value has this number")?)
);

impl ToSql for str {
    type Stored = String;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        Encode::<Postgres>::encode(self, buffer)
    }
}

impl ToSql for FreeText<&String> {
    type Stored = Vec<u8>;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        Encode::<Postgres>::encode(self.0.as_bytes(), buffer)
    }
}

impl FromSql for FreeText {
    fn from_sql(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        Ok(Self(String::from_utf8_lossy(value.as_bytes()?).into_owned()))
    }
}
