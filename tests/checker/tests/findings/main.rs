//! Each finding, tripped by a small change to a history that passes.

#![expect(clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod attempts;
mod audiences;
mod losses;
mod sample;
mod stops;
