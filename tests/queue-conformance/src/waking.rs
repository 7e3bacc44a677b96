//! Workers are woken. A wake that never comes fails the case by its time limit.

use futures_util::FutureExt;
use pushwell_domain::ports::queue::Queue;

use crate::Deployment;
use crate::support::{APP, OTHER_APP, entries, is_woken, settle};

/// With no round trip, and with or without entries.
pub async fn an_announcement_wakes_this_process_at_once<D: Deployment>() {
    let deployment = D::new();
    let queue = deployment.process();
    settle(&queue, &deployment.process(), APP).await;
    for entries in [entries(0..1), Vec::new()] {
        queue.announce(APP, entries);
        assert!(is_woken(&queue, APP));
    }
}

/// Each time, with or without entries.
pub async fn an_announcement_wakes_every_other_process<D: Deployment>() {
    let deployment = D::new();
    let [api, first, second] = [(); 3].map(|()| deployment.process());
    settle(&first, &api, APP).await;
    settle(&second, &api, APP).await;
    for count in 0..10 {
        api.announce(APP, entries(0..count));
        tokio::join!(first.woken(APP), second.woken(APP));
    }
}

/// Recovery in one process sets the others to work.
pub async fn a_refill_wakes_other_processes<D: Deployment>() {
    let deployment = D::new();
    let (recovery, worker) = (deployment.process(), deployment.process());
    settle(&worker, &recovery, APP).await;
    recovery.refill(APP, entries(0..1)).await.unwrap();
    worker.woken(APP).await;
}

/// The waiters of a process do not take each other's wakes.
pub async fn every_app_of_a_process_is_woken<D: Deployment>() {
    let deployment = D::new();
    let (api, worker) = (deployment.process(), deployment.process());
    settle(&worker, &api, APP).await;
    while is_woken(&worker, OTHER_APP) {}
    for _ in 0..10 {
        tokio::join!(worker.woken(APP), worker.woken(OTHER_APP), async {
            api.announce(OTHER_APP, Vec::new());
            api.announce(APP, Vec::new());
        });
    }
}

/// A worker drops its wait whenever something else happens first.
pub async fn a_wake_outlasts_an_abandoned_wait<D: Deployment>() {
    let deployment = D::new();
    let (api, worker) = (deployment.process(), deployment.process());
    settle(&worker, &api, APP).await;
    for speaker in [&api, &worker] {
        let mut wait = worker.woken(APP);
        while (&mut wait).now_or_never().is_some() {
            wait = worker.woken(APP);
        }
        speaker.refill(APP, Vec::new()).await.unwrap();
        drop(wait);
        worker.woken(APP).await;
    }
}

/// A worker looks for work and then waits, and work may come between the two.
pub async fn an_announcement_before_the_first_wait_is_not_missed<D: Deployment>() {
    let deployment = D::new();
    let (api, worker) = (deployment.process(), deployment.process());
    api.refill(APP, entries(0..1)).await.unwrap();
    worker.woken(APP).await;
}
