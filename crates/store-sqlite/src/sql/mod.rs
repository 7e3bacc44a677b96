//! How the domain's values become parameters, and columns become values. Both go by position.

mod bind;
mod decode;

pub(crate) use bind::{After, Before, Bind, Parameters, bind};
pub(crate) use decode::{Columns, Decode};
