use std::num::NonZeroU32;

use async_trait::async_trait;
use pushwell_domain::BroadcastId;
use pushwell_domain::ports::store::{BroadcastRows, StoreResult};
use pushwell_domain::records::{AppKey, Broadcast, Fingerprint};

use crate::sql::{Before, Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

macro_rules! columns {
    () => {
        "id, app, topic, category, state, wants_history, rate, key, digest, resolution, created_at,
         occurred_at, send_at, expires_at, deduplicate_until, due_at, cursor, recipients"
    };
}

macro_rules! select {
    ($rest:literal) => {
        concat!("SELECT ", columns!(), " FROM broadcasts ", $rest)
    };
}

const INSERT: &str = concat!(
    "INSERT INTO broadcasts (",
    columns!(),
    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
);
const DELETE: &str = "DELETE FROM broadcasts WHERE id = ?";

#[async_trait]
impl BroadcastRows for SqliteTransaction<'_> {
    async fn save_broadcast(&mut self, broadcast: &Broadcast) -> StoreResult<()> {
        // `REPLACE` would also delete another broadcast that has the same key.
        self.execute(DELETE, broadcast.id)?;
        self.execute(INSERT, broadcast).map(drop)
    }

    async fn broadcasts(&mut self, ids: &[BroadcastId]) -> StoreResult<Vec<Broadcast>> {
        self.select_each(select!("WHERE id = ?"), ids)
    }

    async fn lock_broadcast(&mut self, id: BroadcastId) -> StoreResult<Option<Broadcast>> {
        self.find(select!("WHERE id = ?"), id)
    }

    async fn lock_broadcast_by_key(&mut self, key: Fingerprint) -> StoreResult<Option<Broadcast>> {
        self.find(select!("WHERE key = ?"), key)
    }

    async fn list_broadcasts(
        &mut self,
        app: AppKey,
        before: Option<BroadcastId>,
        limit: usize,
    ) -> StoreResult<Vec<Broadcast>> {
        let sql = select!(
            "INDEXED BY broadcasts_by_app WHERE app = ? AND id < ? ORDER BY id DESC LIMIT ?"
        );
        self.select(sql, (app, Before(before), limit))
    }

    async fn open_broadcasts(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Broadcast>> {
        let sql = select!(
            "INDEXED BY broadcasts_open WHERE app = ? AND state <= 2 ORDER BY due_at, id LIMIT ?"
        );
        self.select(sql, (app, limit))
    }

    async fn broadcast_content_in_use(&mut self, id: BroadcastId) -> StoreResult<bool> {
        let sql = "SELECT EXISTS (
                       SELECT 1 FROM notifications INDEXED BY notifications_by_broadcast
                       WHERE broadcast = ? AND has_content)";
        self.get(sql, id)
    }

    async fn delete_broadcast(&mut self, id: BroadcastId) -> StoreResult<()> {
        self.execute("DELETE FROM tallies WHERE broadcast = ? AND broadcast <> x''", id)?;
        self.execute(DELETE, id).map(drop)
    }
}

impl Bind for Broadcast {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.id, self.app, &self.topic, &self.category, self.state))?;
        parameters.add((self.wants_history, self.rate, self.key, self.digest, self.resolution))?;
        parameters.add((self.created_at, self.occurred_at, self.send_at, self.expires_at))?;
        parameters.add((self.deduplicate_until, self.due_at, self.cursor, self.recipients))
    }
}

impl Decode for Broadcast {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: columns.read()?,
            app: columns.read()?,
            topic: columns.read()?,
            category: columns.read()?,
            state: columns.read()?,
            wants_history: columns.read()?,
            rate: columns.read::<Option<u32>>()?.and_then(NonZeroU32::new),
            key: columns.read()?,
            digest: columns.read()?,
            resolution: columns.read()?,
            created_at: columns.read()?,
            occurred_at: columns.read()?,
            send_at: columns.read()?,
            expires_at: columns.read()?,
            deduplicate_until: columns.read()?,
            due_at: columns.read()?,
            cursor: columns.read()?,
            recipients: columns.read()?,
        })
    }
}
