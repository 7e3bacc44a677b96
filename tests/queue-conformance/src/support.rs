//! What the cases are made of.

use std::ops::Range;
use std::time::Duration;

use futures_util::FutureExt;
use pushwell_domain::ports::queue::{Queue, QueueEntry};
use pushwell_domain::records::{AppKey, DeliveryRef, Lane, RouteKey};
use pushwell_domain::{DeliveryId, NotificationId, Timestamp};

/// The app of most cases.
pub const APP: AppKey = AppKey(1);
/// Another app.
pub const OTHER_APP: AppKey = AppKey(2);
/// The route of most cases.
pub const ROUTE: RouteKey = RouteKey(1);

/// So many milliseconds after the time at which the cases take place.
pub fn at(millis: u32) -> Timestamp {
    Timestamp::from_millis(1_900_000_000_000 + i64::from(millis))
}

/// A delivery whose ids hold bytes that text would not survive. They sort against their numbers,
/// so that an order by id cannot pass for an order by time.
pub fn delivery(number: u32) -> DeliveryRef {
    let bytes = |tail: u128| (u128::from(!number) << 96 | tail).to_be_bytes();
    let notification = NotificationId::from_bytes(bytes(0x0d0a_00ff));
    DeliveryRef { notification, id: DeliveryId::from_bytes(bytes(0xfe20)) }
}

/// Delivery `number`, in the usual route and lane, due [`at`] `due`.
pub fn entry(number: u32, due: u32) -> QueueEntry {
    QueueEntry { delivery: delivery(number), route: ROUTE, lane: Lane::Single, due_at: at(due) }
}

/// Entries that are each due [`at`] their number.
pub fn entries(numbers: Range<u32>) -> Vec<QueueEntry> {
    numbers.map(|number| entry(number, number)).collect()
}

/// What `queue` owes for these deliveries: themselves, or nothing if it keeps no entries.
pub fn owed(queue: &impl Queue, numbers: impl IntoIterator<Item = u32>) -> Vec<DeliveryRef> {
    numbers.into_iter().filter(|_| queue.keeps_entries()).map(delivery).collect()
}

/// Takes from the usual route and lane.
pub async fn take(queue: &impl Queue, now: u32, limit: usize) -> Vec<DeliveryRef> {
    queue.take(ROUTE, Lane::Single, at(now), limit).await.unwrap()
}

/// Whether a wake is waiting, which this uses up.
pub fn is_woken(queue: &impl Queue, app: AppKey) -> bool {
    queue.woken(app).now_or_never().is_some()
}

/// Returns once `listener` is hearing `speaker` and has no wake left over for `app`, so that the
/// next one is earned. Queues may wake for nothing, and do as they connect.
pub async fn settle(listener: &impl Queue, speaker: &impl Queue, app: AppKey) {
    let marker = AppKey(i64::MAX);
    // At most three wakes come unearned: the first wait, a lost connection, and a new one.
    for _ in 0..4 {
        speaker.refill(marker, Vec::new()).await.unwrap();
        listener.woken(marker).await;
    }
    while is_woken(listener, app) {}
}

/// Fails a case that would otherwise hang.
pub async fn bounded<T>(case: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), case).await.expect("the case ends")
}
