//! The `sync` queue: the first attempt runs inside the submitting call.

use std::time::Duration;

use pushwell_domain::delivery::State;
use pushwell_domain::records::DeliveryRef;
use pushwell_domain::{NotificationId, Timestamp};
use tokio_util::sync::CancellationToken;

use super::dispatcher::{Dispatcher, Source};
use crate::view::{NotificationView, Submitted};
use crate::{App, Result};

const RECHECK: Duration = Duration::from_millis(20);

impl App {
    /// Attempts the new notifications' deliveries, and brings the answers up to date. They are on
    /// disk already, so a failure here leaves them to a worker and is no failure of the call.
    pub(crate) async fn send_inline(&self, mut answers: Vec<&mut Submitted>) {
        let deliveries = answers.iter().flat_map(|answer| &answer.notification.deliveries);
        let open = deliveries.filter(|delivery| !delivery.state.is_final());
        let list: std::collections::BTreeSet<_> = open
            .map(|each| DeliveryRef { notification: each.notification_id, id: each.id })
            .collect();
        if list.is_empty() {
            return;
        }
        let timeout = self.policies().delivery.provider_timeout;
        // A task of its own, so that results are recorded even if the caller goes away.
        let dispatch = tokio::spawn(
            Dispatcher::new(self.clone(), Source::Listed(list)).run(CancellationToken::new()),
        );
        if !matches!(dispatch.await, Ok(Ok(()))) {
            return;
        }
        let ids = answers.iter().map(|answer| answer.notification.id).collect();
        for view in self.after_first_attempts(ids, self.now() + timeout).await.unwrap_or_default() {
            if let Some(answer) =
                answers.iter_mut().find(|answer| answer.notification.id == view.id)
            {
                answer.notification = view;
            }
        }
    }

    /// A worker may have got to a delivery first, and then it is its attempt that is waited for.
    async fn after_first_attempts(
        &self,
        ids: Vec<NotificationId>,
        until: Timestamp,
    ) -> Result<Vec<NotificationView>> {
        loop {
            let views = self.read(ids.clone(), |unit, ids| {
                Box::pin(async move {
                    let notifications = unit.notifications(ids).await?;
                    unit.describe(notifications).await
                })
            });
            let views = views.await?;
            let in_flight = views
                .iter()
                .flat_map(|view| &view.deliveries)
                .any(|each| each.state == State::Sending && each.attempts == 1);
            if !in_flight || self.now() >= until {
                return Ok(views);
            }
            self.sleep(RECHECK).await;
        }
    }
}
