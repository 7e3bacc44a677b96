use std::ops::RangeInclusive;

use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::queue::QueueEntry;
use pushwell_domain::ports::store::{LaneHead, StoreResult, WorklistRows};
use pushwell_domain::records::{AppKey, Delivery, DeliveryRef, Lane, Route, RouteKey};
use uuid::Uuid;

use super::delivery_columns::{bind_references, with_columns};
use crate::statement::sql;
use crate::transaction::PostgresTransaction;

#[async_trait]
impl WorklistRows for PostgresTransaction<'_> {
    async fn lane_heads(&mut self, app: AppKey) -> StoreResult<Vec<(Route, Vec<LaneHead>)>> {
        let read = "SELECT key, provider, environment, health, each_lane, (
                SELECT due_at FROM @open_deliveries WHERE route = routes.key AND lane = each_lane
                ORDER BY due_at LIMIT 1
            )
            FROM @routes, unnest($2) AS each_lane WHERE app = $1 ORDER BY key, each_lane";
        let lanes: Vec<(Route, (Lane, Option<Timestamp>))> =
            self.all(sql(read).bind(app).batch(Lane::ALL)).await?;

        let mut routes: Vec<(Route, Vec<LaneHead>)> = Vec::new();
        for (route, (lane, due_at)) in lanes {
            let head = due_at.map(|due_at| LaneHead { lane, due_at });
            match routes.last_mut() {
                Some((last, heads)) if last.key == route.key => heads.extend(head),
                _ => routes.push((route, Vec::from_iter(head))),
            }
        }
        Ok(routes)
    }

    async fn lock_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        due: RangeInclusive<Timestamp>,
        limit: usize,
    ) -> StoreResult<Vec<Delivery>> {
        let lock = with_columns!(
            "SELECT",
            ", ctid FROM @open_deliveries WHERE route = $1 AND lane = $2 AND due_at BETWEEN $3 AND $4
            ORDER BY due_at, notification, id LIMIT $5 FOR UPDATE SKIP LOCKED"
        );
        let lock = lock.bind(route).bind(lane).bind(*due.start()).bind(*due.end()).bind(limit);
        Ok(in_due_order(self.lock_deliveries(lock).await?))
    }

    async fn lock_due_among(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        among: &[DeliveryRef],
    ) -> StoreResult<Vec<Delivery>> {
        // `lane + 0` rules out the index by due time, which would be read for each of `among`.
        let lock = with_columns!(
            "SELECT locked.* FROM unnest($1, $2) AS wanted (notification, id), LATERAL (SELECT",
            ", ctid FROM @open_deliveries
            WHERE notification = wanted.notification AND id = wanted.id
                AND route = $3 AND lane + 0 = $4 AND due_at <= $5
            FOR UPDATE SKIP LOCKED) AS locked"
        );
        Ok(in_due_order(
            self.lock_deliveries(bind_references(lock, among).bind(route).bind(lane).bind(now))
                .await?,
        ))
    }

    async fn count_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize> {
        let count = "SELECT count(*) FROM (
                SELECT FROM @open_deliveries WHERE route = $1 AND lane = $2 AND due_at <= $3
                LIMIT $4
            ) AS due";
        self.one(sql(count).bind(route).bind(lane).bind(now).bind(limit)).await
    }

    async fn due_entries(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        after: Option<QueueEntry>,
        limit: usize,
    ) -> StoreResult<Vec<QueueEntry>> {
        let read = "SELECT notification, id, due_at FROM @open_deliveries
            WHERE route = $1 AND lane = $2 AND due_at <= $3
                AND (due_at, notification, id) > ($4, $5, $6)
            ORDER BY due_at, notification, id LIMIT $7";
        let due_at = after.map_or(i64::MIN, |entry| entry.due_at.millis());
        let (notification, id) = start(after.map(|entry| entry.delivery));
        let read = sql(read).bind(route).bind(lane).bind(now);
        let due = self.all(read.bind(due_at).bind(notification).bind(id).bind(limit)).await?;
        Ok(due
            .into_iter()
            .map(|(delivery, due_at)| QueueEntry { delivery, route, lane, due_at })
            .collect())
    }

    async fn overdue(
        &mut self,
        app: AppKey,
        now: Timestamp,
        discards: u32,
        after: Option<DeliveryRef>,
        limit: usize,
    ) -> StoreResult<Vec<DeliveryRef>> {
        // States 1 to 3 are pending, sending and retrying. A broadcast's 4 is cancelled.
        let read = "SELECT notification, id FROM @open_deliveries
            WHERE (notification, id) > ($4, $5) AND app = $1 AND (
                state = 2 AND due_at <= $2
                OR state IN (1, 3) AND (
                    expires_at <= $2 OR discards < $3
                    OR broadcast IN (SELECT id FROM @broadcasts WHERE app = $1 AND state = 4)
                )
            )
            ORDER BY notification, id LIMIT $6";
        let (notification, id) = start(after);
        let read = sql(read).bind(app).bind(now).bind(discards);
        self.all(read.bind(notification).bind(id).bind(limit)).await
    }
}

fn start(after: Option<DeliveryRef>) -> (Uuid, Uuid) {
    after.map(|after| (after.notification.into(), after.id.into())).unwrap_or_default()
}

/// A row that changed as it was being locked comes with its new time, in its old place.
fn in_due_order(mut deliveries: Vec<Delivery>) -> Vec<Delivery> {
    deliveries.sort_unstable_by_key(|delivery| (delivery.life.due_at, delivery.reference()));
    deliveries
}
