//! Time and chance: the two inputs that a test must control to replay a run.

use std::time::Duration;

use async_trait::async_trait;
use uuid::Uuid;

use crate::Timestamp;
use crate::delivery::Jitter;

/// Tells the time, and waits.
#[async_trait]
pub trait Clock: Send + Sync + 'static {
    /// The time of day.
    fn now(&self) -> Timestamp;

    /// Returns once `duration` has passed.
    async fn sleep(&self, duration: Duration);
}

/// Draws ids and jitter.
pub trait Entropy: Send + Sync + 'static {
    /// A new UUIDv7 for the time `now`, greater than every one that this source has given.
    fn id(&self, now: Timestamp) -> Uuid;

    /// A draw for one retry.
    fn jitter(&self) -> Jitter;
}
