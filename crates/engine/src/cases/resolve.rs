//! Resolving an event.

use pushwell_domain::records::{RecipientKey, Resolution};
use pushwell_domain::rules::{accept, gate, stop};
use pushwell_domain::{NotificationId, Resolve};

use super::only;
use crate::error::Attempted;
use crate::unit::Unit;
use crate::vault::Purpose;
use crate::{App, Result};

/// A caller waits for this many batches of the sweep. The marker holds the rest for a worker.
const BATCHES_IN_THE_CALL: usize = 10;

type SweepCursor = Option<(RecipientKey, NotificationId)>;

impl App {
    /// Stops every notification with this key whose event happened no later than the resolution,
    /// including those that arrive afterwards. History stays.
    pub async fn resolve(&self, resolve: Resolve) -> Result<()> {
        let now = self.now();
        let occurred_at =
            resolve.occurred_at.map_or(Ok(now), |given| accept::occurred_at(given, now))?;
        let mark = Resolution {
            app: self.key(),
            key: self.fingerprint_key(Purpose::ResolutionKey, "", &resolve.key),
            recipient: None,
            occurred_at,
            withdraw_until: resolve.withdraw.then_some(occurred_at),
            keep_until: now + self.policies().retention.deduplication,
            swept: false,
        };
        let Some(recipient) = resolve.recipient else {
            let mark =
                self.write_alone(mark, |unit, mark| Box::pin(save(unit, mark.clone()))).await?;
            // The marker is on disk and in force, so a sweep that fails is no failure of the call.
            if let Err(error) = self.sweep_resolution(&mark, BATCHES_IN_THE_CALL).await {
                tracing::warn!(app = %self.name(), %error, "a resolution is left for a worker to sweep");
            }
            return Ok(());
        };
        // Claims take no recipient's lock, so here the deliveries themselves must be stopped at once.
        self.write((recipient, mark), |unit, (recipient, mark)| {
            Box::pin(async move {
                let recipient = only(unit.lock_named(vec![recipient.clone()]).await?)?;
                let mark =
                    save(unit, Resolution { recipient: Some(recipient), ..mark.clone() }).await?;
                let mut cursor = sweep_batch(unit, &mark, None).await?;
                while cursor.is_some() {
                    cursor = sweep_batch(unit, &mark, cursor).await?;
                }
                Ok(())
            })
        })
        .await
    }

    /// Finishes the sweeps that calls have left, and says whether there were any.
    pub(crate) async fn sweep_resolutions(&self) -> Result<bool> {
        let marks = self.read((), |unit, ()| {
            Box::pin(async move {
                Ok(unit.rows.unswept_resolutions(unit.app.key(), unit.app.batch()).await?)
            })
        });
        let marks = marks.await?;
        for mark in &marks {
            self.sweep_resolution(mark, usize::MAX).await?;
        }
        Ok(!marks.is_empty())
    }

    async fn sweep_resolution(&self, mark: &Resolution, most_batches: usize) -> Result<()> {
        let mut cursor = None;
        for _ in 0..most_batches {
            cursor = self
                .write((mark.clone(), cursor), |unit, (mark, cursor)| {
                    Box::pin(sweep_batch(unit, mark, *cursor))
                })
                .await?;
            if cursor.is_none() {
                break;
            }
        }
        Ok(())
    }
}

async fn save(unit: &mut Unit<'_>, mark: Resolution) -> Attempted<Resolution> {
    let stored = unit.rows.resolutions(&[(mark.key, mark.recipient)]).await?;
    let earlier = stored.iter().find(|earlier| earlier.recipient == mark.recipient);
    let mark = gate::advance(mark, earlier);
    unit.rows.save_resolution(&mark).await?;
    Ok(mark)
}

/// Writes the mark to one batch of notifications. It returns where to go on, unless it is done.
async fn sweep_batch(
    unit: &mut Unit<'_>,
    mark: &Resolution,
    after: SweepCursor,
) -> Attempted<SweepCursor> {
    let found = unit.rows.unresolved(mark, after, unit.app.batch()).await?;
    let mut notifications =
        unit.lock_notifications(&found.iter().map(|each| each.id).collect::<Vec<_>>()).await?;
    notifications.retain(|notification| notification.resolution == Some(mark.key));
    let mut withdrawn = Vec::new();
    for notification in &mut notifications {
        if stop::apply_resolution(notification, mark, unit.now) {
            withdrawn.push(notification.clone());
        }
    }
    unit.save_stopped(&notifications).await?;
    unit.withdraw(&withdrawn).await?;

    let last = found.last().filter(|_| found.len() == unit.app.batch());
    let next = last.and_then(|last| Some((last.recipient?, last.id)));
    if next.is_none() {
        unit.rows.finish_sweep(mark).await?;
    }
    Ok(next)
}
