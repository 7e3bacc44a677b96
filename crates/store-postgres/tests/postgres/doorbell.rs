use futures_util::FutureExt;
use pushwell_store_postgres::PostgresSettings;
use pushwell_test_servers::Postgres;

use crate::support::{add, open, settings, soon};

#[tokio::test]
async fn a_ring_wakes_others_and_not_the_ringer() {
    let settings = settings();
    let (store, other) = (open(&settings).await, open(&settings).await.doorbell());
    let own = store.doorbell();
    // Each wakes once as it starts to listen.
    soon(own.rung()).await;
    soon(other.rung()).await;

    for _ in 0..3 {
        own.ring();
        soon(other.rung()).await;
    }
    add(&store, "ada").await.unwrap();
    assert!(own.rung().now_or_never().is_none());
}

#[tokio::test]
async fn the_doorbell_works_again_after_a_restart() {
    let server = Postgres::start();
    let settings = PostgresSettings::new(server.url());
    let (ringer, listener) = (open(&settings).await.doorbell(), open(&settings).await.doorbell());
    soon(listener.rung()).await;
    server.restart();
    soon(listener.rung()).await;
    ringer.ring();
    soon(listener.rung()).await;
}

#[tokio::test]
async fn rings_that_come_together_are_one() {
    let server = Postgres::start_with(&["fsync=off", "log_statement=all"]);
    let settings = PostgresSettings::new(server.url());
    let (ringer, listener) = (open(&settings).await.doorbell(), open(&settings).await.doorbell());
    soon(listener.rung()).await;
    (0..1000).for_each(|_| ringer.ring());
    soon(listener.rung()).await;
    assert!((1..=2).contains(&server.log().matches("NOTIFY").count()));
}
