//! What one dispatcher has under way, and how much more each route takes.

use std::collections::{BTreeMap, BTreeSet};

use pushwell_domain::Timestamp;
use pushwell_domain::ports::push::Push;
use pushwell_domain::records::{Route, RouteKey};
use pushwell_domain::rules::throttle::Throttle;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::attempt::{Answer, Channel, Ended};
use super::lease::Lease;
use crate::App;

pub(super) struct Flights {
    app: App,
    throttles: BTreeMap<RouteKey, Throttle>,
    /// How many receipts each route is waiting for.
    lookups: BTreeMap<RouteKey, usize>,
    /// Dropping the dispatcher drops these, as a crash would.
    tasks: JoinSet<()>,
    count: usize,
    /// Unbounded, but it never holds more than what is in flight.
    outbox: mpsc::UnboundedSender<Ended>,
    inbox: mpsc::UnboundedReceiver<Ended>,
}

impl Flights {
    pub(super) fn new(app: App) -> Self {
        let (outbox, inbox) = mpsc::unbounded_channel();
        let (throttles, lookups) = (BTreeMap::new(), BTreeMap::new());
        Self { app, throttles, lookups, tasks: JoinSet::new(), count: 0, outbox, inbox }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub(super) fn throttle(&self, route: RouteKey) -> Throttle {
        self.throttles.get(&route).copied().unwrap_or_default()
    }

    /// The routes that are waiting for receipts.
    pub(super) fn reading(&self) -> BTreeSet<RouteKey> {
        self.lookups.keys().copied().collect()
    }

    pub(super) fn start_slowly(&mut self, route: RouteKey) {
        self.throttles.entry(route).or_default().restart();
    }

    pub(super) fn send(&mut self, route: &Route, pushes: Vec<(Lease, Push)>, at: Timestamp) {
        let Some(channel) = self.channel(route) else { return };
        let traits = self.app.policies().traits(&route.provider);
        self.throttles.entry(route.key).or_default().start(pushes.len(), traits, at);
        self.count += pushes.len();
        self.tasks.spawn(channel.send(pushes));
    }

    pub(super) fn read_receipts(&mut self, route: &Route, tickets: Vec<(Lease, String)>) {
        let Some(channel) = self.channel(route) else { return };
        self.lookups.insert(route.key, tickets.len());
        self.count += tickets.len();
        self.tasks.spawn(channel.read_receipts(tickets));
    }

    /// Has these end at once. They take nothing from a route's window or rate.
    pub(super) fn give_up(&mut self, leases: Vec<Lease>) {
        self.count += leases.len();
        for lease in leases {
            // The inbox is right here, so this cannot fail.
            let _ = self.outbox.send(Ended { lease, answer: Answer::GivenUp });
        }
    }

    /// Waits for one to end.
    pub(super) async fn next_ended(&mut self) -> Option<Ended> {
        self.inbox.recv().await.inspect(|ended| self.land(ended))
    }

    /// Adds those that have ended already to `results`.
    pub(super) fn collect(&mut self, results: &mut Vec<Ended>) {
        while let Ok(ended) = self.inbox.try_recv() {
            self.land(&ended);
            results.push(ended);
        }
        while self.tasks.try_join_next().is_some() {}
    }

    fn land(&mut self, ended: &Ended) {
        self.count -= 1;
        let route = ended.lease.route;
        match &ended.answer {
            Answer::Reply(report) => {
                self.throttles.entry(route).or_default().finish(&report.outcome);
            }
            Answer::Receipt(_) => {
                let left = self.lookups.remove(&route).filter(|left| *left > 1);
                self.lookups.extend(left.map(|left| (route, left - 1)));
            }
            Answer::GivenUp => {}
        }
    }

    fn channel(&self, route: &Route) -> Option<Channel> {
        Some(Channel {
            app: self.app.clone(),
            adapter: self.app.adapter(&route.provider).ok()?.clone(),
            route: route.clone(),
            outbox: self.outbox.clone(),
        })
    }
}
