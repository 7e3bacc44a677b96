//! Who gets a stream on which connection, and when another connection is due.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::ConnectionId;

const MAX_CONNECTIONS: usize = 32;
/// The most streams on a connection, however many the peer offers.
const MAX_STREAMS: usize = 2000;
/// How long a pool that has connections does without more, after one could not be opened.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

/// What is known of a connection's peer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    /// It has just connected. A limit of one stream may be about to rise, so it is no reason to
    /// open another connection.
    New,
    /// It was heard from lately.
    Ready,
    /// It has been idle for so long that it must answer a PING before it is used.
    Idle,
    /// That PING is on its way, and worth waiting for.
    Checking,
    /// The answer to a PING is late.
    Doubtful,
}

struct Entry<C> {
    id: ConnectionId,
    connection: C,
    health: Health,
    limit: usize,
    in_use: usize,
}

impl<C> Entry<C> {
    fn is_usable(&self) -> bool {
        matches!(self.health, Health::New | Health::Ready)
    }

    fn may_soon_have_room(&self) -> bool {
        self.health == Health::Checking || (self.health == Health::New && self.limit <= 1)
    }
}

/// The connections `C` of a pool, and the requests `W` that wait for a stream, oldest first.
pub(super) struct Roster<C, W> {
    entries: Vec<Entry<C>>,
    waiters: VecDeque<W>,
    /// One connection is opened at a time, so the need for the next is judged on its SETTINGS.
    opening: Option<ConnectionId>,
    opened: u64,
    paused_until: Option<Instant>,
}

/// What the pool should do now.
pub(super) struct Plan<C, W> {
    pub(super) grants: Vec<(W, C)>,
    pub(super) to_check: Vec<C>,
    pub(super) to_open: Option<ConnectionId>,
}

impl<C, W> Default for Roster<C, W> {
    fn default() -> Self {
        let (entries, waiters) = Default::default();
        Self { entries, waiters, opening: None, opened: 0, paused_until: None }
    }
}

impl<C: Clone, W> Roster<C, W> {
    /// Takes a stream, unless there is none or others are waiting.
    pub(super) fn take_if_first(&mut self) -> Option<C> {
        if self.waiters.is_empty() { self.take() } else { None }
    }

    pub(super) fn enqueue(&mut self, waiter: W) {
        self.waiters.push_back(waiter);
    }

    pub(super) fn release(&mut self, id: ConnectionId) {
        self.change(id, |entry| entry.in_use -= 1);
    }

    pub(super) fn add(&mut self, id: ConnectionId, connection: C, limit: usize) {
        self.opening = None;
        self.entries.push(Entry { id, connection, health: Health::New, limit, in_use: 0 });
    }

    /// Forgets a connection. If it was never added it could not be opened, and the waiters are
    /// turned away, unless another connection will serve them.
    pub(super) fn remove(&mut self, id: ConnectionId) {
        self.entries.retain(|entry| entry.id != id);
        if self.opening.take_if(|opening| *opening == id).is_some() {
            self.paused_until = Some(Instant::now() + PAUSE_AFTER_FAILURE);
            if !self.is_serving() {
                self.waiters.clear();
            }
        }
    }

    pub(super) fn set_limit(&mut self, id: ConnectionId, limit: usize) {
        self.change(id, |entry| entry.limit = limit);
    }

    pub(super) fn set_health(&mut self, id: ConnectionId, health: Health) {
        self.change(id, |entry| entry.health = health);
    }

    pub(super) fn plan(
        &mut self,
        has_left: impl Fn(&W) -> bool,
        now: impl FnOnce() -> Instant,
    ) -> Plan<C, W> {
        let mut plan = Plan { grants: Vec::new(), to_check: Vec::new(), to_open: None };
        while let Some(waiter) = self.waiters.pop_front() {
            if has_left(&waiter) {
                continue;
            }
            match self.take() {
                Some(connection) => plan.grants.push((waiter, connection)),
                None => {
                    self.waiters.push_front(waiter);
                    self.make_room(&mut plan, now);
                    break;
                }
            }
        }
        plan
    }

    fn make_room(&mut self, plan: &mut Plan<C, W>, now: impl FnOnce() -> Instant) {
        for entry in self.entries.iter_mut().filter(|entry| entry.health == Health::Idle) {
            entry.health = Health::Checking;
            plan.to_check.push(entry.connection.clone());
        }
        let must_wait = self.opening.is_some()
            || self.entries.len() >= MAX_CONNECTIONS
            || self.entries.iter().any(Entry::may_soon_have_room)
            || (self.is_serving() && self.paused_until.is_some_and(|until| now() < until));
        if !must_wait {
            self.opened += 1;
            self.opening = Some(ConnectionId(self.opened));
            plan.to_open = self.opening;
        }
    }

    /// Fills the oldest connection first: its writes batch better, and spare ones fall idle.
    fn take(&mut self) -> Option<C> {
        let mut usable = self.entries.iter_mut().filter(|entry| entry.is_usable());
        let entry = usable.find(|entry| entry.in_use < entry.limit.min(MAX_STREAMS))?;
        entry.in_use += 1;
        Some(entry.connection.clone())
    }

    fn is_serving(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_usable() && entry.limit > 0)
    }

    fn change(&mut self, id: ConnectionId, change: impl FnOnce(&mut Entry<C>)) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) {
            change(entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Names = Roster<&'static str, usize>;

    fn plan(roster: &mut Names) -> Plan<&'static str, usize> {
        roster.plan(|_| false, Instant::now)
    }

    /// A roster with `waiters` waiting, whose first connection has just stated `limit`.
    fn connected(waiters: usize, limit: usize) -> (Names, ConnectionId) {
        let mut roster = Names::default();
        (0..waiters).for_each(|waiter| roster.enqueue(waiter));
        let id = plan(&mut roster).to_open.unwrap();
        assert_eq!(plan(&mut roster).to_open, None, "a second one before the first SETTINGS");
        roster.add(id, "first", limit);
        (roster, id)
    }

    #[test]
    fn a_full_connection_brings_another() {
        let plan = plan(&mut connected(3, 2).0);
        assert_eq!(plan.grants, [(0, "first"), (1, "first")]);
        assert!(plan.to_open.is_some());
    }

    #[test]
    fn an_initial_limit_of_one_is_given_time_to_rise() {
        let (mut roster, id) = connected(3, 1);
        assert_eq!(plan(&mut roster).to_open, None);
        roster.set_limit(id, 1000);
        let plan = plan(&mut roster);
        assert_eq!((plan.grants.len(), plan.to_open), (2, None));
    }

    #[test]
    fn a_limit_that_shrinks_is_honoured() {
        let (mut roster, id) = connected(3, 3);
        plan(&mut roster);
        roster.set_limit(id, 2);
        roster.release(id);
        assert_eq!(roster.take_if_first(), None);
        roster.release(id);
        assert_eq!(roster.take_if_first(), Some("first"));
    }

    #[test]
    fn an_idle_connection_is_checked_and_a_doubtful_one_replaced() {
        let (mut roster, id) = connected(1, 100);
        roster.set_health(id, Health::Idle);
        let first = plan(&mut roster);
        assert_eq!((first.grants.len(), first.to_check, first.to_open), (0, vec!["first"], None));
        roster.set_health(id, Health::Doubtful);
        assert!(plan(&mut roster).to_open.is_some());
    }

    #[test]
    fn a_failure_to_connect_turns_waiters_away_only_if_nothing_serves_them() {
        let (mut roster, first) = connected(3, 2);
        let second = plan(&mut roster).to_open.unwrap();
        roster.remove(second);
        assert_eq!(roster.waiters.len(), 1);
        roster.remove(first);
        let third = plan(&mut roster).to_open.unwrap();
        roster.remove(third);
        assert!(roster.waiters.is_empty());
    }

    #[test]
    fn connections_are_bounded() {
        let (mut roster, _) = connected(1000, 2);
        while let Some(id) = plan(&mut roster).to_open {
            roster.add(id, "another", 2);
        }
        assert_eq!(roster.entries.len(), MAX_CONNECTIONS);
    }
}
