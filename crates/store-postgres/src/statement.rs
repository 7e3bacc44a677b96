//! A statement and its parameters.

use sqlx::Arguments;
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;

use crate::values::{Parameter, ToSql};

pub(crate) struct Statement {
    pub(crate) template: &'static str,
    pub(crate) arguments: Result<PgArguments, BoxDynError>,
    /// Whether it works on a batch with nothing in it, and so need not be sent.
    pub(crate) is_empty: bool,
}

/// Starts a statement, in which `@table` names a table of the store's schema.
pub(crate) fn sql(template: &'static str) -> Statement {
    Statement { template, arguments: Ok(PgArguments::default()), is_empty: false }
}

impl Statement {
    /// Gives the next parameter one value.
    pub(crate) fn bind(self, value: impl ToSql) -> Self {
        self.add(|arguments| arguments.add(Parameter(value)))
    }

    /// Gives the next parameter an array: a batch, or one column of it.
    pub(crate) fn batch(mut self, values: impl IntoIterator<Item: ToSql>) -> Self {
        let values: Vec<_> = values.into_iter().map(Parameter).collect();
        self.is_empty |= values.is_empty();
        self.add(|arguments| arguments.add(values))
    }

    fn add(mut self, add: impl FnOnce(&mut PgArguments) -> Result<(), BoxDynError>) -> Self {
        self.arguments = self.arguments.and_then(|mut all| add(&mut all).map(|()| all));
        self
    }
}

/// A `SELECT` of the rows whose columns are the arrays in these parameters. For 15 columns it takes
/// a sixth of the time of `FROM unnest(…)`, which first copies each array into a table.
macro_rules! unnest {
    ($first:literal $($rest:literal)+) => {
        concat!("SELECT unnest($", $first, ")" $(, ", unnest($", $rest, ")")+)
    };
}

pub(crate) use unnest;
