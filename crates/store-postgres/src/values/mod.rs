//! How values become parameters, and how columns become values.

mod address;
mod scalars;

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgRow, PgTypeInfo, PgValueRef};
use sqlx::{Encode, Postgres, Row, Type, ValueRef};

pub(crate) use address::Address;
pub(crate) use scalars::FreeText;

type Encoded = Result<IsNull, BoxDynError>;

/// A value that fits one parameter. The domain's types cannot have the traits of `sqlx`.
pub(crate) trait ToSql {
    /// The Rust type that has its SQL type.
    type Stored: Type<Postgres> + PgHasArrayType;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded;
}

/// A value that is read from one column.
pub(crate) trait FromSql: Sized {
    fn from_sql(value: PgValueRef<'_>) -> Result<Self, BoxDynError>;
}

/// A value that is read from one or more columns in turn.
pub(crate) trait FromColumns: Sized + Send + Unpin + 'static {
    fn from_columns(columns: &mut Columns<'_>) -> sqlx::Result<Self>;
}

/// The columns of a row that have yet to be read.
pub(crate) struct Columns<'r> {
    row: &'r PgRow,
    next: usize,
}

impl<'r> Columns<'r> {
    pub(crate) fn new(row: &'r PgRow) -> Self {
        Self { row, next: 0 }
    }

    pub(crate) fn read<T: FromColumns>(&mut self) -> sqlx::Result<T> {
        T::from_columns(self)
    }

    /// The next column as text that is only parsed, and so need not be copied.
    pub(crate) fn text(&mut self) -> sqlx::Result<Option<&'r str>> {
        self.next += 1;
        self.row.try_get_unchecked(self.next - 1)
    }
}

impl<T: FromSql + Send + Unpin + 'static> FromColumns for T {
    fn from_columns(columns: &mut Columns<'_>) -> sqlx::Result<Self> {
        let index = columns.next;
        columns.next += 1;
        T::from_sql(columns.row.try_get_raw(index)?)
            .map_err(|source| sqlx::Error::ColumnDecode { index: index.to_string(), source })
    }
}

impl<A: FromColumns, B: FromColumns> FromColumns for (A, B) {
    fn from_columns(columns: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok((columns.read()?, columns.read()?))
    }
}

impl<T: FromSql> FromSql for Option<T> {
    fn from_sql(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
        if value.is_null() { Ok(None) } else { T::from_sql(value).map(Some) }
    }
}

impl<T: ToSql> ToSql for Option<T> {
    type Stored = T::Stored;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        self.as_ref().map_or(Ok(IsNull::Yes), |value| value.write(buffer))
    }
}

impl<T: ToSql + ?Sized> ToSql for &T {
    type Stored = T::Stored;

    fn write(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        T::write(self, buffer)
    }
}

/// Hands a value to `sqlx`.
pub(crate) struct Parameter<T>(pub(crate) T);

impl<T: ToSql> Type<Postgres> for Parameter<T> {
    fn type_info() -> PgTypeInfo {
        T::Stored::type_info()
    }
}

impl<T: ToSql> PgHasArrayType for Parameter<T> {
    fn array_type_info() -> PgTypeInfo {
        T::Stored::array_type_info()
    }
}

impl<T: ToSql> Encode<'_, Postgres> for Parameter<T> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Encoded {
        self.0.write(buffer)
    }
}
