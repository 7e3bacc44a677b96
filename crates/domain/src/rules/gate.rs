//! Wide stops. A pause, a resolution or a cancelled broadcast writes one marker, however much it
//! stops. The gate applies those markers wherever a delivery is claimed, settled or read.
//!
//! A new kind of marker must also be known to each store's `overdue`, which finds rows to sweep.

use std::collections::BTreeMap;

use super::Moment;
use crate::delivery::{Event, Stop};
use crate::records::{
    AppState, Broadcast, BroadcastState, Delivery, Fingerprint, Notification, RecipientKey,
    Resolution,
};
use crate::{BroadcastId, PauseMode, Timestamp};

/// The markers that concern some deliveries or notifications.
#[derive(Debug, Clone, Default)]
pub struct Gate {
    app: AppState,
    resolved_until: BTreeMap<(Fingerprint, Option<RecipientKey>), Timestamp>,
    cancelled_at: BTreeMap<BroadcastId, Timestamp>,
}

impl Gate {
    /// The gate that these markers make at `now`.
    pub fn new(
        app: AppState,
        resolutions: &[Resolution],
        broadcasts: &[Broadcast],
        now: Timestamp,
    ) -> Self {
        let in_force = resolutions.iter().filter(|mark| now < mark.keep_until || !mark.swept);
        let cancelled =
            broadcasts.iter().filter(|broadcast| broadcast.state == BroadcastState::Cancelled);
        Self {
            app,
            resolved_until: in_force
                .map(|mark| ((mark.key, mark.recipient), mark.occurred_at))
                .collect(),
            cancelled_at: cancelled.map(|broadcast| (broadcast.id, broadcast.due_at)).collect(),
        }
    }

    /// Why a marker stops this delivery, if one does.
    pub fn stop_for(&self, delivery: &Delivery) -> Option<Stop> {
        let resolved =
            self.is_resolved(delivery.resolution, Some(delivery.recipient), delivery.occurred_at);
        self.stop_for_group(delivery.discards, delivery.broadcast)
            .or(resolved.then_some(Stop::Resolved))
    }

    /// Why a marker stops all deliveries with this count of discards and this broadcast, if one does.
    pub fn stop_for_group(&self, discards: u32, broadcast: Option<BroadcastId>) -> Option<Stop> {
        if discards < self.app.discards {
            Some(Stop::Paused)
        } else {
            broadcast.filter(|id| self.cancelled_at.contains_key(id)).map(|_| Stop::Cancelled)
        }
    }

    /// Stops the delivery if a marker does.
    pub fn apply(&self, delivery: &mut Delivery, moment: &Moment<'_>) {
        if let Some(stop) = self.stop_for(delivery) {
            moment.step(delivery, Event::Stop(stop));
        }
    }

    /// Why and when the notification was stopped, by itself or with its broadcast.
    pub fn stopped(&self, notification: &Notification) -> Option<(Stop, Timestamp)> {
        let with_broadcast = notification.broadcast.and_then(|id| self.cancelled_at.get(&id));
        let stops =
            notification.stopped.into_iter().chain(with_broadcast.map(|at| (Stop::Cancelled, *at)));
        stops.min_by_key(|(_, at)| *at)
    }

    pub(super) fn resolves(&self, notification: &Notification) -> bool {
        self.is_resolved(notification.resolution, notification.recipient, notification.occurred_at)
    }

    pub(super) fn discards_arrivals(&self) -> bool {
        self.app.pause == Some(PauseMode::Discard)
    }

    pub(super) fn discards(&self) -> u32 {
        self.app.discards
    }

    fn is_resolved(
        &self,
        key: Option<Fingerprint>,
        recipient: Option<RecipientKey>,
        occurred_at: Timestamp,
    ) -> bool {
        let covers = |scope| {
            key.and_then(|key| self.resolved_until.get(&(key, scope))) >= Some(&occurred_at)
        };
        covers(None) || covers(recipient)
    }
}

/// The app's state after a pause.
pub fn pause(app: AppState, mode: PauseMode) -> AppState {
    AppState {
        pause: Some(mode),
        discards: app.discards.saturating_add((mode == PauseMode::Discard).into()),
    }
}

/// The app's state after a resume. What was discarded stays so.
pub fn resume(app: AppState) -> AppState {
    AppState { pause: None, ..app }
}

/// A resolution, joined with the one that its key and scope had before. It only ever advances.
pub fn advance(new: Resolution, earlier: Option<&Resolution>) -> Resolution {
    let Some(earlier) = earlier else { return new };
    Resolution {
        occurred_at: new.occurred_at.max(earlier.occurred_at),
        withdraw_until: new.withdraw_until.max(earlier.withdraw_until),
        keep_until: new.keep_until.max(earlier.keep_until),
        ..new
    }
}
