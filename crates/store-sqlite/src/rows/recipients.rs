use async_trait::async_trait;
use pushwell_domain::RecipientId;
use pushwell_domain::ports::store::{RecipientRows, StoreResult, distinct};
use pushwell_domain::records::{AppKey, Recipient, RecipientKey};

use crate::sql::{Columns, Decode};
use crate::transaction::SqliteTransaction;

#[async_trait]
impl RecipientRows for SqliteTransaction<'_> {
    async fn find_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>> {
        let sql = "SELECT key, id FROM recipients WHERE app = ? AND id = ?";
        self.select_each(sql, ids.iter().map(|id| (app, id)))
    }

    async fn recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>> {
        self.select_each("SELECT key, id FROM recipients WHERE key = ?", keys)
    }

    async fn lock_named_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>> {
        // Both lists are in the order of their ids.
        let mut found = self.find_recipients(app, ids).await?.into_iter().peekable();
        let recipients = distinct(ids).into_iter().map(|id| {
            if let Some(recipient) = found.next_if(|recipient| recipient.id == *id) {
                return Ok(recipient);
            }
            let key = self.insert("INSERT INTO recipients (app, id) VALUES (?, ?)", (app, id))?;
            Ok(Recipient { key: RecipientKey(key), id: id.clone() })
        });
        recipients.collect()
    }

    async fn lock_recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>> {
        self.recipients(keys).await
    }

    async fn preferences(
        &mut self,
        keys: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, String)>> {
        if keys.is_empty() || !self.get::<bool>("SELECT EXISTS (SELECT 1 FROM preferences)", ())? {
            return Ok(Vec::new());
        }
        self.select_each("SELECT recipient, json FROM preferences WHERE recipient = ?", keys)
    }

    async fn save_preferences(&mut self, key: RecipientKey, json: Option<&str>) -> StoreResult<()> {
        match json {
            Some(json) => self.execute("REPLACE INTO preferences VALUES (?, ?)", (key, json)),
            None => self.execute("DELETE FROM preferences WHERE recipient = ?", key),
        }
        .map(drop)
    }

    async fn delete_recipient(&mut self, key: RecipientKey) -> StoreResult<()> {
        [
            "DELETE FROM devices WHERE recipient = ?",
            "DELETE FROM preferences WHERE recipient = ?",
            "DELETE FROM subscriptions WHERE recipient = ?",
            "DELETE FROM resolutions WHERE recipient = ?",
            "DELETE FROM collapse_marks WHERE recipient = ?",
            "DELETE FROM webhooks WHERE recipient = ?",
            "DELETE FROM recipients WHERE key = ?",
        ]
        .into_iter()
        .try_for_each(|sql| self.execute(sql, key).map(drop))
    }
}

impl Decode for Recipient {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self { key: columns.read()?, id: columns.read()? })
    }
}
