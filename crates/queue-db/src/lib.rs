//! The queue that needs no server. The store's open deliveries are the queue, so all that is left
//! to do here is to wake workers.
//!
//! This crate joins Pushwell's own crates and is outside the stability promise.

#[cfg(test)]
mod tests;
mod waiters;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use pushwell_domain::Timestamp;
use pushwell_domain::ports::queue::{Doorbell, Queue, QueueEntry, QueueError};
use pushwell_domain::records::{AppKey, DeliveryRef, Lane, RouteKey};

use crate::waiters::Waiters;

/// One wait at the doorbell, which ends by waking every app.
type Listening = Shared<BoxFuture<'static, ()>>;

/// Wakes workers in this process directly, and those in others through the store's doorbell.
pub struct DatabaseQueue {
    doorbell: Arc<dyn Doorbell>,
    waiters: Arc<Waiters>,
    listening: Mutex<Option<Listening>>,
}

impl DatabaseQueue {
    /// A queue over a store's doorbell. It listens only once a worker waits.
    pub fn new(doorbell: Arc<dyn Doorbell>) -> Self {
        Self { doorbell, waiters: Arc::default(), listening: Mutex::default() }
    }

    /// The doorbell takes one waiter and a process has one for each app, so they share a future.
    /// Any of them may drive it, and it outlives each, so no task is needed and no ring is lost.
    fn listening(&self) -> Listening {
        let mut current = self.listening.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|listening| listening.peek().is_some());
        let listen = || {
            let (doorbell, waiters) = (Arc::clone(&self.doorbell), Arc::clone(&self.waiters));
            let wait = async move {
                doorbell.rung().await;
                waiters.wake_all();
            };
            wait.boxed().shared()
        };
        current.get_or_insert_with(listen).clone()
    }
}

#[async_trait]
impl Queue for DatabaseQueue {
    fn keeps_entries(&self) -> bool {
        false
    }

    fn announce(&self, app: AppKey, _: Vec<QueueEntry>) {
        self.waiters.wake(app);
        self.doorbell.ring();
    }

    async fn refill(&self, app: AppKey, entries: Vec<QueueEntry>) -> Result<(), QueueError> {
        self.announce(app, entries);
        Ok(())
    }

    async fn take(
        &self,
        _: RouteKey,
        _: Lane,
        _: Timestamp,
        _: usize,
    ) -> Result<Vec<DeliveryRef>, QueueError> {
        Ok(Vec::new())
    }

    async fn woken(&self, app: AppKey) {
        let signal = self.waiters.of(app);
        loop {
            tokio::select! {
                biased;
                () = signal.notified() => return,
                () = self.listening() => {}
            }
        }
    }

    /// Recoveries may overlap, and with nothing to refill they are cheap.
    async fn take_recovery_turn(&self, _: AppKey, _: Duration) -> bool {
        true
    }
}
