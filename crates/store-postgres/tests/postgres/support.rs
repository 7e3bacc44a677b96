use std::time::Duration;

use pushwell_domain::ports::store::{Access, BoxFuture, Store, StoreResult, Transaction};
use pushwell_domain::records::{AppKey, Recipient};
use pushwell_store_postgres::{PostgresSettings, PostgresStore};
use pushwell_test_servers::{Postgres, unique_name};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// The first app of a new schema.
pub(crate) const APP: AppKey = AppKey(1);

/// For a new schema on the shared server.
pub(crate) fn settings() -> PostgresSettings {
    let mut settings = PostgresSettings::new(Postgres::shared().url());
    settings.schema = unique_name();
    settings
}

pub(crate) async fn open(settings: &PostgresSettings) -> PostgresStore {
    let store = PostgresStore::connect(settings.clone()).await.unwrap();
    let app =
        write(&store, |rows| Box::pin(async { rows.ensure_app(&"shop".parse().unwrap()).await }));
    assert_eq!(app.await, Ok(APP));
    store
}

pub(crate) async fn write<T, F>(store: &PostgresStore, work: F) -> StoreResult<T>
where
    T: Send + 'static,
    F: for<'t> FnOnce(&'t mut dyn Transaction) -> BoxFuture<'t, StoreResult<T>> + Send + 'static,
{
    soon((store as &dyn Store).transact(Access::Write, work)).await
}

/// Locks a recipient, who is made if new.
pub(crate) async fn name(rows: &mut dyn Transaction, id: &str) -> StoreResult<Vec<Recipient>> {
    rows.lock_named_recipients(APP, &[id.parse().unwrap()]).await
}

pub(crate) async fn add(store: &PostgresStore, id: &'static str) -> StoreResult<Vec<Recipient>> {
    write(store, move |rows| Box::pin(name(rows, id))).await
}

pub(crate) async fn knows(store: &PostgresStore, id: &str) -> bool {
    let ids = [id.parse().unwrap()];
    let found = write(store, |rows| Box::pin(async move { rows.find_recipients(APP, &ids).await }));
    !found.await.unwrap().is_empty()
}

pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.expect("it ends")
}

/// Waits until the query says `t`.
pub(crate) async fn until(server: &Postgres, query: &str) {
    soon(async {
        while server.psql(query).trim() != "t" {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}
