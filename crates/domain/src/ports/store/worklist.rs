use std::ops::RangeInclusive;

use async_trait::async_trait;

use super::StoreResult;
use crate::Timestamp;
use crate::ports::queue::QueueEntry;
use crate::records::{AppKey, Delivery, DeliveryRef, Lane, Route, RouteKey};

/// The open deliveries, seen as work to do. What waits in one lane costs the others nothing.
#[async_trait]
pub trait WorklistRows {
    /// Each of the app's routes, by key, with the head of each of its lanes that is not empty, in
    /// the order of [`Lane::ALL`].
    async fn lane_heads(&mut self, app: AppKey) -> StoreResult<Vec<(Route, Vec<LaneHead>)>>;

    /// Locks up to `limit` of a lane's deliveries whose `due_at` is in `due`, by rising `due_at`
    /// and reference. It passes over those that another transaction holds. Starting at the lane's
    /// head spares a store a second walk over the traces of what has left the lane.
    async fn lock_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        due: RangeInclusive<Timestamp>,
        limit: usize,
    ) -> StoreResult<Vec<Delivery>>;

    /// Like `lock_due`, for those of these deliveries that are due at `now`.
    async fn lock_due_among(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        among: &[DeliveryRef],
    ) -> StoreResult<Vec<Delivery>>;

    /// How many of a lane's deliveries are due at `now`. It stops counting at `limit`.
    async fn count_due(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize>;

    /// Up to `limit` of a lane's deliveries that are due at `now`, by rising `due_at` and
    /// reference, from just after `after`.
    async fn due_entries(
        &mut self,
        route: RouteKey,
        lane: Lane,
        now: Timestamp,
        after: Option<QueueEntry>,
        limit: usize,
    ) -> StoreResult<Vec<QueueEntry>>;

    /// Up to `limit` candidates for a sweep, by rising reference, from just after `after`: those
    /// `sending` and due at `now`, and those `pending` or `retrying` that have expired at `now`,
    /// have fewer than `discards`, or belong to a cancelled broadcast.
    async fn overdue(
        &mut self,
        app: AppKey,
        now: Timestamp,
        discards: u32,
        after: Option<DeliveryRef>,
        limit: usize,
    ) -> StoreResult<Vec<DeliveryRef>>;
}

/// The earliest `due_at` in one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LaneHead {
    /// The lane.
    pub lane: Lane,
    /// The time.
    pub due_at: Timestamp,
}
