//! The doorbell, on `NOTIFY` and `LISTEN`.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use pushwell_domain::ports::queue::Doorbell;
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{AssertSqlSafe, Executor, SqlSafeStr, SqlStr};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::error::describe;
use crate::pool::{PATIENCE, Pool};
use crate::schema::Schema;

const BETWEEN_RINGS: Duration = Duration::from_millis(10);
const BETWEEN_CONNECTIONS: Duration = Duration::from_secs(1);
/// After this much silence the listener checks that its connection still works.
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

pub(crate) struct PostgresDoorbell {
    wire: Arc<Wire>,
    listens: bool,
    listener: OnceLock<AbortOnDropHandle<()>>,
    _ringer: AbortOnDropHandle<()>,
}

/// What the doorbell shares with its two tasks.
struct Wire {
    pool: Arc<Pool>,
    channel: String,
    /// Sent with each ring, so that a process knows its own.
    signature: String,
    pressed: Notify,
    heard: Notify,
}

impl PostgresDoorbell {
    pub(crate) fn new(pool: &Arc<Pool>, schema: &Schema, listens: bool) -> Self {
        let wire = Arc::new(Wire {
            pool: Arc::clone(pool),
            channel: schema.channel(),
            signature: format!("{:x}", rand::random::<u64>()),
            pressed: Notify::new(),
            heard: Notify::new(),
        });
        let ringer = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&wire).keep_ringing()));
        Self { wire, listens, listener: OnceLock::new(), _ringer: ringer }
    }
}

#[async_trait]
impl Doorbell for PostgresDoorbell {
    fn ring(&self) {
        self.wire.pressed.notify_one();
    }

    async fn rung(&self) {
        if self.listens {
            self.listener.get_or_init(|| {
                AbortOnDropHandle::new(tokio::spawn(Arc::clone(&self.wire).keep_listening()))
            });
        }
        self.wire.heard.notified().await;
    }
}

impl Wire {
    /// Rings outside the transactions that call for it, because those that notify commit one at a
    /// time across the whole server.
    async fn keep_ringing(self: Arc<Self>) {
        let notify = format!("NOTIFY \"{}\", '{}'", self.channel, self.signature);
        let notify: SqlStr = AssertSqlSafe(notify).into_sql_str();
        loop {
            self.pressed.notified().await;
            match self.pool.start(notify.clone()).await {
                Ok((lease, _)) => lease.release(),
                Err(error) => tracing::debug!(%error, "could not ring the doorbell"),
            }
            sleep(BETWEEN_RINGS).await;
        }
    }

    async fn keep_listening(self: Arc<Self>) {
        loop {
            let Err(error) = self.listen().await;
            tracing::debug!(error = describe(&error), "cannot hear the doorbell");
            sleep(BETWEEN_CONNECTIONS).await;
        }
    }

    async fn listen(&self) -> sqlx::Result<Infallible> {
        // A listener can only be made from a pool of `sqlx`'s.
        let pool = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None);
        let pool = pool.connect_lazy_with(self.pool.options().clone());
        let mut listener = promptly(PgListener::connect_with(&pool)).await?;
        listener.eager_reconnect(false);
        promptly(listener.listen(&self.channel)).await?;
        // Someone may have rung while nobody listened.
        self.heard.notify_one();
        loop {
            match timeout(LONGEST_SILENCE, listener.try_recv()).await {
                Ok(Ok(Some(ring))) if ring.payload() == self.signature => {}
                Ok(Ok(Some(_))) => self.heard.notify_one(),
                Ok(Ok(None)) => {
                    return Err(sqlx::Error::Io(std::io::ErrorKind::ConnectionReset.into()));
                }
                Ok(Err(error)) => return Err(error),
                Err(_) => {
                    promptly(listener.execute("SELECT")).await?;
                }
            }
        }
    }
}

async fn promptly<T>(future: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    timeout(PATIENCE, future).await.map_err(|elapsed| sqlx::Error::Io(elapsed.into()))?
}
