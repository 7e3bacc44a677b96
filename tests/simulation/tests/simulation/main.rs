//! The simulation's own tests, and a direct one for each bug that it has found.

#![expect(clippy::unwrap_used, reason = "the helpers of tests fail as tests do")]

mod found;
mod rig;
mod seeds;
