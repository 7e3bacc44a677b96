//! The loop that keeps one app's routes busy.
//!
//! Each turn settles the attempts that have ended and claims as many as can start now, usually in
//! one transaction. Attempts that end in or just after a turn share the next, so batches grow with
//! the load.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use pushwell_domain::Timestamp;
use pushwell_domain::delivery::{Code, Outcome};
use pushwell_domain::records::{DeliveryRef, Lane, Route, RouteKey};
use pushwell_domain::rules::throttle::{self, Throttle};
use tokio_util::sync::CancellationToken;

use super::attempt::{Answer, Ended};
use super::claim::{self, Capacity, Claimed, Scope, Sends};
use super::flights::Flights;
use super::handover::{Lender, Returned, Room};
use super::{POLL, settle};
use crate::{App, Result, telemetry};

/// Below this many results, a second commit costs more than it saves.
const WORTH_OVERLAPPING: usize = 100;
/// While no route is short of room, results gather for this many times as long as the last turn
/// took. Settling each at once would keep the store busy, and slow the submissions beside it.
const GATHER: u32 = 4;
const LONGEST_GATHERING: Duration = Duration::from_millis(20);
const FIRST_OUTAGE_WAIT: Duration = Duration::from_millis(50);
const LONGEST_OUTAGE_WAIT: Duration = Duration::from_secs(2);

/// Where a dispatcher gets its deliveries.
pub(super) enum Source {
    /// All that is due, for as long as it runs.
    Queue,
    /// These, once.
    Listed(BTreeSet<DeliveryRef>),
}

/// When to take the next turn, unless the queue calls sooner.
struct Next {
    /// When something may fall due, if that is known.
    again_at: Option<Timestamp>,
    /// How long a result may wait.
    gathering: Duration,
}

pub(super) struct Dispatcher {
    app: App,
    source: Source,
    /// The routes as of the last turn.
    routes: Vec<Route>,
    flights: Flights,
    lender: Lender,
    /// Results that the store does not have yet. They are kept through any outage.
    unsettled: Arc<Vec<Ended>>,
    settling_failed: bool,
}

impl Dispatcher {
    pub(super) fn new(app: App, source: Source) -> Self {
        Self {
            flights: Flights::new(app.clone()),
            app,
            source,
            routes: Vec::new(),
            lender: Lender::new(),
            unsettled: Arc::default(),
            settling_failed: false,
        }
    }

    /// Runs until it is stopped or its list is done, and all that it started is settled.
    pub(super) async fn run(mut self, stop: CancellationToken) -> Result<()> {
        let (mut outage_wait, mut give_up_at) = (FIRST_OUTAGE_WAIT, None);
        loop {
            self.flights.collect(Arc::make_mut(&mut self.unsettled));
            let stopping = stop.is_cancelled();
            if stopping {
                self.lender.withdraw();
            }
            if stopping && self.is_done() {
                return Ok(());
            }
            match self.turn(stopping).await {
                Ok(next) => {
                    outage_wait = FIRST_OUTAGE_WAIT;
                    let expects_more =
                        matches!(self.source, Source::Queue) || next.again_at.is_some();
                    if self.is_done() && (stopping || !expects_more) {
                        return Ok(());
                    }
                    self.wait(next, &stop, stopping).await;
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
                    self.lender.withdraw();
                    self.meanwhile(self.app.clone().sleep(outage_wait)).await;
                    outage_wait = LONGEST_OUTAGE_WAIT.min(outage_wait * 2);
                }
            }
        }
    }

    /// Whether all that it has started is in the store.
    fn is_done(&self) -> bool {
        self.flights.is_empty() && self.unsettled.is_empty() && !self.lender.has_loans()
    }

    async fn turn(&mut self, stopping: bool) -> Result<Next> {
        let start = self.app.now();
        let scope = match &self.source {
            _ if stopping => Scope::Nothing,
            Source::Queue => {
                let hints = hints(self.app.clone(), self.room_for_hints());
                Scope::Due { hints: self.meanwhile(hints).await }
            }
            Source::Listed(list) => Scope::Only(list.iter().copied().collect()),
        };
        let throttles = self.routes.iter().map(|route| (route.key, self.own_throttle(route)));
        let capacity =
            Capacity { scope, throttles: throttles.collect(), reading: self.flights.reading() };
        let (app, ended) = (self.app.clone(), self.unsettled.clone());
        let claimed = if self.may_overlap() {
            let settling = transact(&app, ended, Capacity::none());
            let claiming = transact(&app, Arc::default(), capacity);
            let (settled, claimed) =
                self.meanwhile(async { tokio::join!(biased; settling, claiming) }).await;
            // If that failed, the results are kept, and the next turn tries them alone.
            self.settling_failed = settled.is_err();
            if settled.is_ok() {
                self.count_settled();
            }
            claimed?
        } else {
            let claimed = self.meanwhile(transact(&app, ended, capacity)).await?;
            self.settling_failed = false;
            self.count_settled();
            claimed
        };
        let has_time =
            !stopping && matches!(self.source, Source::Queue) && claimed.crowded.is_empty();
        let took = if has_time { app.now().since(start) } else { Duration::ZERO };
        let gathering = took.saturating_mul(GATHER).min(LONGEST_GATHERING);
        Ok(Next { again_at: self.launch(claimed, stopping), gathering })
    }

    /// Awaits `work`, and starts the pushes that are handed over during it.
    async fn meanwhile<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                loan = self.lender.next_return() => self.take_back(loan),
                output = &mut work => return output,
            }
        }
    }

    fn take_back(&mut self, loan: Returned) {
        match loan {
            Returned::Committed(sends) => self.send(sends, self.app.now()),
            Returned::InDoubt(leases) => self.flights.give_up(leases),
        }
    }

    /// A route's throttle, as if submissions had used all the room that is set aside for them.
    fn own_throttle(&self, route: &Route) -> Throttle {
        let (mut throttle, app) = (self.flights.throttle(route.key), &self.app);
        let traits = app.policies().traits(&route.provider);
        throttle.start(self.lender.set_aside(route.key), traits, app.now());
        throttle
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

    /// How many entries to ask the queue for, on each route.
    fn room_for_hints(&self) -> Room {
        let (app, now) = (&self.app, self.app.now());
        let is_asked =
            |route: &&Route| app.ports().queue.keeps_entries() && route.health.hold.is_none();
        let room = |route: &Route| {
            (route.key, claim::allowance(app, route, Some(&self.own_throttle(route)), now))
        };
        self.routes.iter().filter(is_asked).map(room).collect()
    }

    /// Starts what was claimed, and returns when there may be more to claim, if that is known.
    fn launch(&mut self, claimed: Claimed, stopping: bool) -> Option<Timestamp> {
        let Claimed { at, routes, sends, mut lookups, taken, crowded, again_at } = claimed;
        self.routes = routes;
        for route in &self.routes {
            if route.health.hold.is_some() {
                self.flights.start_slowly(route.key);
            }
            if let Some(tickets) = lookups.remove(&route.key) {
                self.flights.read_receipts(route, tickets);
            }
        }
        self.send(sends, throttle::charged_at(at, self.app.now()));
        match &mut self.source {
            Source::Listed(list) => taken.iter().for_each(|delivery| _ = list.remove(delivery)),
            Source::Queue if stopping => {}
            Source::Queue => self.offer_room(&crowded),
        }

        let (policies, now) = (self.app.policies(), self.app.now());
        let ready_at = |route: &Route| {
            let traits = policies.traits(&route.provider);
            self.own_throttle(route).ready_at(&policies.delivery, traits, now)
        };
        let crowded = self.routes.iter().filter(|route| crowded.contains(&route.key));
        crowded.filter_map(ready_at).chain(again_at).min()
    }

    /// Routes are never removed, and room is lent only on known ones, so none of `sends` is left.
    fn send(&mut self, mut sends: Sends, at: Timestamp) {
        for route in &self.routes {
            if let Some(pushes) = sends.remove(&route.key) {
                self.flights.send(route, pushes, at);
            }
        }
    }

    /// Only where nothing is waiting, so that new notifications do not starve a backlog.
    fn offer_room(&self, crowded: &BTreeSet<RouteKey>) {
        let (policies, now) = (self.app.policies(), self.app.now());
        let is_free = |route: &&Route| {
            self.app.adapter(&route.provider).is_ok()
                && route.health.hold.is_none()
                && !crowded.contains(&route.key)
        };
        let spare = |route: &Route| {
            let traits = policies.traits(&route.provider);
            (route.key, self.flights.throttle(route.key).spare(&policies.delivery, traits, now))
        };
        self.lender.offer(&self.app, self.routes.iter().filter(is_free).map(spare).collect());
    }

    async fn wait(
        &mut self,
        Next { again_at, gathering }: Next,
        stop: &CancellationToken,
        stopping: bool,
    ) {
        let pause = again_at.map_or(POLL, |at| at.since(self.app.now()).min(POLL));
        if pause.is_zero() {
            return tokio::task::yield_now().await;
        }
        let (app, listening) =
            (self.app.clone(), !stopping && matches!(self.source, Source::Queue));
        let (mut pause, mut gathered) = (pin!(app.sleep(pause)), gathering.is_zero());
        let mut gathering = pin!(app.sleep(gathering));
        loop {
            tokio::select! {
                biased;
                loan = self.lender.next_return() => self.take_back(loan),
                () = &mut gathering, if !gathered => gathered = true,
                ended = self.flights.next_ended(), if gathered => {
                    return Arc::make_mut(&mut self.unsettled).extend(ended);
                }
                () = stop.cancelled(), if !stopping => return,
                () = app.ports().queue.woken(app.key()), if listening => return,
                () = &mut pause => return,
            }
            if stopping {
                return;
            }
        }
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

/// What the queue believes to be due, as far as there is room for it.
async fn hints(app: App, room: Room) -> BTreeMap<(RouteKey, Lane), Vec<DeliveryRef>> {
    let (queue, now, mut hints) = (&app.ports().queue, app.now(), BTreeMap::new());
    for (route, mut room) in room {
        for lane in Lane::ALL.iter().copied() {
            if room > 0 {
                // The store is asked too, so a queue that is down costs nothing.
                let due = queue.take(route, lane, now, claim::share(lane, room));
                let due = due.await.unwrap_or_default();
                room = room.saturating_sub(due.len());
                hints.insert((route, lane), due);
            }
        }
    }
    hints
}

/// Settles what has ended, judges the routes by it, and claims what there is room for.
async fn transact(app: &App, ended: Arc<Vec<Ended>>, capacity: Capacity) -> Result<Claimed> {
    let turn = app.write((ended, capacity), |unit, (ended, capacity)| {
        Box::pin(async move {
            let reports = settle::settle(unit, ended).await?;
            let mut lanes = claim::lanes(unit, capacity).await?;
            for (route, _) in &mut lanes {
                settle::judge_route(unit, route, &reports).await?;
            }
            claim::claim(unit, lanes, capacity).await
        })
    });
    turn.await
}
