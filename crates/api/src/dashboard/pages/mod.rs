//! The pages, one a file. Each has a template of the same name.

mod broadcasts;
mod deliveries;
mod notification;
mod overview;
mod phones;
mod recipient;

pub(super) use broadcasts::show as broadcasts;
pub(super) use deliveries::show as deliveries;
pub(super) use notification::show as notification;
pub(super) use overview::show as overview;
pub(super) use phones::show as phones;
pub(super) use recipient::{explain_typed, show as recipient};
