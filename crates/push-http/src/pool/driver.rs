//! The task behind one connection: it moves the bytes, and watches for a peer that has gone silent.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::Duration;

use h2::{Ping, PingPong};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::connection::Connection;
use super::dial::{Dialer, Transport, poll_closed};
use super::roster::{Health, Roster};
use super::traffic::Traffic;
use super::{ConnectionId, Shared, Waiter};

const TICK: Duration = Duration::from_secs(1);
/// The silence after a request that brings a PING.
const PING_AFTER: Duration = Duration::from_secs(2);
/// When a PING has waited this long, new requests go elsewhere.
const PONG_LATE: Duration = Duration::from_secs(1);
/// When it has waited this much longer, the connection is dropped.
const PONG_GRACE: Duration = Duration::from_secs(4);
/// The idleness after which a router may have forgotten the connection.
const IDLE_AFTER: Duration = Duration::from_secs(30);
const CLOSE_AFTER: Duration = Duration::from_secs(3600);

/// A connection's place in the roster, which it loses however its task ends. It does not keep the
/// pool alive.
pub(super) struct Membership {
    shared: Weak<Shared>,
    id: ConnectionId,
}

impl Membership {
    pub(super) fn new(shared: &Arc<Shared>, id: ConnectionId) -> Self {
        Self { shared: Arc::downgrade(shared), id }
    }

    fn update(&self, change: impl FnOnce(&mut Roster<Arc<Connection>, Waiter>, ConnectionId)) {
        if let Some(shared) = self.shared.upgrade() {
            shared.update(|roster| change(roster, self.id));
        }
    }

    fn set_health(&self, health: Health) {
        self.update(|roster, id| roster.set_health(id, health));
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.update(Roster::remove);
    }
}

pub(super) async fn run(dialer: Dialer, member: Membership) {
    let (origin, traffic) = (dialer.origin(), Arc::<Traffic>::default());
    let (sender, mut transport) = match dialer.dial(traffic.clone()).await {
        Ok(halves) => halves,
        Err(cause) => {
            return tracing::warn!(%origin, %cause, "could not connect to a push provider");
        }
    };
    let Some(pings) = transport.ping_pong() else { return };
    let wanted = Arc::new(Notify::new());
    let connection = Connection { id: member.id, sender, traffic, wanted: wanted.clone() };
    let watch = Watch { member: &member, traffic: connection.traffic.clone(), wanted, pings };
    tokio::select! {
        biased;
        () = drive(transport, Arc::new(connection), &member) => {}
        () = watch.until_lost() => tracing::debug!(%origin, "dropped a silent connection"),
    }
}

/// Offers the connection to the pool, and keeps the roster up to date until it closes.
async fn drive(mut transport: Transport, connection: Arc<Connection>, member: &Membership) {
    let mut limit = transport.max_concurrent_send_streams();
    let mut offered = Some(Arc::downgrade(&connection));
    member.update(|roster, id| roster.add(id, connection, limit));
    poll_fn(|context| {
        let closed = poll_closed(&mut transport, context);
        let is_spent = |offered: &mut Weak<Connection>| {
            offered.upgrade().is_none_or(|connection| !connection.takes_streams())
        };
        if offered.take_if(is_spent).is_some() {
            member.update(Roster::remove);
        }
        let stated = transport.max_concurrent_send_streams();
        if stated != limit {
            limit = stated;
            member.update(|roster, id| roster.set_limit(id, limit));
        }
        closed
    })
    .await;
}

struct Watch<'a> {
    member: &'a Membership,
    traffic: Arc<Traffic>,
    wanted: Arc<Notify>,
    pings: PingPong,
}

impl Watch<'_> {
    /// Returns when the peer has stopped answering, or nobody has needed it for long.
    async fn until_lost(mut self) {
        let (mut reads, mut settled) = (self.traffic.reads.get(), 0);
        let mut silence = Duration::ZERO;
        sleep(TICK).await;
        self.member.set_health(Health::Ready);
        loop {
            // Requests that had ended before the peer was last heard from are owed nothing. Any
            // other is, even if its attempt has been given up since.
            let finished = self.traffic.finished.get();
            sleep(TICK).await;
            silence += TICK;
            if self.traffic.reads.get() != reads {
                (reads, settled, silence) = (self.traffic.reads.get(), finished, Duration::ZERO);
                continue;
            }
            let is_owed = self.traffic.requests.get() != settled;
            let is_alive = match (is_owed, silence) {
                (true, silence) if silence >= PING_AFTER => self.ping().await,
                (false, silence) if silence >= IDLE_AFTER => self.idle().await && self.ping().await,
                _ => continue,
            };
            if !is_alive {
                return;
            }
        }
    }

    /// Waits until a request wants the connection. False if none does.
    async fn idle(&self) -> bool {
        self.member.set_health(Health::Idle);
        let wanted = self.wanted.notified();
        // A request may have taken a stream just before the connection was marked.
        let mut wanted = pin!(wanted);
        if timeout(TICK, &mut wanted).await.is_ok() {
            return true;
        }
        self.traffic.requests.get() != self.traffic.finished.get()
            || timeout(CLOSE_AFTER, wanted).await.is_ok()
    }

    async fn ping(&mut self) -> bool {
        let mut pong = pin!(self.pings.ping(Ping::opaque()));
        let mut answer = timeout(PONG_LATE, &mut pong).await;
        if answer.is_err() {
            self.member.set_health(Health::Doubtful);
            answer = timeout(PONG_GRACE, pong).await;
        }
        let is_alive = matches!(answer, Ok(Ok(_)));
        if is_alive {
            self.member.set_health(Health::Ready);
        }
        is_alive
    }
}
