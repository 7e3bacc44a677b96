use async_trait::async_trait;
use pushwell_domain::ports::store::{
    Expiring, Listing, NotificationRows, Shelf, StoreResult, distinct,
};
use pushwell_domain::records::{
    AppKey, Fingerprint, Inbox, Notification, Position, RecipientKey, Resolution, decode_skips,
    encode_skips,
};
use pushwell_domain::{NotificationId, Timestamp};
use uuid::Uuid;

use crate::statement::{Statement, sql, unnest};
use crate::transaction::PostgresTransaction;
use crate::values::{Columns, FromColumns};

/// A statement with a notification's columns between its two parts. Those that change come first.
macro_rules! with_columns {
    ($before:literal, $after:expr) => {
        sql(concat!(
            $before,
            " id, recipient, only_device, category, phase, inbox, has_content, key, resolution,
            read_at, resolved_at, stop, stopped_at, withdrawn, skipped, app, broadcast,
            wants_history, digest, created_at, occurred_at, send_at, release_at, expires_at,
            deduplicate_until ",
            $after
        ))
    };
}

impl FromColumns for Notification {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.read()?,
            recipient: row.read()?,
            only_device: row.read()?,
            category: row.read()?,
            phase: row.read()?,
            inbox: row.read()?,
            has_content: row.read()?,
            key: row.read()?,
            resolution: row.read()?,
            read_at: row.read()?,
            resolved_at: row.read()?,
            stopped: Option::zip(row.read()?, row.read()?),
            withdrawn: row.read()?,
            skipped: decode_skips(row.text()?),
            app: row.read()?,
            broadcast: row.read()?,
            wants_history: row.read()?,
            digest: row.read()?,
            created_at: row.read()?,
            occurred_at: row.read()?,
            send_at: row.read()?,
            release_at: row.read()?,
            expires_at: row.read()?,
            deduplicate_until: row.read()?,
        })
    }
}

impl FromColumns for Position {
    fn from_columns(row: &mut Columns<'_>) -> sqlx::Result<Self> {
        Ok(Self { at: row.read()?, id: row.read()? })
    }
}

/// Binds the id and the columns that can change, as `$1` to `$15`.
fn bind_changing(statement: Statement, rows: &[&Notification]) -> Statement {
    let each = || rows.iter();
    statement
        .batch(each().map(|row| row.id))
        .batch(each().map(|row| row.recipient))
        .batch(each().map(|row| row.only_device))
        .batch(each().map(|row| &row.category))
        .batch(each().map(|row| row.phase))
        .batch(each().map(|row| row.inbox))
        .batch(each().map(|row| row.has_content))
        .batch(each().map(|row| row.key))
        .batch(each().map(|row| row.resolution))
        .batch(each().map(|row| row.read_at))
        .batch(each().map(|row| row.resolved_at))
        .batch(each().map(|row| row.stopped.map(|(stop, _)| stop)))
        .batch(each().map(|row| row.stopped.map(|(_, at)| at)))
        .batch(each().map(|row| row.withdrawn))
        .batch(each().map(|row| encode_skips(&row.skipped)))
}

/// A page of the partial index that has the rows `$which`, by `$time`.
macro_rules! expiring {
    ($time:literal, $which:literal) => {
        sql(concat!(
            "SELECT ",
            $time,
            ", id, recipient FROM @notifications WHERE ",
            $which,
            " AND app = $1 AND ",
            $time,
            " <= $2 AND (",
            $time,
            ", id) > ($3, $4)
            ORDER BY ",
            $time,
            ", id LIMIT $5"
        ))
    };
}

#[async_trait]
impl NotificationRows for PostgresTransaction<'_> {
    async fn insert_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()> {
        let rows: Vec<_> = notifications.iter().collect();
        let each = || rows.iter();
        let insert = with_columns!(
            "INSERT INTO @notifications (",
            concat!(
                ") ",
                unnest!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25)
            )
        );
        let insert = bind_changing(insert, &rows)
            .batch(each().map(|row| row.app))
            .batch(each().map(|row| row.broadcast))
            .batch(each().map(|row| row.wants_history))
            .batch(each().map(|row| row.digest))
            .batch(each().map(|row| row.created_at))
            .batch(each().map(|row| row.occurred_at))
            .batch(each().map(|row| row.send_at))
            .batch(each().map(|row| row.release_at))
            .batch(each().map(|row| row.expires_at))
            .batch(each().map(|row| row.deduplicate_until));
        self.execute(insert).await
    }

    async fn save_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()> {
        let save = "UPDATE @notifications AS saved SET
                recipient = new.recipient, only_device = new.only_device, category = new.category,
                phase = new.phase, inbox = new.inbox, has_content = new.has_content, key = new.key,
                resolution = new.resolution, read_at = new.read_at, resolved_at = new.resolved_at,
                stop = new.stop, stopped_at = new.stopped_at, withdrawn = new.withdrawn,
                skipped = new.skipped
            FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
                AS new (id, recipient, only_device, category, phase, inbox, has_content, key,
                    resolution, read_at, resolved_at, stop, stopped_at, withdrawn, skipped)
            WHERE saved.id = ANY(ARRAY[new.id])";
        // Those that give up a key go first, in case another of the batch takes it.
        let mut rows: Vec<_> = notifications.iter().collect();
        rows.sort_unstable_by_key(|row| (row.key.is_some(), row.id));
        self.execute(bind_changing(sql(save), &rows)).await
    }

    async fn delete_notifications(&mut self, ids: &[NotificationId]) -> StoreResult<()> {
        self.execute(sql("DELETE FROM @notifications WHERE id = ANY($1)").batch(ids)).await
    }

    async fn notifications(&mut self, ids: &[NotificationId]) -> StoreResult<Vec<Notification>> {
        self.all(with_columns!("SELECT", "FROM @notifications WHERE id = ANY($1)").batch(ids)).await
    }

    async fn notifications_by_key(
        &mut self,
        keys: &[Fingerprint],
    ) -> StoreResult<Vec<Notification>> {
        let read =
            with_columns!("SELECT", "FROM @notifications WHERE key = ANY($1) AND key IS NOT NULL");
        self.all(read.batch(keys)).await
    }

    async fn notifications_of(&mut self, listing: &Listing) -> StoreResult<Vec<Notification>> {
        let Listing { recipient, shelf, category, before, limit } = listing;
        let standings: &[Inbox] = match shelf {
            Shelf::All => Inbox::ALL,
            Shelf::History => &[Inbox::Unread, Inbox::Read],
            Shelf::Unread => &[Inbox::Unread],
        };
        // Each standing is one range of the index. A page of each is enough to merge.
        let read = with_columns!(
            "SELECT",
            "FROM unnest($1) AS standing, LATERAL (
                SELECT * FROM @notifications
                WHERE recipient = $2 AND inbox = standing AND (release_at, id) < ($3, $4)
                    AND ($5 IS NULL OR category = $5)
                ORDER BY release_at DESC, id DESC LIMIT $6
            ) AS page
            ORDER BY release_at DESC, id DESC LIMIT $6"
        );
        let (at, id) = before.map_or((i64::MAX, Uuid::max()), stored);
        self.all(read.batch(standings).bind(recipient).bind(at).bind(id).bind(category).bind(limit))
            .await
    }

    async fn unread_counts(
        &mut self,
        recipients: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, u64)>> {
        let count = "SELECT wanted,
                (SELECT count(*) FROM @notifications WHERE recipient = wanted AND inbox = $2)
            FROM unnest($1) AS wanted";
        self.all(sql(count).batch(distinct(recipients)).bind(Inbox::Unread)).await
    }

    async fn scheduled(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Position>> {
        let read = "SELECT release_at, id FROM @notifications WHERE phase = 1 AND app = $1
            ORDER BY release_at, id LIMIT $2";
        self.all(sql(read).bind(app).bind(limit)).await
    }

    async fn unresolved(
        &mut self,
        mark: &Resolution,
        after: Option<(RecipientKey, NotificationId)>,
        limit: usize,
    ) -> StoreResult<Vec<Notification>> {
        let read = with_columns!(
            "SELECT",
            "FROM @notifications
            WHERE resolution = $1 AND (recipient, id) > ($2, $3) AND recipient <= $4
                AND (resolved_at IS NULL AND occurred_at <= $5
                    OR NOT withdrawn AND occurred_at <= $6)
            ORDER BY recipient, id LIMIT $7"
        );
        let (first, last) = mark.recipient.map_or((1, i64::MAX), |only| (only.0, only.0));
        let after = after.map(|(recipient, id)| (recipient.0, Uuid::from(id)));
        let (recipient, id) = after.unwrap_or_default().max((first, Uuid::nil()));
        let read = read.bind(mark.key).bind(recipient).bind(id).bind(last);
        self.all(read.bind(mark.occurred_at).bind(mark.withdraw_until).bind(limit)).await
    }

    async fn expiring(
        &mut self,
        app: AppKey,
        what: Expiring,
        until: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> StoreResult<Vec<(Position, Option<RecipientKey>)>> {
        let read = match what {
            Expiring::Deliveries => expiring!("release_at", "phase = 2"),
            Expiring::History => expiring!("release_at", "inbox <> 0"),
            Expiring::Tombstones => expiring!("deduplicate_until", "phase = 3"),
        };
        let (at, id) = after.map_or((i64::MIN, Uuid::nil()), stored);
        self.all(read.bind(app).bind(until).bind(at).bind(id).bind(limit)).await
    }
}

fn stored(position: Position) -> (i64, Uuid) {
    (position.at.millis(), position.id.into())
}
