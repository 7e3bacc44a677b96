use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::store::{StoreResult, WebhookRows};
use pushwell_domain::records::{AppKey, Webhook};
use uuid::Uuid;

use crate::sql::{Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

#[async_trait]
impl WebhookRows for SqliteTransaction<'_> {
    async fn insert_webhooks(&mut self, webhooks: &[Webhook]) -> StoreResult<()> {
        let sql = "INSERT INTO webhooks (id, app, recipient, body, attempts, created_at, due_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.execute_each(sql, webhooks).map(drop)
    }

    async fn lock_due_webhooks(
        &mut self,
        app: AppKey,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<Vec<Webhook>> {
        let sql = "SELECT id, app, recipient, body, attempts, created_at, due_at
                   FROM webhooks INDEXED BY webhooks_due
                   WHERE app = ? AND due_at <= ? ORDER BY due_at, id LIMIT ?";
        self.select(sql, (app, now, limit))
    }

    async fn save_webhooks(&mut self, webhooks: &[Webhook]) -> StoreResult<()> {
        let changes = webhooks.iter().map(|row| (row.attempts, row.due_at, row.id));
        self.execute_each("UPDATE webhooks SET attempts = ?, due_at = ? WHERE id = ?", changes)
            .map(drop)
    }

    async fn delete_webhooks(&mut self, ids: &[Uuid]) -> StoreResult<()> {
        self.execute_each("DELETE FROM webhooks WHERE id = ?", ids).map(drop)
    }

    async fn delete_old_webhooks(
        &mut self,
        app: AppKey,
        until: Timestamp,
        limit: usize,
    ) -> StoreResult<usize> {
        let sql = "DELETE FROM webhooks WHERE rowid IN (
                       SELECT rowid FROM webhooks INDEXED BY webhooks_by_age
                       WHERE app = ? AND created_at <= ? LIMIT ?)";
        self.execute(sql, (app, until, limit))
    }
}

impl Bind for Webhook {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.id, self.app, self.recipient, &self.body))?;
        parameters.add((self.attempts, self.created_at, self.due_at))
    }
}

impl Decode for Webhook {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: columns.read()?,
            app: columns.read()?,
            recipient: columns.read()?,
            body: columns.read()?,
            attempts: columns.read()?,
            created_at: columns.read()?,
            due_at: columns.read()?,
        })
    }
}
