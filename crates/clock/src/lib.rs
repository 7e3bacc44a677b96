//! The two [`Clock`](pushwell_domain::ports::clock::Clock)s: the system's, and one that a test
//! moves by hand.
//!
//! This crate joins Pushwell's own parts, and is outside the stability promise.

mod manual;
mod system;

pub use manual::ManualClock;
pub use system::SystemClock;
