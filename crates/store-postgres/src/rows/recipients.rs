use async_trait::async_trait;
use pushwell_domain::RecipientId;
use pushwell_domain::ports::store::{RecipientRows, StoreError, StoreResult, distinct};
use pushwell_domain::records::{AppKey, Recipient, RecipientKey};

use crate::statement::sql;
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FromColumns};

/// How often a recipient may be deleted under us before the transaction gives way.
const ROUNDS: usize = 5;

impl FromColumns for Recipient {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self { key: row.read()?, id: row.read()? })
    }
}

#[async_trait]
impl RecipientRows for PostgresTransaction<'_> {
    async fn find_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>> {
        let find = sql("SELECT key, id FROM @recipients WHERE app = $1 AND id = ANY($2)");
        self.all(find.bind(app).batch(ids)).await
    }

    async fn recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>> {
        self.all(sql("SELECT key, id FROM @recipients WHERE key = ANY($1)").batch(keys)).await
    }

    async fn lock_named_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>> {
        // It locks all or none. Waiting for another's insert with some locked could deadlock.
        let lock = "WITH found AS (SELECT key FROM @recipients WHERE app = $1 AND id = ANY($2))
            SELECT key, id FROM @recipients
            WHERE key = ANY(ARRAY(SELECT key FROM found))
                AND (SELECT count(*) FROM found) = cardinality($2)
            ORDER BY key FOR NO KEY UPDATE";
        let insert = "INSERT INTO @recipients (app, id) SELECT $1, unnest($2)
            ON CONFLICT (id, app) DO NOTHING RETURNING key, id";

        let ids = distinct(ids);
        for _ in 0..ROUNDS {
            // Rows that we have inserted are as good as locked: nobody else sees them.
            for template in [lock, insert] {
                let held = self.all(sql(template).bind(app).batch(&ids)).await?;
                if held.len() == ids.len() {
                    return Ok(held);
                }
            }
        }
        Err(StoreError::Conflict)
    }

    async fn lock_recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>> {
        let lock =
            "SELECT key, id FROM @recipients WHERE key = ANY($1) ORDER BY key FOR NO KEY UPDATE";
        self.all(sql(lock).batch(keys)).await
    }

    async fn preferences(
        &mut self,
        keys: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, String)>> {
        let read = sql("SELECT recipient, json FROM @preferences WHERE recipient = ANY($1)");
        self.all(read.batch(keys)).await
    }

    async fn save_preferences(&mut self, key: RecipientKey, json: Option<&str>) -> StoreResult<()> {
        let save = "INSERT INTO @preferences (recipient, json) VALUES ($1, $2)
            ON CONFLICT (recipient) DO UPDATE SET json = excluded.json";
        let statement = match json {
            Some(json) => sql(save).bind(key).bind(json),
            None => sql("DELETE FROM @preferences WHERE recipient = $1").bind(key),
        };
        self.execute(statement).await
    }

    async fn delete_recipient(&mut self, key: RecipientKey) -> StoreResult<()> {
        let delete = "WITH devices AS (DELETE FROM @devices WHERE recipient = $1),
                preferences AS (DELETE FROM @preferences WHERE recipient = $1),
                topics AS (DELETE FROM @subscriptions WHERE recipient = $1 AND recipient > 0),
                resolutions AS (DELETE FROM @resolutions WHERE recipient = $1 AND recipient > 0),
                marks AS (DELETE FROM @collapse_marks WHERE recipient = $1),
                webhooks AS (DELETE FROM @webhooks WHERE recipient = $1)
            DELETE FROM @recipients WHERE key = $1";
        self.execute(sql(delete).bind(key)).await
    }
}
