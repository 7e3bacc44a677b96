//! The stores, and the ways of running a case against them.

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use pushwell_domain::ports::store::{Access, BoxFuture, Store, StoreResult, Transaction};
use pushwell_store_postgres::{PostgresSettings, PostgresStore};
use pushwell_store_sqlite::{SqliteSettings, SqliteStore};
use pushwell_test_servers::{PgBouncer, Postgres, unique_name};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::samples::World;

pub(crate) type Rows<'t> = &'t mut dyn Transaction;
pub(crate) type Outcome = StoreResult<()>;
pub(crate) type AnyStore = Arc<dyn Store>;

/// Makes a test of each case for each store that can run it.
macro_rules! cases {
    // Cases of the form `(Rows, World)`, each in a write transaction.
    (in one transaction: $($case:ident),+ $(,)?) => {$(
        cases!(@one $case [sqlite, sqlite_inline, postgres, pgbouncer] async |store: AnyStore, world| {
            transact!(store, Write, |rows| super::$case(rows, world).await?)
        });
    )+};
    // The rest are of the form `(AnyStore, World)`.
    (on every store: $($case:ident),+ $(,)?) => {
        $(cases!(@one $case [sqlite, sqlite_inline, postgres, pgbouncer] super::$case);)+
    };
    (where transactions overlap: $($case:ident),+ $(,)?) => {
        $(cases!(@one $case [sqlite, postgres] super::$case);)+
    };
    (where rows are locked: $($case:ident),+ $(,)?) => {
        $(cases!(@one $case [postgres] super::$case);)+
    };
    (@one $case:ident [$($store:ident),+] $run:expr) => {
        mod $case {
            use crate::harness::*;
            $(
                #[tokio::test]
                async fn $store() -> Outcome {
                    with(Kind::$store().await, $run).await
                }
            )+
        }
    };
}

/// Runs an expression in a transaction of its own, and commits.
macro_rules! transact {
    ($store:expr, $access:ident, |$rows:ident| $body:expr) => {
        $store
            .transact(pushwell_domain::ports::store::Access::$access, move |$rows| {
                Box::pin(async move {
                    let output = $body;
                    pushwell_domain::ports::store::StoreResult::Ok(output)
                })
            })
            .await
    };
}

/// A fresh store, and what must outlive it.
pub(crate) struct Kind {
    store: AnyStore,
    _folder: Option<tempfile::TempDir>,
}

impl Kind {
    pub(crate) async fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = SqliteStore::open(SqliteSettings::new(folder.path().join("store.db")));
        Self { store: Arc::new(store.unwrap()), _folder: Some(folder) }
    }

    pub(crate) async fn sqlite_inline() -> Self {
        Self { store: Arc::new(SqliteStore::inline(None).unwrap()), _folder: None }
    }

    pub(crate) async fn postgres() -> Self {
        Self::in_new_schema(PostgresSettings::new(Postgres::shared().url())).await
    }

    /// Its pool is small, so it runs only the cases that keep no transaction waiting.
    pub(crate) async fn pgbouncer() -> Self {
        static POOL: LazyLock<PgBouncer> = LazyLock::new(PgBouncer::start);
        let mut settings = PostgresSettings::new(POOL.url());
        settings.pgbouncer = true;
        Self::in_new_schema(settings).await
    }

    async fn in_new_schema(mut settings: PostgresSettings) -> Self {
        settings.schema = unique_name();
        Self { store: Arc::new(PostgresStore::connect(settings).await.unwrap()), _folder: None }
    }
}

pub(crate) async fn with(
    kind: Kind,
    case: impl AsyncFnOnce(AnyStore, World) -> Outcome,
) -> Outcome {
    let world = transact!(kind.store, Write, |rows| World::make(rows).await?)?;
    case(Arc::clone(&kind.store), world).await
}

/// Asserts that two lists have the same rows, as many times each, in any order.
#[track_caller]
pub(crate) fn assert_same<T: PartialEq + Debug>(found: Vec<T>, wanted: &[T]) {
    let times = |list: &[T], row: &T| list.iter().filter(|other| *other == row).count();
    let same = found.len() == wanted.len()
        && wanted.iter().all(|row| times(&found, row) == times(wanted, row));
    assert!(same, "found {found:#?}\nwanted {wanted:#?}");
}

/// The rows at these places of a list.
pub(crate) fn pick<T: Clone>(rows: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|place| rows[*place].clone()).collect()
}

/// A transaction that has done its first part, and stays open until it is told to go on.
pub(crate) struct Paused<T> {
    resume: oneshot::Sender<()>,
    task: JoinHandle<StoreResult<T>>,
}

impl<T: Send + 'static> Paused<T> {
    pub(crate) async fn between(
        store: &AnyStore,
        access: Access,
        first: impl for<'t> FnOnce(Rows<'t>) -> BoxFuture<'t, Outcome> + Send + 'static,
        second: impl for<'t> FnOnce(Rows<'t>) -> BoxFuture<'t, StoreResult<T>> + Send + 'static,
    ) -> Self {
        let ((pause, paused), (resume, resumed)) = (oneshot::channel(), oneshot::channel());
        let store = Arc::clone(store);
        let task = tokio::spawn(async move {
            let run = store.transact(access, move |rows| {
                Box::pin(async move {
                    first(rows).await?;
                    pause.send(()).unwrap();
                    resumed.await.unwrap();
                    second(rows).await
                })
            });
            run.await
        });
        paused.await.expect("the first part succeeds");
        Self { resume, task }
    }

    pub(crate) async fn finish(self) -> StoreResult<T> {
        self.resume.send(()).unwrap();
        self.task.await.unwrap()
    }
}

/// `Paused::between`, from two expressions.
macro_rules! pause {
    ($store:expr, $access:ident, |$rows:ident| $first:expr) => {
        pause!($store, $access, |$rows| $first, |_rows| true)
    };
    ($store:expr, $access:ident, |$rows:ident| $first:expr, |$later:ident| $second:expr) => {
        Paused::between(
            &$store,
            pushwell_domain::ports::store::Access::$access,
            move |$rows| {
                Box::pin(async move {
                    $first;
                    Ok(())
                })
            },
            move |$later| Box::pin(async move { Ok($second) }),
        )
        .await
    };
}
