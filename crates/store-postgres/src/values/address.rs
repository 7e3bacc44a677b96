//! Where a row lies in its table.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef};
use sqlx::{Postgres, Type};

use super::{Encoded, FromSql, ToSql};

/// The fixed oids of `tid` and `tid[]`, which `sqlx` does not know.
const TID: Oid = Oid(27);
const TID_ARRAY: Oid = Oid(1010);

/// A row's `ctid`. It holds for as long as the row is locked and not written.
pub(crate) struct Address([u8; 6]);

impl Type<Postgres> for Address {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(TID)
    }
}

impl PgHasArrayType for Address {
    fn array_type_info() -> PgTypeInfo {
        PgTypeInfo::with_oid(TID_ARRAY)
    }
}

impl ToSql for Address {
    type Stored = Self;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        buffer.extend_from_slice(&self.0);
        Ok(IsNull::No)
    }
}

impl FromSql for Address {
    fn from_sql(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        Ok(Self(value.as_bytes()?.try_into()?))
    }
}
