//! Vacuums the open deliveries while they are drained fast.
//!
//! Each claim steps over the index entries of all that was claimed since the last vacuum.
//! Autovacuum looks once a minute, by when there can be a million of them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, PgConnection, SqlStr};
use tokio_util::task::AbortOnDropHandle;

use crate::error::describe;
use crate::schema::Schema;

const DEAD_ROWS: usize = 4000;
/// A vacuum reads the whole of each index, so on a long backlog it must come less often. After each
/// there is a rest this many times as long.
const REST: u32 = 15;
const LONGEST_REST: Duration = Duration::from_secs(60);
const LONGEST_RUN: Duration = Duration::from_secs(600);

pub(crate) struct Vacuum {
    options: Arc<PgConnectOptions>,
    statement: SqlStr,
    dead_rows: AtomicUsize,
    running: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Vacuum {
    pub(crate) fn new(options: PgConnectOptions, schema: &Schema) -> Self {
        Self {
            options: Arc::new(options),
            // For a role that does not own the table this does nothing, and autovacuum remains.
            statement: schema.qualify("VACUUM (SKIP_LOCKED, PARALLEL 0) @open_deliveries"),
            dead_rows: AtomicUsize::new(0),
            running: Mutex::default(),
        }
    }

    /// Counts rows that a commit left dead, and starts a vacuum when there are enough.
    pub(crate) fn count(&self, dead_rows: usize) {
        if self.dead_rows.fetch_add(dead_rows, Ordering::Relaxed) + dead_rows < DEAD_ROWS {
            return;
        }
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        if running.as_ref().is_none_or(AbortOnDropHandle::is_finished) {
            self.dead_rows.store(0, Ordering::Relaxed);
            let task = tokio::spawn(run(Arc::clone(&self.options), self.statement.clone()));
            *running = Some(AbortOnDropHandle::new(task));
        }
    }
}

async fn run(options: Arc<PgConnectOptions>, statement: SqlStr) {
    let start = tokio::time::Instant::now();
    let vacuum = async {
        let mut connection = PgConnection::connect_with(&options).await?;
        connection.execute(sqlx::raw_sql(statement)).await?;
        connection.close().await
    };
    if let Ok(Err(error)) = tokio::time::timeout(LONGEST_RUN, vacuum).await {
        tracing::debug!(error = describe(&error), "could not vacuum the open deliveries");
    }
    tokio::time::sleep((start.elapsed() * REST).min(LONGEST_REST)).await;
}
