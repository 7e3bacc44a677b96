use std::sync::Arc;

use pushwell_domain::ports::store::StoreError;
use pushwell_store_postgres::{PostgresSettings, PostgresStore};
use pushwell_test_servers::Postgres;

use crate::support::{add, knows, name, open, write};

async fn start() -> (Arc<Postgres>, PostgresStore) {
    let server = Postgres::start();
    let store = open(&PostgresSettings::new(server.url())).await;
    (Arc::new(server), store)
}

#[tokio::test]
async fn a_crash_is_reported_and_then_healed() {
    let (server, store) = start().await;
    add(&store, "ada").await.unwrap();
    server.crash();
    assert!(matches!(add(&store, "bob").await, Err(StoreError::Unavailable(_))));
    server.restart();
    assert!(knows(&store, "ada").await);
}

#[tokio::test]
async fn a_restart_between_transactions_goes_unnoticed() {
    let (server, store) = start().await;
    server.restart();
    add(&store, "ada").await.unwrap();
}

#[tokio::test]
async fn a_frozen_server_is_reported_during_and_before_a_transaction() {
    let (server, store) = start().await;
    let freezing = Arc::clone(&server);
    let during = write(&store, move |rows| {
        freezing.freeze();
        Box::pin(name(rows, "ada"))
    });
    assert!(matches!(during.await, Err(StoreError::Unavailable(_))));
    assert!(matches!(add(&store, "ada").await, Err(StoreError::Unavailable(_))));
    server.thaw();
    assert!(!knows(&store, "ada").await);
}

#[tokio::test]
async fn a_slow_statement_is_not_an_outage() {
    let (server, store) = start().await;
    server.psql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_sleep(6); RETURN new; END';
         CREATE TRIGGER slow BEFORE INSERT ON pushwell.recipients EXECUTE FUNCTION slow()",
    );
    add(&store, "ada").await.unwrap();
}
