use async_trait::async_trait;
use pushwell_domain::BroadcastId;
use pushwell_domain::ports::store::{BroadcastRows, StoreResult};
use pushwell_domain::records::{AppKey, Broadcast, Fingerprint};
use uuid::Uuid;

use crate::statement::sql;
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FromColumns};

/// A statement with a broadcast's columns between each two of its parts.
macro_rules! with_columns {
    ($first:literal $(, $rest:literal)+) => {
        sql(concat!($first $(,
            " id, app, topic, category, state, wants_history, rate, key, digest, resolution,
            created_at, occurred_at, send_at, expires_at, deduplicate_until, due_at, cursor,
            recipients ",
            $rest
        )+))
    };
}

impl FromColumns for Broadcast {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.read()?,
            app: row.read()?,
            topic: row.read()?,
            category: row.read()?,
            state: row.read()?,
            wants_history: row.read()?,
            rate: row.read()?,
            key: row.read()?,
            digest: row.read()?,
            resolution: row.read()?,
            created_at: row.read()?,
            occurred_at: row.read()?,
            send_at: row.read()?,
            expires_at: row.read()?,
            deduplicate_until: row.read()?,
            due_at: row.read()?,
            cursor: row.read()?,
            recipients: row.read()?,
        })
    }
}

#[async_trait]
impl BroadcastRows for PostgresTransaction<'_> {
    async fn save_broadcast(&mut self, broadcast: &Broadcast) -> StoreResult<()> {
        let save = with_columns!(
            "INSERT INTO @broadcasts (",
            ")
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
            ON CONFLICT (id) DO UPDATE SET (",
            ") = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)"
        )
        .bind(broadcast.id)
        .bind(broadcast.app)
        .bind(&broadcast.topic)
        .bind(&broadcast.category)
        .bind(broadcast.state)
        .bind(broadcast.wants_history)
        .bind(broadcast.rate)
        .bind(broadcast.key)
        .bind(broadcast.digest)
        .bind(broadcast.resolution)
        .bind(broadcast.created_at)
        .bind(broadcast.occurred_at)
        .bind(broadcast.send_at)
        .bind(broadcast.expires_at)
        .bind(broadcast.deduplicate_until)
        .bind(broadcast.due_at)
        .bind(broadcast.cursor)
        .bind(broadcast.recipients);
        self.execute(save).await
    }

    async fn broadcasts(&mut self, ids: &[BroadcastId]) -> StoreResult<Vec<Broadcast>> {
        self.all(with_columns!("SELECT", "FROM @broadcasts WHERE id = ANY($1)").batch(ids)).await
    }

    async fn lock_broadcast(&mut self, id: BroadcastId) -> StoreResult<Option<Broadcast>> {
        self.optional(with_columns!("SELECT", "FROM @broadcasts WHERE id = $1 FOR UPDATE").bind(id))
            .await
    }

    async fn lock_broadcast_by_key(&mut self, key: Fingerprint) -> StoreResult<Option<Broadcast>> {
        self.optional(
            with_columns!("SELECT", "FROM @broadcasts WHERE key = $1 FOR UPDATE").bind(key),
        )
        .await
    }

    async fn list_broadcasts(
        &mut self,
        app: AppKey,
        before: Option<BroadcastId>,
        limit: usize,
    ) -> StoreResult<Vec<Broadcast>> {
        let read = with_columns!(
            "SELECT",
            "FROM @broadcasts WHERE app = $1 AND id < $2 ORDER BY id DESC LIMIT $3"
        );
        self.all(read.bind(app).bind(before.map_or(Uuid::max(), Uuid::from)).bind(limit)).await
    }

    async fn open_broadcasts(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Broadcast>> {
        let read = with_columns!(
            "SELECT",
            "FROM @broadcasts WHERE app = $1 AND state IN (1, 2) ORDER BY due_at, id LIMIT $2"
        );
        self.all(read.bind(app).bind(limit)).await
    }

    async fn broadcast_content_in_use(&mut self, id: BroadcastId) -> StoreResult<bool> {
        let read =
            "SELECT EXISTS (SELECT FROM @notifications WHERE broadcast = $1 AND has_content)";
        self.one(sql(read).bind(id)).await
    }

    async fn delete_broadcast(&mut self, id: BroadcastId) -> StoreResult<()> {
        let delete = "WITH tallies AS (
                DELETE FROM @tallies
                WHERE broadcast = $1 AND broadcast <> '00000000-0000-0000-0000-000000000000'
            )
            DELETE FROM @broadcasts WHERE id = $1";
        self.execute(sql(delete).bind(id)).await
    }
}
