//! Why a value was refused, and where it was.

use std::borrow::Cow;

use pushwell_domain::InvalidValue;

use crate::problem::{Problem, ProblemCode};

/// A name is the caller's text, so an answer repeats no more of it than this.
const LONGEST_NAME: usize = 255;

/// A refused value. Its path grows as the refusal travels out of the document.
#[derive(Debug)]
pub(crate) struct Refusal {
    code: ProblemCode,
    /// Such as `.localized.de` or `.add[3]`.
    path: String,
    complaint: Cow<'static, str>,
}

impl Refusal {
    /// `complaint` completes a sentence that starts with the field's name.
    pub(crate) fn new(complaint: impl Into<Cow<'static, str>>) -> Self {
        Self { code: ProblemCode::InvalidField, path: String::new(), complaint: complaint.into() }
    }

    pub(super) fn with_code(self, code: ProblemCode) -> Self {
        Self { code, ..self }
    }

    /// The same refusal, as seen from the object that has the member `name`.
    pub(super) fn in_member(self, name: &str) -> Self {
        let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
        Self { path: format!(".{name}{}", self.path), ..self }
    }

    /// The same refusal, as seen from the list that has an item at `index`.
    pub(super) fn in_item(self, index: usize) -> Self {
        Self { path: format!("[{index}]{}", self.path), ..self }
    }
}

impl From<InvalidValue> for Refusal {
    fn from(invalid: InvalidValue) -> Self {
        Self::new(invalid.to_string())
    }
}

impl From<Refusal> for Problem {
    fn from(Refusal { code, path, complaint }: Refusal) -> Self {
        match path.strip_prefix('.') {
            Some(field) => code.because(format!("{field} {complaint}")).at(field),
            None => code.because(format!("the request {complaint}")),
        }
    }
}
