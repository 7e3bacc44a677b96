//! Long-lived HTTP/2 connections to one origin.
//!
//! `roster` decides who gets a stream and when to connect, and does no I/O. Each connection has a
//! task, in `driver`, that moves its bytes and tells the roster what it learns.

mod connection;
mod dial;
mod driver;
mod roster;
mod traffic;

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use http::Request;
use pushwell_domain::delivery::Report;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::Instant;

use self::connection::Connection;
use self::dial::Dialer;
use self::roster::Roster;
use crate::resend::{MAX_SENDS, NoReply, connection_fault};
use crate::{Origin, Reply, Tls};

/// Names one of a pool's connections.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConnectionId(u64);

/// Long-lived HTTP/2 connections to one origin: as few as the peer's stream limit allows.
/// Dropping the pool closes them.
pub struct Pool(Arc<Shared>);

struct Shared {
    dialer: Dialer,
    roster: Mutex<Roster<Arc<Connection>, Waiter>>,
}

/// A request's place in the queue. It is dropped when no connection can be made.
type Waiter = oneshot::Sender<Stream>;

/// The right to one stream of a connection, which goes back to the pool when it is dropped.
struct Stream {
    shared: Arc<Shared>,
    connection: Arc<Connection>,
}

impl Pool {
    /// A pool that connects when it is first used.
    pub fn new(origin: Origin, tls: &Tls) -> Self {
        Self(Arc::new(Shared { dialer: Dialer::new(origin, tls), roster: Mutex::default() }))
    }

    /// Where the pool connects to.
    pub fn origin(&self) -> &Origin {
        self.0.dialer.origin()
    }

    /// Waits for a stream and sends what `build` then makes, calling it again before each resend.
    /// The error is the report of a request that was not built or not answered.
    ///
    /// Dropping the future cancels its own stream and nothing else.
    pub async fn send(
        &self,
        mut build: impl FnMut() -> Result<Request<Bytes>, Report>,
    ) -> Result<(Reply, ConnectionId), Report> {
        for _ in 0..MAX_SENDS {
            let Some(stream) = self.stream().await else { break };
            let connection = &stream.connection;
            let result = connection.exchange(build()?).await;
            if result.is_err() && !connection.takes_streams() {
                self.retire(connection.id);
            }
            match result {
                Ok(reply) => return Ok((reply, connection.id)),
                Err(NoReply::Unprocessed) => {}
                Err(NoReply::Unknown) => break,
            }
        }
        Err(connection_fault())
    }

    /// Sends nothing more on a connection. It closes once its open streams have their replies.
    pub fn retire(&self, id: ConnectionId) {
        self.0.update(|roster| roster.remove(id));
    }

    async fn stream(&self) -> Option<Stream> {
        let queued = self.0.update(|roster| {
            roster.take_if_first().ok_or_else(|| {
                let (waiter, turn) = oneshot::channel();
                roster.enqueue(waiter);
                turn
            })
        });
        match queued {
            Ok(connection) => Some(Stream { shared: self.0.clone(), connection }),
            Err(turn) => turn.await.ok(),
        }
    }
}

impl Shared {
    /// Changes the roster, and then does what it asks for, outside the lock.
    fn update<T>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Roster<Arc<Connection>, Waiter>) -> T,
    ) -> T {
        let (result, plan) = {
            let mut roster = self.roster.lock().unwrap_or_else(PoisonError::into_inner);
            (change(&mut roster), roster.plan(Waiter::is_closed, Instant::now))
        };
        for (waiter, connection) in plan.grants {
            // If the waiter has just left, the stream is dropped and so given back.
            let _ = waiter.send(Stream { shared: self.clone(), connection });
        }
        for connection in plan.to_check {
            connection.wanted.notify_one();
        }
        if let Some(id) = plan.to_open {
            let opening = driver::Membership::new(self, id);
            // A runtime that is shutting down drops the task, which counts as a failure to connect.
            if let Ok(runtime) = Handle::try_current() {
                runtime.spawn(driver::run(self.dialer.clone(), opening));
            }
        }
        result
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.shared.update(|roster| roster.release(self.connection.id));
    }
}
