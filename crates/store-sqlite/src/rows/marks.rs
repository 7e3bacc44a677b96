use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::store::{MarkRows, StoreResult};
use pushwell_domain::records::{AppKey, CollapseMark, Fingerprint, RecipientKey, Resolution};

use crate::sql::{Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

/// Stands for no recipient in the primary key of `resolutions`.
const WHOLE_APP: RecipientKey = RecipientKey(0);

macro_rules! select_resolutions {
    ($rest:literal) => {
        concat!(
            "SELECT app, key, nullif(recipient, 0), occurred_at, withdraw_until, keep_until, swept
             FROM resolutions ",
            $rest
        )
    };
}

#[async_trait]
impl MarkRows for SqliteTransaction<'_> {
    async fn resolutions(
        &mut self,
        keys: &[(Fingerprint, Option<RecipientKey>)],
    ) -> StoreResult<Vec<Resolution>> {
        let scopes = keys
            .iter()
            .flat_map(|(key, recipient)| [(WHOLE_APP, key), (recipient.unwrap_or(WHOLE_APP), key)]);
        self.select_each(select_resolutions!("WHERE recipient = ? AND key = ?"), scopes)
    }

    async fn save_resolution(&mut self, resolution: &Resolution) -> StoreResult<()> {
        let sql = "REPLACE INTO resolutions
                       (app, key, recipient, occurred_at, withdraw_until, keep_until, swept)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.execute(sql, resolution).map(drop)
    }

    async fn unswept_resolutions(
        &mut self,
        app: AppKey,
        limit: usize,
    ) -> StoreResult<Vec<Resolution>> {
        let sql = select_resolutions!(
            "INDEXED BY resolutions_by_app WHERE app = ? AND swept = 0 LIMIT ?"
        );
        self.select(sql, (app, limit))
    }

    async fn finish_sweep(&mut self, resolution: &Resolution) -> StoreResult<()> {
        let Resolution { recipient, key, occurred_at, withdraw_until, .. } = resolution;
        let sql = "UPDATE resolutions SET swept = 1
                   WHERE recipient = ? AND key = ? AND occurred_at = ? AND withdraw_until IS ?";
        self.execute(sql, (recipient.unwrap_or(WHOLE_APP), key, occurred_at, withdraw_until))
            .map(drop)
    }

    async fn collapse_marks(
        &mut self,
        keys: &[(RecipientKey, Fingerprint)],
    ) -> StoreResult<Vec<CollapseMark>> {
        let sql = "SELECT app, recipient, key, occurred_at, notification, keep_until
                   FROM collapse_marks WHERE recipient = ? AND key = ?";
        self.select_each(sql, keys)
    }

    async fn save_collapse_marks(&mut self, marks: &[CollapseMark]) -> StoreResult<()> {
        let sql = "REPLACE INTO collapse_marks
                       (app, recipient, key, occurred_at, notification, keep_until)
                   VALUES (?, ?, ?, ?, ?, ?)";
        self.execute_each(sql, marks).map(drop)
    }

    async fn delete_marks(
        &mut self,
        app: AppKey,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize> {
        let marks = "DELETE FROM collapse_marks WHERE (recipient, key) IN (
                         SELECT recipient, key FROM collapse_marks
                         WHERE app = ? AND keep_until <= ? LIMIT ?)";
        let resolutions = "DELETE FROM resolutions WHERE (recipient, key) IN (
                               SELECT recipient, key FROM resolutions
                               WHERE app = ? AND swept = 1 AND keep_until <= ? LIMIT ?)";
        let lapsed = (app, now, limit);
        Ok(self.execute(marks, lapsed)? + self.execute(resolutions, lapsed)?)
    }
}

impl Bind for Resolution {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.app, self.key, self.recipient.unwrap_or(WHOLE_APP)))?;
        parameters.add((self.occurred_at, self.withdraw_until, self.keep_until, self.swept))
    }
}

impl Decode for Resolution {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            app: columns.read()?,
            key: columns.read()?,
            recipient: columns.read()?,
            occurred_at: columns.read()?,
            withdraw_until: columns.read()?,
            keep_until: columns.read()?,
            swept: columns.read()?,
        })
    }
}

impl Bind for CollapseMark {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.app, self.recipient, self.key))?;
        parameters.add((self.occurred_at, self.notification, self.keep_until))
    }
}

impl Decode for CollapseMark {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            app: columns.read()?,
            recipient: columns.read()?,
            key: columns.read()?,
            occurred_at: columns.read()?,
            notification: columns.read()?,
            keep_until: columns.read()?,
        })
    }
}
