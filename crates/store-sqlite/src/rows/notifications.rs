use std::cmp::Reverse;

use async_trait::async_trait;
use pushwell_domain::delivery::Stop;
use pushwell_domain::ports::store::{Expiring, Listing, NotificationRows, Shelf, StoreResult};
use pushwell_domain::records::{
    AppKey, Fingerprint, Inbox, Notification, Position, RecipientKey, Resolution, decode_skips,
    encode_skips,
};
use pushwell_domain::{NotificationId, Timestamp};

use crate::sql::{After, Before, Bind, Columns, Decode, Parameters};
use crate::transaction::SqliteTransaction;

macro_rules! columns {
    () => {
        "id, app, recipient, broadcast, only_device, category, phase, inbox, wants_history,
         has_content, key, digest, resolution, created_at, occurred_at, send_at, release_at,
         expires_at, deduplicate_until, read_at, resolved_at, stop, stopped_at, withdrawn, skipped"
    };
}

macro_rules! select {
    ($rest:literal) => {
        concat!("SELECT ", columns!(), " FROM notifications ", $rest)
    };
}

const INSERT: &str = concat!(
    "INSERT INTO notifications (",
    columns!(),
    ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
);

const SAVE: &str = "
    UPDATE notifications
    SET recipient = ?, only_device = ?, category = ?, phase = ?, inbox = ?, has_content = ?,
        resolution = ?, read_at = ?, resolved_at = ?, stop = ?, stopped_at = ?, withdrawn = ?,
        skipped = ?
    WHERE id = ?";

// Setting a column rewrites its index even if the value is the same, and this one is scattered.
const FREE_KEY: &str = "UPDATE notifications SET key = NULL WHERE id = ?1 AND key IS NOT ?2";
const TAKE_KEY: &str = "UPDATE notifications SET key = ?2 WHERE id = ?1 AND key IS NOT ?2";

const PAGE: &str = select!(
    "INDEXED BY notifications_by_recipient
     WHERE recipient = ?1 AND inbox = ?2 AND (release_at, id) < (?3, ?4)
       AND (?5 IS NULL OR category = ?5)
     ORDER BY release_at DESC, id DESC LIMIT ?6"
);

const UNRESOLVED: &str = select!(
    "INDEXED BY notifications_by_resolution
     WHERE resolution = ? AND (recipient, id) > (?, ?) AND recipient <= ?
       AND (resolved_at IS NULL AND occurred_at <= ? OR NOT withdrawn AND occurred_at <= ?)
     ORDER BY recipient, id LIMIT ?"
);

macro_rules! expiring {
    ($index:literal, $condition:literal, $time:literal) => {
        concat!(
            concat!("SELECT ", $time, ", id, recipient FROM notifications INDEXED BY ", $index),
            concat!(" WHERE app = ? AND ", $condition),
            concat!(" AND ", $time, " <= ? AND (", $time, ", id) > (?, ?)"),
            concat!(" ORDER BY ", $time, ", id LIMIT ?"),
        )
    };
}

#[async_trait]
impl NotificationRows for SqliteTransaction<'_> {
    async fn insert_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()> {
        self.execute_each(INSERT, notifications).map(drop)
    }

    async fn save_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()> {
        let keys = notifications.iter().map(|row| (row.id, row.key));
        self.execute_each(FREE_KEY, keys.clone())?;
        self.execute_each(TAKE_KEY, keys.filter(|(_, key)| key.is_some()))?;
        let changes = notifications.iter().map(|row| {
            (
                (row.recipient, row.only_device, &row.category, row.phase, row.inbox),
                (row.has_content, row.resolution, row.read_at, row.resolved_at, row.stopped),
                (row.withdrawn, encode_skips(&row.skipped), row.id),
            )
        });
        self.execute_each(SAVE, changes).map(drop)
    }

    async fn delete_notifications(&mut self, ids: &[NotificationId]) -> StoreResult<()> {
        self.execute_each("DELETE FROM notifications WHERE id = ?", ids).map(drop)
    }

    async fn notifications(&mut self, ids: &[NotificationId]) -> StoreResult<Vec<Notification>> {
        self.select_each(select!("WHERE id = ?"), ids)
    }

    async fn notifications_by_key(
        &mut self,
        keys: &[Fingerprint],
    ) -> StoreResult<Vec<Notification>> {
        self.select_each(select!("WHERE key = ?"), keys)
    }

    async fn notifications_of(&mut self, listing: &Listing) -> StoreResult<Vec<Notification>> {
        let Listing { recipient, shelf, category, before, limit } = listing;
        let ranges: &[Inbox] = match shelf {
            Shelf::All => Inbox::ALL,
            Shelf::History => &[Inbox::Unread, Inbox::Read],
            Shelf::Unread => &[Inbox::Unread],
        };
        let mut page: Vec<Notification> = Vec::new();
        for inbox in ranges {
            let values = (recipient, inbox, Before(*before), category, limit);
            self.scan(PAGE, values, |row| page.push(row))?;
        }
        page.sort_by_key(|row| Reverse(row.position()));
        page.truncate(*limit);
        Ok(page)
    }

    async fn unread_counts(
        &mut self,
        recipients: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, u64)>> {
        let sql = "SELECT ?1, count(*) FROM notifications INDEXED BY notifications_by_recipient
                   WHERE recipient = ?1 AND inbox = 1";
        self.select_each(sql, recipients)
    }

    async fn scheduled(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Position>> {
        let sql = "SELECT release_at, id FROM notifications INDEXED BY notifications_scheduled
                   WHERE app = ? AND phase = 1 ORDER BY release_at, id LIMIT ?";
        self.select(sql, (app, limit))
    }

    async fn unresolved(
        &mut self,
        mark: &Resolution,
        after: Option<(RecipientKey, NotificationId)>,
        limit: usize,
    ) -> StoreResult<Vec<Notification>> {
        let first = (mark.recipient.unwrap_or(RecipientKey(0)), None);
        let last = mark.recipient.unwrap_or(RecipientKey(i64::MAX));
        let (recipient, id) = after.map_or(first, |(key, id)| first.max((key, Some(id))));
        let times = (mark.occurred_at, mark.withdraw_until);
        self.select(UNRESOLVED, (mark.key, (recipient, After(id)), last, times, limit))
    }

    async fn expiring(
        &mut self,
        app: AppKey,
        what: Expiring,
        until: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> StoreResult<Vec<(Position, Option<RecipientKey>)>> {
        let sql = match what {
            Expiring::Deliveries => expiring!("notifications_released", "phase = 2", "release_at"),
            Expiring::History => expiring!("notifications_in_history", "inbox <> 0", "release_at"),
            Expiring::Tombstones => {
                expiring!("notifications_trimmed", "phase = 3", "deduplicate_until")
            }
        };
        self.select(sql, (app, until, After(after), limit))
    }
}

impl Bind for Notification {
    fn bind(&self, parameters: &mut Parameters<'_, '_>) -> rusqlite::Result<()> {
        parameters.add((self.id, self.app, self.recipient, self.broadcast, self.only_device))?;
        parameters.add((&self.category, self.phase, self.inbox, self.wants_history))?;
        parameters.add((self.has_content, self.key, self.digest, self.resolution))?;
        parameters.add((self.created_at, self.occurred_at, self.send_at, self.release_at))?;
        parameters.add((
            self.expires_at,
            self.deduplicate_until,
            self.read_at,
            self.resolved_at,
        ))?;
        parameters.add((self.stopped, self.withdrawn, encode_skips(&self.skipped)))
    }
}

impl Decode for Notification {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: columns.read()?,
            app: columns.read()?,
            recipient: columns.read()?,
            broadcast: columns.read()?,
            only_device: columns.read()?,
            category: columns.read()?,
            phase: columns.read()?,
            inbox: columns.read()?,
            wants_history: columns.read()?,
            has_content: columns.read()?,
            key: columns.read()?,
            digest: columns.read()?,
            resolution: columns.read()?,
            created_at: columns.read()?,
            occurred_at: columns.read()?,
            send_at: columns.read()?,
            release_at: columns.read()?,
            expires_at: columns.read()?,
            deduplicate_until: columns.read()?,
            read_at: columns.read()?,
            resolved_at: columns.read()?,
            stopped: {
                // A damaged reason must not undo a stop.
                let stop = columns.variant(Stop::from_number)?.unwrap_or(Stop::Cancelled);
                columns.read::<Option<_>>()?.map(|at| (stop, at))
            },
            withdrawn: columns.read()?,
            skipped: decode_skips(columns.text()?),
        })
    }
}
