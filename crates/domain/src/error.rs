//! Why input was refused. No message repeats the value, which may be a secret.

use std::borrow::Cow;

/// A value that does not parse, before it is known which field held it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidValue(Cow<'static, str>);

impl InvalidValue {
    /// `problem` completes a sentence that starts with the field's name, as in "must not be empty".
    pub fn new(problem: impl Into<Cow<'static, str>>) -> Self {
        Self(problem.into())
    }

    /// Names the field that held the value.
    pub fn at(self, field: impl Into<String>) -> Invalid {
        Invalid::Field { field: field.into(), problem: self.0 }
    }
}

/// Input that is refused, with the field at fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Invalid {
    /// A field has a value that it may not have.
    #[error("{field} {problem}")]
    Field {
        /// The path of the field, such as `ttl` or `data.from`.
        field: String,
        /// What is wrong with it.
        problem: Cow<'static, str>,
    },
    /// The message is over a size limit even with its body cut.
    #[error("{field} makes the message {size} bytes long, and the limit for {carrier} is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The largest field.
        field: String,
        /// Whose limit it is.
        carrier: String,
        /// The size of the message, in bytes.
        size: usize,
        /// The most that is allowed, in bytes.
        limit: usize,
    },
}

impl Invalid {
    /// Refuses `field`. See [`InvalidValue::new`] for the form of `problem`.
    pub fn new(field: impl Into<String>, problem: impl Into<Cow<'static, str>>) -> Self {
        InvalidValue::new(problem).at(field)
    }

    /// The field at fault.
    pub fn field(&self) -> &str {
        match self {
            Self::Field { field, .. } | Self::TooLarge { field, .. } => field,
        }
    }
}
