//! The short way to a provider. While a route has no backlog, its dispatcher sets some room aside.
//! The transaction that accepts a notification borrows that room, leases the deliveries as it makes
//! them, and hands the pushes over once it has committed. So they wait for one commit, not two.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use pushwell_domain::delivery::State;
use pushwell_domain::records::{Delivery, RouteKey};
use tokio::sync::mpsc;

use super::claim::{Claimed, Sends};
use super::lease::{self, Lease, Makings};
use crate::App;
use crate::error::Attempted;
use crate::unit::Unit;

/// A lease counts from the start of its transaction. One that has waited longer than this, as for a
/// recipient's lock, leaves its deliveries to the queue.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// A number of pushes for each route.
pub(super) type Room = BTreeMap<RouteKey, usize>;

/// Where an app's submissions find the room of a dispatcher in this process, if one runs.
#[derive(Default)]
pub(crate) struct Handover(Mutex<Weak<Desk>>);

struct Desk {
    books: Mutex<Books>,
    /// Unbounded, but each loan is for at least one push of the room.
    returns: mpsc::UnboundedSender<(Room, Returned)>,
}

#[derive(Default)]
struct Books {
    offered: Room,
    lent: Room,
}

/// Room that a transaction has borrowed. It goes back, with the pushes, when this is dropped.
pub(crate) struct Loan {
    room: Room,
    leased: Sends,
    committed: bool,
    returns: mpsc::UnboundedSender<(Room, Returned)>,
}

/// What became of a loan.
pub(super) enum Returned {
    Committed(Sends),
    /// A commit that seemed to fail may have happened. Its pushes must not start, but once they are
    /// settled as not sent, a retry need not wait out the lease. No other try has their ids.
    InDoubt(Vec<Lease>),
}

/// The dispatcher's side.
pub(super) struct Lender {
    desk: Arc<Desk>,
    returned: mpsc::UnboundedReceiver<(Room, Returned)>,
}

impl Handover {
    /// Borrows room on each route that has enough for all of its `deliveries`. A larger batch is
    /// left whole to the queue.
    fn borrow<'d>(&self, deliveries: impl Iterator<Item = &'d Delivery>) -> Option<Loan> {
        let desk = lock(&self.0).upgrade()?;
        let mut room = Room::new();
        for delivery in deliveries {
            *room.entry(delivery.route).or_default() += 1;
        }
        let Books { offered, lent } = &mut *lock(&desk.books);
        room.retain(|route, count| offered.get(route).is_some_and(|offered| offered >= count));
        for (route, count) in &room {
            *offered.entry(*route).or_default() -= count;
            *lent.entry(*route).or_default() += count;
        }
        let returns = desk.returns.clone();
        (!room.is_empty()).then(|| Loan { room, leased: Sends::new(), committed: false, returns })
    }
}

impl Loan {
    pub(crate) fn hand_over(mut self) {
        self.committed = true;
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let sends = std::mem::take(&mut self.leased);
        let returned = if self.committed {
            Returned::Committed(sends)
        } else {
            Returned::InDoubt(sends.into_values().flatten().map(|(lease, _)| lease).collect())
        };
        // If the dispatcher is gone, the leases lapse and another worker takes over.
        let _ = self.returns.send((std::mem::take(&mut self.room), returned));
    }
}

impl Lender {
    pub(super) fn new() -> Self {
        let (returns, returned) = mpsc::unbounded_channel();
        Self { desk: Arc::new(Desk { books: Mutex::default(), returns }), returned }
    }

    /// Sets `room` aside in place of what was before. What is out on loan counts towards it.
    pub(super) fn offer(&self, app: &App, mut room: Room) {
        *lock(&app.0.handover.0) = Arc::downgrade(&self.desk);
        let Books { offered, lent } = &mut *lock(&self.desk.books);
        for (route, count) in &mut room {
            *count = count.saturating_sub(lent.get(route).copied().unwrap_or(0));
        }
        *offered = room;
    }

    pub(super) fn withdraw(&self) {
        lock(&self.desk.books).offered.clear();
    }

    /// How much of a route's room is on offer or on loan, and so not the dispatcher's to use.
    pub(super) fn set_aside(&self, route: RouteKey) -> usize {
        let books = lock(&self.desk.books);
        [&books.offered, &books.lent].into_iter().filter_map(|room| room.get(&route)).sum()
    }

    pub(super) fn has_loans(&self) -> bool {
        lock(&self.desk.books).lent.values().any(|count| *count > 0)
    }

    /// Waits for a loan to come back. Its pushes must be started before anything else is claimed.
    pub(super) async fn next_return(&mut self) -> Returned {
        // The desk keeps a sender, so the channel never closes.
        let Some((room, returned)) = self.returned.recv().await else {
            return std::future::pending().await;
        };
        let lent = &mut lock(&self.desk.books).lent;
        for (route, count) in room {
            *lent.entry(route).or_default() -= count;
        }
        returned
    }
}

impl Unit<'_> {
    /// Leases those of some deliveries, fresh from `release`, that this process's worker has room
    /// for. Their notifications must be stored already, and the transaction must be the engine's own.
    pub(crate) async fn lease_for_worker(
        &mut self,
        deliveries: &mut Vec<Delivery>,
        makings: impl FnOnce() -> Makings,
    ) -> Attempted<()> {
        let now = self.now;
        if self.state.pause.is_some() || self.app.now().since(now) > LONGEST_WAIT {
            return Ok(());
        }
        let is_due = |each: &Delivery| each.life.state == State::Pending && each.life.due_at <= now;
        let due = deliveries.iter().filter(|each| is_due(each));
        let Some(mut loan) = self.app.0.handover.borrow(due) else { return Ok(()) };

        // Another worker may have held a route since the room was offered.
        let routes = self.rows.routes(self.app.key()).await?;
        let is_open = |key| {
            loan.room.contains_key(&key)
                && routes.iter().any(|route| route.key == key && route.health.hold.is_none())
        };
        let mut chosen: Vec<_> =
            deliveries.extract_if(.., |each| is_due(each) && is_open(each.route)).collect();
        let mut claimed = Claimed::new(now, routes);
        lease::lease_pushes(self, &mut chosen, makings(), &mut claimed).await?;
        deliveries.append(&mut chosen);
        loan.leased = claimed.sends;
        self.hand_over_after_commit(loan);
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
