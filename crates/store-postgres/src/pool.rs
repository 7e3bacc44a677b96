//! Connections, kept between transactions.
//!
//! The pool of `sqlx` makes a round trip on every release, retries a refused connection until its
//! timeout, and takes back a connection whose caller went away in mid-transaction. This one takes
//! back only what is handed back. Any other is closed, which makes the server roll back.

use std::num::NonZeroU16;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pushwell_domain::ports::store::{StoreError, StoreResult};
use sqlx::postgres::{PgConnectOptions, PgRow};
use sqlx::{Connection, Executor, PgConnection, SqlStr};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

use crate::error::store_error;

/// The longest wait for a connection and its first answer.
pub(crate) const PATIENCE: Duration = Duration::from_secs(4);

/// Firewalls forget a quiet connection without a word, commonly after four minutes or more.
const LONGEST_IDLE: Duration = Duration::from_secs(180);

pub(crate) struct Pool {
    options: PgConnectOptions,
    permits: Semaphore,
    /// With the time of their return, the latest last.
    idle: Mutex<Vec<(PgConnection, Instant)>>,
}

/// A connection in use.
pub(crate) struct Lease<'p> {
    pub(crate) connection: PgConnection,
    pool: &'p Pool,
    _permit: SemaphorePermit<'p>,
}

impl Pool {
    pub(crate) fn new(options: PgConnectOptions, size: NonZeroU16) -> Self {
        Self { options, permits: Semaphore::new(size.get().into()), idle: Mutex::default() }
    }

    pub(crate) fn options(&self) -> &PgConnectOptions {
        &self.options
    }

    /// Takes a connection and runs `opening` on it, which must be quick and safe to repeat. That
    /// doubles as the check that the connection is alive.
    pub(crate) async fn start(&self, opening: SqlStr) -> StoreResult<(Lease<'_>, Vec<PgRow>)> {
        timeout(PATIENCE, self.start_eventually(opening)).await.unwrap_or_else(|_| {
            self.close_idle();
            Err(StoreError::Unavailable(format!("no connection answered within {PATIENCE:?}")))
        })
    }

    async fn start_eventually(&self, opening: SqlStr) -> StoreResult<(Lease<'_>, Vec<PgRow>)> {
        let permit = self.permits.acquire().await;
        let permit = permit.map_err(|closed| StoreError::Unavailable(closed.to_string()))?;
        let lease = |connection| Lease { connection, pool: self, _permit: permit };

        if let Some(mut connection) = self.take_idle() {
            match connection.fetch_all(sqlx::raw_sql(opening.clone())).await {
                Ok(rows) => return Ok((lease(connection), rows)),
                // The server has probably restarted, so the others are dead too.
                Err(_) => self.close_idle(),
            }
        }
        let mut connection =
            PgConnection::connect_with(&self.options).await.map_err(store_error)?;
        let rows = connection.fetch_all(sqlx::raw_sql(opening)).await.map_err(store_error)?;
        Ok((lease(connection), rows))
    }

    fn take_idle(&self) -> Option<PgConnection> {
        let mut idle = self.idle();
        idle.retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }

    pub(crate) fn close_idle(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(PgConnection, Instant)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease<'_> {
    /// Hands back a connection that is in no transaction.
    pub(crate) fn release(self) {
        self.pool.idle().push((self.connection, Instant::now()));
    }
}
