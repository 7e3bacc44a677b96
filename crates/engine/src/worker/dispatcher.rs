//! The loop that keeps one app's routes busy.
//!
//! Each turn settles the attempts that have ended and claims as many as can start now, usually in
//! one transaction. Attempts that end during a turn share the next, so batches grow with the load.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use pushwell_domain::Timestamp;
use pushwell_domain::delivery::{Code, Outcome};
use pushwell_domain::records::{DeliveryRef, Lane, Route, RouteKey};
use pushwell_domain::rules::throttle::Throttle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::attempt::{self, Answer, Ended};
use super::claim::{self, Capacity, Claimed, Scope};
use super::{POLL, settle};
use crate::{App, Result, telemetry};

/// Below this many results, a second commit costs more than it saves.
const WORTH_OVERLAPPING: usize = 100;
const FIRST_OUTAGE_WAIT: Duration = Duration::from_millis(50);
const LONGEST_OUTAGE_WAIT: Duration = Duration::from_secs(2);

/// Where a dispatcher gets its deliveries.
pub(super) enum Source {
    /// All that is due, for as long as it runs.
    Queue,
    /// These, once.
    Listed(BTreeSet<DeliveryRef>),
}

pub(super) struct Dispatcher {
    app: App,
    source: Source,
    /// The routes as of the last turn.
    routes: Vec<Route>,
    throttles: BTreeMap<RouteKey, Throttle>,
    /// How many receipts each route is waiting for.
    lookups: BTreeMap<RouteKey, usize>,
    /// Dropping the dispatcher drops these, as a crash would.
    attempts: JoinSet<()>,
    in_flight: usize,
    /// Unbounded, but it never holds more than what is in flight.
    outbox: mpsc::UnboundedSender<Ended>,
    inbox: mpsc::UnboundedReceiver<Ended>,
    /// Results that the store does not have yet. They are kept through any outage.
    unsettled: Arc<Vec<Ended>>,
    settling_failed: bool,
}

impl Dispatcher {
    pub(super) fn new(app: App, source: Source) -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        Self {
            app,
            source,
            routes: Vec::new(),
            throttles: BTreeMap::new(),
            lookups: BTreeMap::new(),
            attempts: JoinSet::new(),
            in_flight: 0,
            outbox,
            inbox,
            unsettled: Arc::default(),
            settling_failed: false,
        }
    }

    /// Runs until it is stopped or its list is done, and all that it started is settled.
    pub(super) async fn run(mut self, stop: CancellationToken) -> Result<()> {
        let (mut outage_wait, mut give_up_at) = (FIRST_OUTAGE_WAIT, None);
        loop {
            self.collect();
            let stopping = stop.is_cancelled();
            if stopping && self.is_done() {
                return Ok(());
            }
            match self.turn(stopping).await {
                Ok(again_at) => {
                    outage_wait = FIRST_OUTAGE_WAIT;
                    let expects_more = matches!(self.source, Source::Queue) || again_at.is_some();
                    if self.is_done() && (stopping || !expects_more) {
                        return Ok(());
                    }
                    self.wait(again_at, &stop, stopping).await;
                }
                // A caller waits for this, and with no result to record a worker can do the rest.
                Err(error) if matches!(self.source, Source::Listed(_)) && self.is_done() => {
                    return Err(error);
                }
                Err(error) => {
                    // Once the leases have lapsed, other workers will have taken the deliveries over.
                    let ending = stopping || matches!(self.source, Source::Listed(_));
                    let now = self.app.now();
                    if ending
                        && now
                            >= *give_up_at.get_or_insert(now + self.app.policies().delivery.lease)
                    {
                        return Err(error);
                    }
                    tracing::warn!(app = %self.app.name(), unsettled = self.unsettled.len(), %error, "the worker is waiting");
                    self.app.sleep(outage_wait).await;
                    outage_wait = LONGEST_OUTAGE_WAIT.min(outage_wait * 2);
                }
            }
        }
    }

    /// Whether all that it has started is in the store.
    fn is_done(&self) -> bool {
        self.in_flight == 0 && self.unsettled.is_empty()
    }

    /// Returns when the next turn may find something to claim, if that is known.
    async fn turn(&mut self, stopping: bool) -> Result<Option<Timestamp>> {
        let scope = match &self.source {
            _ if stopping => Scope::Nothing,
            Source::Queue => Scope::Due { hints: self.hints().await },
            Source::Listed(list) => Scope::Only(list.iter().copied().collect()),
        };
        let capacity = Capacity {
            scope,
            throttles: self.throttles.clone(),
            reading: self.lookups.keys().copied().collect(),
        };
        let ended = self.unsettled.clone();
        let claimed = if self.may_overlap() {
            let settling = transact(&self.app, ended, Capacity::none());
            let claiming = transact(&self.app, Arc::default(), capacity);
            let (settled, claimed) = tokio::join!(biased; settling, claiming);
            // If that failed, the results are kept, and the next turn tries them alone.
            self.settling_failed = settled.is_err();
            if settled.is_ok() {
                self.count_settled();
            }
            claimed?
        } else {
            let claimed = transact(&self.app, ended, capacity).await?;
            self.settling_failed = false;
            self.count_settled();
            claimed
        };
        Ok(self.launch(claimed))
    }

    /// Whether to settle and claim in two transactions at once, so that a database server works on
    /// one while this process prepares the other. Successes cannot change what may be claimed.
    fn may_overlap(&self) -> bool {
        let succeeded = |ended: &Ended| {
            ended.answer.report().is_some_and(|report| report.outcome == Outcome::Accepted)
        };
        self.unsettled.len() >= WORTH_OVERLAPPING
            && !self.settling_failed
            && self.unsettled.iter().all(succeeded)
    }

    /// What the queue believes to be due on the routes that have room.
    async fn hints(&self) -> BTreeMap<(RouteKey, Lane), Vec<DeliveryRef>> {
        let (queue, now, mut hints) = (&self.app.ports().queue, self.app.now(), BTreeMap::new());
        for route in
            self.routes.iter().filter(|route| queue.keeps_entries() && route.health.hold.is_none())
        {
            let mut room = claim::allowance(&self.app, route, self.throttles.get(&route.key), now);
            for lane in Lane::ALL.iter().copied() {
                if room > 0 {
                    // The store is asked too, so a queue that is down costs nothing.
                    let due = queue.take(route.key, lane, now, claim::share(lane, room));
                    let due = due.await.unwrap_or_default();
                    room = room.saturating_sub(due.len());
                    hints.insert((route.key, lane), due);
                }
            }
        }
        hints
    }

    fn launch(&mut self, claimed: Claimed) -> Option<Timestamp> {
        let Claimed { at, routes, mut sends, mut lookups, taken, crowded, mut again_at } = claimed;
        if let Source::Listed(list) = &mut self.source {
            for delivery in &taken {
                list.remove(delivery);
            }
        }
        let policies = self.app.policies();
        for route in &routes {
            let Ok(adapter) = self.app.adapter(&route.provider) else { continue };
            let (throttle, traits) =
                (self.throttles.entry(route.key).or_default(), policies.traits(&route.provider));
            if route.health.hold.is_some() {
                throttle.restart();
            }
            let channel = || attempt::Channel {
                app: self.app.clone(),
                adapter: adapter.clone(),
                route: route.clone(),
                outbox: self.outbox.clone(),
            };
            if let Some(pushes) = sends.remove(&route.key) {
                throttle.start(pushes.len(), traits, at);
                self.in_flight += pushes.len();
                self.attempts.spawn(channel().send(pushes));
            }
            if let Some(tickets) = lookups.remove(&route.key) {
                self.lookups.insert(route.key, tickets.len());
                self.in_flight += tickets.len();
                self.attempts.spawn(channel().read_receipts(tickets));
            }
            if crowded.contains(&route.key) {
                again_at = again_at
                    .into_iter()
                    .chain(throttle.ready_at(&policies.delivery, traits, at))
                    .min();
            }
        }
        self.routes = routes;
        again_at
    }

    async fn wait(
        &mut self,
        again_at: Option<Timestamp>,
        stop: &CancellationToken,
        stopping: bool,
    ) {
        let pause = again_at.map_or(POLL, |at| at.since(self.app.now()).min(POLL));
        if pause.is_zero() {
            return tokio::task::yield_now().await;
        }
        let listening = !stopping && matches!(self.source, Source::Queue);
        let ended = tokio::select! {
            biased;
            ended = self.inbox.recv() => ended,
            () = stop.cancelled(), if !stopping => None,
            () = self.app.ports().queue.woken(self.app.key()), if listening => None,
            () = self.app.sleep(pause) => None,
        };
        if let Some(ended) = ended {
            self.receive(ended);
        }
    }

    fn collect(&mut self) {
        while let Ok(ended) = self.inbox.try_recv() {
            self.receive(ended);
        }
        while self.attempts.try_join_next().is_some() {}
    }

    fn receive(&mut self, ended: Ended) {
        self.in_flight -= 1;
        let route = ended.lease.route;
        match (&ended.answer, self.lookups.remove(&route)) {
            (Answer::Reply(report), lookups) => {
                self.throttles.entry(route).or_default().finish(&report.outcome);
                self.lookups.extend(lookups.map(|left| (route, left)));
            }
            (Answer::Receipt(_), lookups) => {
                self.lookups.extend(lookups.filter(|left| *left > 1).map(|left| (route, left - 1)))
            }
        }
        Arc::make_mut(&mut self.unsettled).push(ended);
    }

    fn count_settled(&mut self) {
        let mut counts = BTreeMap::<(RouteKey, Code), u64>::new();
        for Ended { lease, answer } in std::mem::take(&mut self.unsettled).iter() {
            if let Answer::Reply(report) = answer {
                *counts.entry((lease.route, report.outcome.code())).or_default() += 1;
            }
        }
        for ((key, code), count) in counts {
            if let Some(route) = self.routes.iter().find(|route| route.key == key) {
                telemetry::attempts_ended(&self.app, &route.provider, code, count);
            }
        }
    }
}

/// Settles what has ended, judges the routes by it, and claims what there is room for.
async fn transact(app: &App, ended: Arc<Vec<Ended>>, capacity: Capacity) -> Result<Claimed> {
    let turn = app.write((ended, capacity), |unit, (ended, capacity)| {
        Box::pin(async move {
            let reports = settle::settle(unit, ended).await?;
            let mut lanes = unit.rows.lane_heads(unit.app.key()).await?;
            for (route, _) in &mut lanes {
                settle::judge_route(unit, route, &reports).await?;
            }
            claim::claim(unit, lanes, capacity).await
        })
    });
    turn.await
}
