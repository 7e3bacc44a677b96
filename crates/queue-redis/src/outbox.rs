//! Announcements that wait for Redis. Those made during one write share the next.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pushwell_domain::ports::queue::QueueEntry;
use pushwell_domain::records::AppKey;
use tokio::sync::Notify;

use crate::link::Link;
use crate::sets::Batch;

/// A few megabytes, and a few seconds at full speed.
const CAPACITY: usize = 65_536;

#[derive(Default)]
pub(crate) struct Outbox {
    waiting: Mutex<Batch>,
    filled: Notify,
}

impl Outbox {
    /// Drops the entries that do not fit. The app is woken all the same.
    pub(crate) fn push(&self, app: AppKey, entries: Vec<QueueEntry>) {
        let mut waiting = self.waiting();
        let room = CAPACITY - waiting.entries.len();
        waiting.entries.extend(entries.into_iter().take(room));
        waiting.apps.insert(app);
        drop(waiting);
        self.filled.notify_one();
    }

    /// Writes whatever is pushed, for ever.
    pub(crate) async fn drain(&self, link: &Link) {
        loop {
            self.filled.notified().await;
            let batch = mem::take(&mut *self.waiting());
            if !batch.apps.is_empty() {
                // The link logs a failure, and recovery makes up for it.
                let _ = batch.write(link).await;
            }
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Batch> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use pushwell_domain::records::{DeliveryRef, Lane, RouteKey};
    use pushwell_domain::{DeliveryId, NotificationId, Timestamp};

    use super::*;

    #[test]
    fn a_full_outbox_drops_entries_and_keeps_wakes() {
        let notification = NotificationId::from_bytes([1; 16]);
        let delivery = DeliveryRef { notification, id: DeliveryId::from_bytes([2; 16]) };
        let entry =
            QueueEntry { delivery, route: RouteKey(1), lane: Lane::Single, due_at: Timestamp::MIN };
        let outbox = Outbox::default();
        for app in 1..=3 {
            outbox.push(AppKey(app), vec![entry; CAPACITY - 1]);
        }
        let waiting = outbox.waiting();
        assert_eq!((waiting.entries.len(), waiting.apps.len()), (CAPACITY, 3));
    }
}
