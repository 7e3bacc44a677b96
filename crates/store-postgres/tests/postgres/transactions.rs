use std::future::pending;
use std::num::NonZeroU16;

use pushwell_domain::ports::store::{AppLock, StoreError, StoreResult};
use pushwell_store_postgres::PostgresStore;
use pushwell_test_servers::Postgres;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::support::{APP, add, knows, name, open, settings, soon, write};

/// Takes the app's lock, makes a recipient, and goes no further.
async fn stall(store: &PostgresStore) -> JoinHandle<StoreResult<()>> {
    let (store, (stalled, has_stalled)) = (store.clone(), oneshot::channel());
    let task = tokio::spawn(async move {
        write(&store, |rows| {
            Box::pin(async move {
                rows.lock_app(APP, AppLock::Exclusive).await?;
                name(rows, "ada").await?;
                stalled.send(()).unwrap();
                pending().await
            })
        })
        .await
    });
    has_stalled.await.unwrap();
    task
}

#[tokio::test]
async fn a_dropped_transaction_rolls_back_and_frees_its_place() {
    let mut settings = settings();
    settings.max_connections = NonZeroU16::MIN;
    let store = open(&settings).await;
    stall(&store).await.abort();
    assert!(!knows(&store, "ada").await);
    add(&store, "ada").await.unwrap();
}

#[tokio::test]
async fn a_stalled_worker_loses_its_locks() {
    let store = open(&settings()).await;
    let stalled = stall(&store).await;
    write(&store, |rows| rows.lock_app(APP, AppLock::Shared)).await.unwrap();
    assert!(matches!(soon(stalled).await.unwrap(), Err(StoreError::Unavailable(_))));
}

#[tokio::test]
async fn an_apps_lock_ends_at_its_schema() {
    let (first, second) = (open(&settings()).await, open(&settings()).await);
    let holder = write(&first, |rows| {
        Box::pin(async move {
            rows.lock_app(APP, AppLock::Exclusive).await?;
            write(&second, |rows| rows.lock_app(APP, AppLock::Exclusive)).await
        })
    });
    holder.await.unwrap();
}

#[tokio::test]
async fn an_ignored_error_fails_the_commit_and_quotes_no_row() {
    let settings = settings();
    let store = open(&settings).await;
    let rule = format!("ALTER TABLE {}.recipients ADD CHECK (length(id) < 4)", settings.schema);
    Postgres::shared().psql(&rule);
    let careless = write(&store, |rows| {
        Box::pin(async move {
            name(rows, "ada").await?;
            name(rows, "private").await.unwrap_err();
            Ok(())
        })
    });
    let error = careless.await.unwrap_err().to_string();
    assert!(error.contains("23514") && !error.contains("private"), "{error}");
    assert!(!knows(&store, "ada").await);
}
