//! Accepting, reading and cancelling broadcasts. A worker releases their recipients.

use std::num::NonZeroU32;

use pushwell_domain::records::{Broadcast, BroadcastState, Sealed};
use pushwell_domain::rules::{accept, fan_out};
use pushwell_domain::{Audience, BroadcastId, Submission};

use super::status::open_counts;
use crate::error::Attempted;
use crate::unit::Unit;
use crate::vault::Purpose;
use crate::view::{BroadcastSubmitted, BroadcastView, DeliveryCounts};
use crate::{App, Error, Page, PageRequest, Result};

impl App {
    /// Accepts a broadcast, to be released at up to `rate` recipients a second. When this returns,
    /// its content and its tombstone are on disk.
    pub async fn submit_broadcast(
        &self,
        audience: Audience,
        mut submission: Submission,
        rate: Option<NonZeroU32>,
    ) -> Result<BroadcastSubmitted> {
        let accepted = accept::broadcast(&mut submission, &self.moment(self.now()))?;
        let prepared = self.prepare(submission, accepted, Purpose::BroadcastKey, "")?;
        let broadcast = prepared.accepted.broadcast(
            prepared.id.into(),
            self.key(),
            &audience,
            rate,
            prepared.prints,
        );
        self.write((broadcast, prepared.sealed), |unit, (broadcast, content)| {
            Box::pin(store(unit, broadcast, content))
        })
        .await
    }

    /// A broadcast, with its progress.
    pub async fn broadcast(&self, id: BroadcastId) -> Result<BroadcastView> {
        self.read(id, |unit, id| {
            Box::pin(async move {
                let found = unit.rows.broadcasts(&[*id]).await?.pop();
                describe(unit, own(unit.app, found)?).await
            })
        })
        .await
    }

    /// The app's broadcasts, newest first.
    pub async fn broadcasts(&self, page: &PageRequest) -> Result<Page<BroadcastView>> {
        self.read(page.window::<BroadcastId>()?, |unit, window| {
            Box::pin(async move {
                let rows =
                    unit.rows.list_broadcasts(unit.app.key(), window.past, window.rows()).await?;
                let (Page { items: rows, next_cursor }, mut items) =
                    (window.page(rows, |each| each.id), Vec::new());
                for broadcast in rows {
                    items.push(describe(unit, broadcast).await?);
                }
                Ok(Page { items, next_cursor })
            })
        })
        .await
    }

    /// Stops a broadcast: once this returns, nobody more is released and no further attempt is claimed.
    pub async fn cancel_broadcast(&self, id: BroadcastId) -> Result<BroadcastView> {
        self.write_alone(id, |unit, id| {
            Box::pin(async move {
                let mut broadcast = own(unit.app, unit.rows.lock_broadcast(*id).await?)?;
                fan_out::cancel(&mut broadcast, unit.now);
                unit.wake_workers();
                Ok(unit.rows.save_broadcast(&broadcast).await?)
            })
        })
        .await?;
        self.broadcast(id).await
    }
}

fn own(app: &App, found: Option<Broadcast>) -> Result<Broadcast> {
    found.filter(|broadcast| broadcast.app == app.key()).ok_or(Error::NotFound("broadcast"))
}

async fn store(
    unit: &mut Unit<'_>,
    broadcast: &Broadcast,
    content: &Sealed,
) -> Attempted<BroadcastSubmitted> {
    if let Some(key) = broadcast.key
        && let Some(holder) = unit.rows.lock_broadcast_by_key(key).await?
    {
        if accept::holds_key(holder.deduplicate_until, unit.now) {
            let content_differs = accept::broadcast_differs(&holder, broadcast);
            return Ok(BroadcastSubmitted {
                broadcast: describe(unit, holder).await?,
                duplicate: true,
                content_differs,
            });
        }
        unit.rows.save_broadcast(&Broadcast { key: None, ..holder }).await?;
    }
    let mut broadcast = broadcast.clone();
    if broadcast.state == BroadcastState::Running
        && unit.rows.audience(broadcast.app, broadcast.topic.as_ref(), None, 1).await?.is_empty()
    {
        fan_out::advance(&mut broadcast, &[], 1, unit.now);
    }
    unit.rows.insert_contents(&[(broadcast.content(), content.clone())]).await?;
    unit.rows.save_broadcast(&broadcast).await?;
    unit.wake_scheduler();
    let broadcast = BroadcastView::new(broadcast, DeliveryCounts::default());
    Ok(BroadcastSubmitted { broadcast, duplicate: false, content_differs: false })
}

async fn describe(unit: &mut Unit<'_>, broadcast: Broadcast) -> Attempted<BroadcastView> {
    let mut counts = DeliveryCounts::default();
    for group in open_counts(unit, Some(broadcast.id)).await? {
        counts.add(group.state, group.count);
    }
    for tally in unit.rows.tallies_of(&[broadcast.id]).await? {
        counts.add(tally.state, tally.count);
    }
    Ok(BroadcastView::new(broadcast, counts))
}
