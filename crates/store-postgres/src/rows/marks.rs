use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::store::{MarkRows, StoreResult, distinct};
use pushwell_domain::records::{AppKey, CollapseMark, Fingerprint, RecipientKey, Resolution};

use crate::statement::sql;
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FromColumns};

/// Stored in place of a recipient, since a primary key takes no null.
const WHOLE_APP: RecipientKey = RecipientKey(0);

impl FromColumns for Resolution {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            app: row.read()?,
            key: row.read()?,
            recipient: Some(row.read()?).filter(|recipient| *recipient != WHOLE_APP),
            occurred_at: row.read()?,
            withdraw_until: row.read()?,
            keep_until: row.read()?,
            swept: row.read()?,
        })
    }
}

impl FromColumns for CollapseMark {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            app: row.read()?,
            recipient: row.read()?,
            key: row.read()?,
            occurred_at: row.read()?,
            notification: row.read()?,
            keep_until: row.read()?,
        })
    }
}

#[async_trait]
impl MarkRows for PostgresTransaction<'_> {
    async fn resolutions(
        &mut self,
        keys: &[(Fingerprint, Option<RecipientKey>)],
    ) -> StoreResult<Vec<Resolution>> {
        let read = "SELECT found.* FROM unnest($1, $2) AS wanted (key, recipient), LATERAL (
                SELECT app, key, recipient, occurred_at, withdraw_until, keep_until, swept
                FROM @resolutions WHERE key = wanted.key AND recipient = wanted.recipient OFFSET 0
            ) AS found";
        let wanted = distinct(keys.iter().flat_map(|&(key, recipient)| {
            [(key, WHOLE_APP), (key, recipient.unwrap_or(WHOLE_APP))]
        }));
        let read = sql(read)
            .batch(wanted.iter().map(|(key, _)| key))
            .batch(wanted.iter().map(|(_, recipient)| recipient));
        self.all(read).await
    }

    async fn save_resolution(&mut self, resolution: &Resolution) -> StoreResult<()> {
        let Resolution { app, key, recipient, occurred_at, withdraw_until, keep_until, swept } =
            resolution;
        let save = "INSERT INTO @resolutions
                (app, key, recipient, occurred_at, withdraw_until, keep_until, swept)
            VALUES ($1, $2, $3, $4, $5, $6, $7)
            ON CONFLICT (key, recipient) DO UPDATE
            SET app = $1, occurred_at = $4, withdraw_until = $5, keep_until = $6, swept = $7";
        let save = sql(save).bind(app).bind(key).bind(recipient.unwrap_or(WHOLE_APP));
        self.execute(save.bind(occurred_at).bind(withdraw_until).bind(keep_until).bind(swept)).await
    }

    async fn unswept_resolutions(
        &mut self,
        app: AppKey,
        limit: usize,
    ) -> StoreResult<Vec<Resolution>> {
        let read = "SELECT app, key, recipient, occurred_at, withdraw_until, keep_until, swept
            FROM @resolutions WHERE app = $1 AND NOT swept ORDER BY keep_until LIMIT $2";
        self.all(sql(read).bind(app).bind(limit)).await
    }

    async fn finish_sweep(&mut self, resolution: &Resolution) -> StoreResult<()> {
        let finish = "UPDATE @resolutions SET swept = true
            WHERE key = $1 AND recipient = $2
                AND occurred_at = $3 AND withdraw_until IS NOT DISTINCT FROM $4";
        let finish =
            sql(finish).bind(resolution.key).bind(resolution.recipient.unwrap_or(WHOLE_APP));
        self.execute(finish.bind(resolution.occurred_at).bind(resolution.withdraw_until)).await
    }

    async fn collapse_marks(
        &mut self,
        keys: &[(RecipientKey, Fingerprint)],
    ) -> StoreResult<Vec<CollapseMark>> {
        let read = "SELECT found.* FROM unnest($1, $2) AS wanted (recipient, key), LATERAL (
                SELECT app, recipient, key, occurred_at, notification, keep_until
                FROM @collapse_marks WHERE recipient = wanted.recipient AND key = wanted.key
                OFFSET 0
            ) AS found";
        let wanted = distinct(keys);
        let read = sql(read)
            .batch(wanted.iter().map(|(recipient, _)| recipient))
            .batch(wanted.iter().map(|(_, key)| key));
        self.all(read).await
    }

    async fn save_collapse_marks(&mut self, marks: &[CollapseMark]) -> StoreResult<()> {
        let save = "INSERT INTO @collapse_marks
                (app, recipient, key, occurred_at, notification, keep_until)
            SELECT * FROM unnest($1, $2, $3, $4, $5, $6)
            ON CONFLICT (recipient, key) DO UPDATE SET occurred_at = excluded.occurred_at,
                notification = excluded.notification, keep_until = excluded.keep_until";
        let each = || marks.iter();
        let save = sql(save)
            .batch(each().map(|mark| mark.app))
            .batch(each().map(|mark| mark.recipient))
            .batch(each().map(|mark| mark.key))
            .batch(each().map(|mark| mark.occurred_at))
            .batch(each().map(|mark| mark.notification))
            .batch(each().map(|mark| mark.keep_until));
        self.execute(save).await
    }

    async fn delete_marks(
        &mut self,
        app: AppKey,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize> {
        // A mark that another transaction holds is being renewed.
        let marks = "DELETE FROM @collapse_marks WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM @collapse_marks WHERE app = $1 AND keep_until <= $2
                LIMIT $3 FOR UPDATE SKIP LOCKED
            ))";
        let resolutions = "DELETE FROM @resolutions WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM @resolutions WHERE app = $1 AND swept AND keep_until <= $2
                LIMIT $3 FOR UPDATE SKIP LOCKED
            ))";
        let mut deleted = 0;
        for template in [marks, resolutions] {
            deleted += self.affected(sql(template).bind(app).bind(now).bind(limit)).await?;
        }
        Ok(deleted)
    }
}
