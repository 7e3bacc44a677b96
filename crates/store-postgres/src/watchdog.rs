//! Tells a slow transaction from one that will never end.
//!
//! A deadline cannot: counting a large table may rightly take longer than an outage may go
//! unnoticed. So while a transaction is slow, a new connection asks whether its server process is
//! still there.

use std::time::Duration;

use pushwell_domain::ports::store::StoreError;
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, PgConnection, Row};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

const CHECK_EVERY: Duration = Duration::from_secs(1);
const ANSWER_WITHIN: Duration = Duration::from_secs(3);
const TOO_MANY_CONNECTIONS: &str = "53300";

pub(crate) struct Watchdog {
    options: PgConnectOptions,
    /// The latest finding and when it held. Slow transactions share it.
    latest: Mutex<Option<(Instant, Finding)>>,
}

enum Finding {
    /// The ids of the server's processes.
    Processes(Vec<i32>),
    /// The server is up, and has no room to say more.
    Full,
    Down,
}

impl Watchdog {
    pub(crate) fn new(options: PgConnectOptions) -> Self {
        Self { options, latest: Mutex::default() }
    }

    /// Returns only when the server process with this id can no longer answer.
    pub(crate) async fn lost(&self, process: i32) -> StoreError {
        loop {
            let since = Instant::now();
            sleep(CHECK_EVERY).await;
            let mut latest = self.latest.lock().await;
            if latest.as_ref().is_none_or(|(as_of, _)| *as_of <= since) {
                let asked = Instant::now();
                *latest = Some(match self.ask().await {
                    Finding::Down => (Instant::now(), Finding::Down),
                    finding => (asked, finding),
                });
            }
            let reason = match &*latest {
                Some((_, Finding::Down)) => "the server has stopped answering",
                Some((_, Finding::Processes(alive))) if !alive.contains(&process) => {
                    "the server has ended the connection"
                }
                _ => continue,
            };
            return StoreError::Unavailable(reason.to_owned());
        }
    }

    async fn ask(&self) -> Finding {
        let processes = async {
            let mut connection = PgConnection::connect_with(&self.options).await?;
            let rows = connection.fetch_all("SELECT pid FROM pg_catalog.pg_stat_activity").await?;
            connection.close().await?;
            rows.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<_>>()
        };
        match timeout(ANSWER_WITHIN, processes).await {
            Ok(Ok(processes)) => Finding::Processes(processes),
            Ok(Err(error)) if is_full(&error) => Finding::Full,
            _ => Finding::Down,
        }
    }
}

fn is_full(error: &sqlx::Error) -> bool {
    crate::error::sqlstate(error).as_deref() == Some(TOO_MANY_CONNECTIONS)
}
