//! The worker: for each app a dispatcher, and the chores around it.
//!
//! A push goes `dispatcher` → `claim` → `lease` → `attempt` → `settle`. With `handover`, the
//! transaction that accepts it takes the place of the claim.

mod attempt;
mod chores;
mod claim;
mod dispatcher;
mod flights;
mod handover;
mod inline;
mod lease;
mod scheduler;
mod settle;
mod webhooks;

use std::time::Duration;

use futures_util::FutureExt;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{App, Engine, Error, Result, telemetry};
use dispatcher::{Dispatcher, Source};
pub(crate) use handover::{Handover, Loan};
pub(crate) use lease::Makings;

/// How often a worker looks at the store unprompted. This is what makes every wake-up a mere hint.
const POLL: Duration = Duration::from_millis(500);

impl Engine {
    /// Delivers for every app, and runs schedules, webhooks, recovery and cleanup, until `shutdown`
    /// completes. It then finishes and records what is in flight, so that nothing is repeated.
    ///
    /// It waits out an outage of the store. It fails if it meets data under a key that it lacks, or
    /// if the store stays down for a whole lease while it is shutting down.
    pub async fn run_worker(&self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let stop = CancellationToken::new();
        let (mut dispatchers, mut chores) = (JoinSet::new(), JoinSet::new());
        for app in self.apps() {
            telemetry::worker_started(app);
            dispatchers.spawn(Dispatcher::new(app.clone(), Source::Queue).run(stop.clone()));
            chores.spawn(scheduler::run(app.clone()));
            chores.spawn(chores::run(app.clone()));
            if let Some(webhook) = &app.0.webhook {
                chores.spawn(webhooks::run(app.clone(), webhook.sender.clone()));
            }
        }
        let mut result = tokio::select! {
            biased;
            () = shutdown => Ok(()),
            error = self.halted() => Err(error),
            // These loops end by themselves only through a defect. Better to exit than to idle.
            Some(ended) = dispatchers.join_next() => ended.unwrap_or(Err(interrupted())),
            Some(_) = chores.join_next() => Err(interrupted()),
        };
        stop.cancel();
        // Each step of a chore is one transaction, so it can be dropped anywhere.
        chores.shutdown().await;
        while let Some(ended) = dispatchers.join_next().await {
            result = result.and(ended.unwrap_or(Err(interrupted())));
        }
        // A key may also be found missing in the last turn.
        result.and(self.halted().now_or_never().map_or(Ok(()), Err))
    }
}

fn interrupted() -> Error {
    Error::StoreUnavailable("one of the worker's tasks was interrupted".to_owned())
}

/// Logs a chore's failure. It is tried again at its next turn.
fn or_log<T>(app: &App, chore: &'static str, result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!(app = %app.name(), chore, %error, "a chore failed and will be tried again")).ok()
}
