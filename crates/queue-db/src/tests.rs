//! How the doorbell is used. What every queue must do is in the conformance suite.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::sync::Notify;

use super::*;

const SHOP: AppKey = AppKey(1);
const BLOG: AppKey = AppKey(2);

#[derive(Default)]
struct CountingDoorbell {
    rings: AtomicUsize,
    waits: AtomicUsize,
    from_elsewhere: Notify,
}

#[async_trait]
impl Doorbell for CountingDoorbell {
    fn ring(&self) {
        self.rings.fetch_add(1, SeqCst);
    }

    async fn rung(&self) {
        self.waits.fetch_add(1, SeqCst);
        self.from_elsewhere.notified().await;
    }
}

fn queue() -> (DatabaseQueue, Arc<CountingDoorbell>) {
    let doorbell = Arc::new(CountingDoorbell::default());
    (DatabaseQueue::new(doorbell.clone()), doorbell)
}

fn is_woken(queue: &DatabaseQueue, app: AppKey) -> bool {
    queue.woken(app).now_or_never().is_some()
}

#[test]
fn a_process_with_no_waiter_rings_and_does_not_listen() {
    let (queue, doorbell) = queue();
    queue.announce(SHOP, Vec::new());
    assert_eq!((doorbell.rings.load(SeqCst), doorbell.waits.load(SeqCst)), (1, 0));
}

#[test]
fn an_announcement_wakes_its_own_app_once() {
    let (queue, _) = queue();
    assert!(is_woken(&queue, SHOP) && is_woken(&queue, BLOG), "the first wait ends at once");
    queue.announce(SHOP, Vec::new());
    queue.announce(SHOP, Vec::new());
    assert_eq!([SHOP, SHOP, BLOG].map(|app| is_woken(&queue, app)), [true, false, false]);
}

#[test]
fn apps_share_one_wait_at_the_doorbell_and_each_ring_wakes_them_all() {
    let (queue, doorbell) = queue();
    assert!(is_woken(&queue, SHOP) && is_woken(&queue, BLOG));
    for round in 1..=3 {
        assert_eq!([SHOP, BLOG, SHOP].map(|app| is_woken(&queue, app)), [false; 3]);
        assert_eq!(doorbell.waits.load(SeqCst), round);
        doorbell.from_elsewhere.notify_one();
        assert_eq!([SHOP, BLOG].map(|app| is_woken(&queue, app)), [true; 2]);
    }
}

#[test]
fn a_waiter_that_is_no_longer_polled_holds_up_no_other() {
    let (queue, doorbell) = queue();
    assert!(is_woken(&queue, SHOP) && is_woken(&queue, BLOG));
    let mut stalled = queue.woken(SHOP);
    assert!((&mut stalled).now_or_never().is_none());
    doorbell.from_elsewhere.notify_one();
    assert!(is_woken(&queue, BLOG));
    assert!(stalled.now_or_never().is_some());
}
