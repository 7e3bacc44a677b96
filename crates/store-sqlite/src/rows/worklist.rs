use std::ops::RangeInclusive;

use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::queue::QueueEntry;
use pushwell_domain::ports::store::{AppRows, LaneHead, StoreResult, WorklistRows};
use pushwell_domain::records::{AppKey, Delivery, DeliveryRef, Lane, Route, RouteKey};

use super::deliveries::select_deliveries;
use crate::sql::{After, Columns, Decode};
use crate::transaction::SqliteTransaction;

const HEAD: &str = "
    SELECT lane, due_at FROM open_deliveries INDEXED BY open_deliveries_due
    WHERE route = ? AND lane = ? ORDER BY due_at LIMIT 1";

const DUE: &str = select_deliveries!(
    "open_deliveries INDEXED BY open_deliveries_due
     WHERE route = ? AND lane = ? AND due_at BETWEEN ? AND ?
     ORDER BY due_at, notification, id LIMIT ?"
);

const DUE_AMONG: &str = select_deliveries!(
    "open_deliveries WHERE notification = ? AND id = ? AND route = ? AND lane = ? AND due_at <= ?"
);

const COUNT_DUE: &str = "
    SELECT count(*) FROM (
        SELECT 1 FROM open_deliveries INDEXED BY open_deliveries_due
        WHERE route = ? AND lane = ? AND due_at <= ? LIMIT ?)";

const DUE_ENTRIES: &str = "
    SELECT due_at, notification, id FROM open_deliveries INDEXED BY open_deliveries_due
    WHERE route = ? AND lane = ? AND due_at <= ? AND (due_at, notification, id) > (?, ?, ?)
    ORDER BY due_at, notification, id LIMIT ?";

/// It walks the backlog: an index for it would be paid for by every claim.
const OVERDUE: &str = "
    SELECT notification, id FROM open_deliveries
    WHERE (notification, id) > (?1, ?2) AND app = ?3 AND CASE state
        WHEN 2 THEN due_at <= ?4
        WHEN 4 THEN FALSE
        ELSE expires_at <= ?4 OR discards < ?5 OR broadcast IS NOT NULL AND EXISTS (
            SELECT 1 FROM broadcasts WHERE broadcasts.id = broadcast AND broadcasts.state = 4)
    END
    ORDER BY notification, id LIMIT ?6";

#[async_trait]
impl WorklistRows for SqliteTransaction<'_> {
    async fn lane_heads(&mut self, app: AppKey) -> StoreResult<Vec<(Route, Vec<LaneHead>)>> {
        let routes = self.routes(app).await?.into_iter().map(|route| {
            let heads = self.select_each(HEAD, Lane::ALL.iter().map(|lane| (route.key, lane)))?;
            Ok((route, heads))
        });
        routes.collect()
    }

    async fn lock_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        due: RangeInclusive<Timestamp>,
        limit: usize,
    ) -> StoreResult<Vec<Delivery>> {
        self.select(DUE, (route, lane, due.into_inner(), limit))
    }

    async fn lock_due_among(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        among: &[DeliveryRef],
    ) -> StoreResult<Vec<Delivery>> {
        let keys = among.iter().map(|delivery| (delivery, route, lane, now));
        let mut due: Vec<Delivery> = self.select_each(DUE_AMONG, keys)?;
        due.sort_unstable_by_key(|delivery| (delivery.life.due_at, delivery.reference()));
        Ok(due)
    }

    async fn count_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize> {
        self.get(COUNT_DUE, (route, lane, now, limit))
    }

    async fn due_entries(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        after: Option<QueueEntry>,
        limit: usize,
    ) -> StoreResult<Vec<QueueEntry>> {
        let after = After(after.map(|entry| (entry.due_at, entry.delivery)));
        let mut entries = Vec::new();
        self.scan(DUE_ENTRIES, (route, lane, now, after, limit), |(due_at, delivery)| {
            entries.push(QueueEntry { delivery, route, lane, due_at });
        })?;
        Ok(entries)
    }

    async fn overdue(
        &mut self,
        app: AppKey,
        now: Timestamp,
        discards: u32,
        after: Option<DeliveryRef>,
        limit: usize,
    ) -> StoreResult<Vec<DeliveryRef>> {
        if !self.has_backlog(app)? {
            return Ok(Vec::new());
        }
        self.select(OVERDUE, (After(after), app, now, discards, limit))
    }
}

impl SqliteTransaction<'_> {
    /// Whether the app has any open delivery. It spares an idle app a walk over the others' backlog.
    pub(super) fn has_backlog(&mut self, app: AppKey) -> StoreResult<bool> {
        let sql = "SELECT EXISTS (
                       SELECT 1 FROM routes CROSS JOIN open_deliveries INDEXED BY open_deliveries_due
                       ON route = key WHERE routes.app = ?)";
        self.get(sql, app)
    }
}

impl Decode for LaneHead {
    fn decode(columns: &mut Columns<'_>) -> rusqlite::Result<Self> {
        Ok(Self { lane: columns.read()?, due_at: columns.read()? })
    }
}
