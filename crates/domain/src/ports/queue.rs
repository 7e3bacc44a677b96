//! The port to the queue. Outside the stability promise.
//!
//! The store is the truth and the queue is a hint: a claim in the store decides, and workers look
//! there too. So a queue may lose, delay or repeat any entry.

use std::time::Duration;

use async_trait::async_trait;

use crate::Timestamp;
use crate::records::{AppKey, DeliveryRef, Lane, RouteKey};

/// Says which deliveries are due, and wakes workers. No call may wait long for a server that is down.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait Queue: Send + Sync + 'static {
    /// Whether the queue keeps entries of its own, which recovery must put back when they are lost.
    fn keeps_entries(&self) -> bool;

    /// Tells of committed deliveries, and wakes the app's workers, in this process and in others.
    /// It returns at once: what takes a round trip goes on in the background. An entry that is
    /// already there moves to its new time. With no entries it only wakes.
    fn announce(&self, app: AppKey, entries: Vec<QueueEntry>);

    /// Like `announce`, but returns when the queue has the entries.
    async fn refill(&self, app: AppKey, entries: Vec<QueueEntry>) -> Result<(), QueueError>;

    /// Removes and returns up to `limit` entries that are due at `now`, earliest first. A queue
    /// that keeps no entries returns none.
    async fn take(
        &self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        limit: usize,
    ) -> Result<Vec<DeliveryRef>, QueueError>;

    /// Returns when something may have been announced for `app` since this last returned. An app
    /// has one waiter in a process. Dropping the future loses nothing.
    async fn woken(&self, app: AppKey);

    /// Whether this process should run the app's periodic recovery, which another may have run
    /// within `period`.
    async fn take_recovery_turn(&self, app: AppKey, period: Duration) -> bool;
}

/// A delivery, and when it needs a worker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct QueueEntry {
    /// Which delivery.
    pub delivery: DeliveryRef,
    /// Its route.
    pub route: RouteKey,
    /// Its lane.
    pub lane: Lane,
    /// When it is due.
    pub due_at: Timestamp,
}

/// The queue cannot be reached. The text holds no password.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the queue is unavailable: {0}")]
pub struct QueueError(pub String);

/// A store's way of telling other processes that there may be new work. It is a hint too.
#[async_trait]
pub trait Doorbell: Send + Sync + 'static {
    /// Rings, after a commit. It returns at once, and rings that come close together may be one.
    fn ring(&self);

    /// Returns when another process may have rung since this last returned. There is one waiter.
    async fn rung(&self);
}
