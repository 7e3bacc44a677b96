//! One app's transaction, with the steps that several use cases share.

mod describe;
mod load;
mod release;
mod save;
mod stop;

use pushwell_domain::Timestamp;
use pushwell_domain::ports::queue::QueueEntry;
use pushwell_domain::ports::store::{AppLock, Transaction};
use pushwell_domain::records::{AppState, Tally, Webhook};
use pushwell_domain::rules::{Moment, events};

pub(crate) use describe::Names;
pub(crate) use load::{Addressees, AllPreferences};
pub(crate) use release::Arrival;

use crate::error::Attempted;
use crate::worker::Loan;
use crate::{App, telemetry};

/// One app's transaction. All that happens in it happens at one instant.
pub(crate) struct Unit<'t> {
    pub(crate) rows: &'t mut dyn Transaction,
    pub(crate) app: &'t App,
    pub(crate) state: AppState,
    pub(crate) now: Timestamp,
    webhooks: Vec<Webhook>,
    aftermath: Aftermath,
}

/// What to tell the world once the transaction has committed.
#[derive(Default)]
pub(crate) struct Aftermath {
    /// Deliveries that wait for a worker.
    waiting: Vec<QueueEntry>,
    /// Whether workers should look at the store, even if `waiting` is empty.
    wake: bool,
    /// Deliveries that are leased for one already.
    loan: Option<Loan>,
    tallies: Vec<Tally>,
    has_webhooks: bool,
    has_schedule: bool,
}

impl<'t> Unit<'t> {
    pub(crate) async fn begin(
        rows: &'t mut dyn Transaction,
        app: &'t App,
        lock: Option<AppLock>,
    ) -> Attempted<Self> {
        let state = match lock {
            Some(lock) => rows.lock_app(app.key(), lock).await?,
            None => rows.app_state(app.key()).await?,
        };
        Ok(Self {
            rows,
            app,
            state,
            now: app.now(),
            webhooks: Vec::new(),
            aftermath: Aftermath::default(),
        })
    }

    pub(crate) fn moment(&self) -> Moment<'t> {
        self.app.moment(self.now)
    }

    /// Has workers look at the store after the commit.
    pub(crate) fn wake_workers(&mut self) {
        self.aftermath.wake = true;
    }

    /// Has this process's worker look for schedules and broadcasts after the commit.
    pub(crate) fn wake_scheduler(&mut self) {
        self.aftermath.has_schedule = true;
    }

    pub(crate) fn hand_over_after_commit(&mut self, loan: Loan) {
        self.aftermath.loan = Some(loan);
    }

    /// Keeps the deliveries made so far from being announced, for a caller that will send them.
    pub(crate) fn keep_from_workers(&mut self) {
        self.aftermath.waiting.clear();
    }

    /// Drops the webhooks made so far, which would name someone who is being erased.
    pub(crate) fn tell_nothing(&mut self) {
        self.webhooks.clear();
    }

    /// Writes the webhooks and the tallies, so that they commit with what they report.
    pub(crate) async fn finish(self) -> Attempted<Aftermath> {
        let Self { rows, app, webhooks, mut aftermath, .. } = self;
        aftermath.tallies = events::sum(aftermath.tallies);
        aftermath.has_webhooks = !webhooks.is_empty();
        rows.insert_webhooks(&webhooks).await?;
        rows.add_tallies(app.key(), &aftermath.tallies).await?;
        Ok(aftermath)
    }
}

impl Aftermath {
    pub(crate) fn publish(self, app: &App) {
        if let Some(loan) = self.loan {
            loan.hand_over();
        }
        if self.wake || !self.waiting.is_empty() {
            app.ports().queue.announce(app.key(), self.waiting);
        }
        if self.has_schedule {
            app.0.new_schedule.notify_one();
        }
        if self.has_webhooks {
            app.0.new_webhooks.notify_one();
        }
        for tally in &self.tallies {
            telemetry::deliveries_ended(app, tally);
        }
    }
}
