//! Tells of other processes' commits. A commit is itself the ring, so ringing has nothing to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use pushwell_domain::ports::queue::Doorbell;
use tokio::sync::Notify;

use crate::threads::Mailbox;

/// A doorbell that the writer's thread watches for, since only its connection can tell other
/// processes' commits from this one's.
pub(crate) struct Bell {
    writer: Arc<Mailbox>,
    waiters: AtomicUsize,
    commits: Notify,
}

impl Bell {
    pub(crate) fn new(writer: Arc<Mailbox>) -> Self {
        Self { writer, waiters: AtomicUsize::new(0), commits: Notify::new() }
    }

    pub(crate) fn is_awaited(&self) -> bool {
        self.waiters.load(Ordering::SeqCst) > 0
    }

    /// Wakes the waiter, or else the next one.
    pub(crate) fn sound(&self) {
        self.commits.notify_one();
    }
}

#[async_trait]
impl Doorbell for Bell {
    fn ring(&self) {}

    async fn rung(&self) {
        let _waiter = Waiter::new(&self.waiters);
        self.writer.nudge();
        self.commits.notified().await;
    }
}

/// Counts for as long as it lives, so that a dropped future stops the watching.
struct Waiter<'a>(&'a AtomicUsize);

impl<'a> Waiter<'a> {
    fn new(waiters: &'a AtomicUsize) -> Self {
        waiters.fetch_add(1, Ordering::SeqCst);
        Self(waiters)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The doorbell of a store with no thread to watch for it.
pub(crate) struct Silent;

#[async_trait]
impl Doorbell for Silent {
    fn ring(&self) {}

    async fn rung(&self) {
        std::future::pending().await
    }
}
