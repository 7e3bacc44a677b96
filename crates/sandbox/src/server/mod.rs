//! The listener, and the life of a connection.

mod http1;
mod http2;
mod wire;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{broadcast, watch};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::exchange::{Action, Request, Response};
use crate::providers::{self, apns};
use crate::state::State;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

/// An order to every open connection.
#[derive(Clone)]
pub(crate) enum Command {
    GoAway(String),
    Reset,
    ResetIfIdle,
    Freeze,
}

enum Ending {
    Closed,
    Reset,
    Frozen,
}

/// What the requests of one connection share.
pub(crate) struct Connection {
    pub(crate) state: Arc<State>,
    pub(crate) apns: Mutex<apns::Binding>,
    /// False while the connection is held to one stream.
    trusted: watch::Sender<bool>,
    in_flight: AtomicUsize,
    hang_up: CancellationToken,
    go_away: CancellationToken,
    go_away_data: OnceLock<String>,
}

/// Serves until the guard is dropped.
pub(crate) fn spawn(listener: TcpListener, tls: ServerConfig, state: Arc<State>) -> DropGuard {
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
        loop {
            match listener.accept().await {
                Ok((socket, _)) => {
                    let serving = serve(socket, acceptor.clone(), state.clone());
                    tokio::spawn(stop.child_token().run_until_cancelled_owned(serving));
                }
                // Most likely out of file descriptors, until some connection closes.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }));
    guard
}

async fn serve(socket: TcpStream, acceptor: TlsAcceptor, state: Arc<State>) {
    let commands = state.commands.subscribe();
    let _ = socket.set_nodelay(true);
    let Ok(Ok(mut tls)) = tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(socket)).await
    else {
        return;
    };
    let connection = Connection::open(state);
    let is_http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
    let speaking = async {
        if is_http2 {
            http2::serve(&mut tls, &connection).await;
        } else {
            http1::serve(&mut tls, &connection).await;
        }
    };
    let ending = tokio::select! {
        biased;
        ending = connection.obey(commands) => ending,
        () = connection.hang_up.cancelled() => Ending::Reset,
        () = speaking => Ending::Closed,
    };
    let (mut socket, _) = tls.into_inner();
    // The connection is over whether or not these succeed.
    match ending {
        Ending::Reset => drop(socket.set_zero_linger()),
        Ending::Frozen => drop(tokio::io::copy(&mut socket, &mut tokio::io::sink()).await),
        Ending::Closed => {}
    }
}

impl Connection {
    fn open(state: Arc<State>) -> Self {
        state.count(|stats| {
            stats.connections += 1;
            stats.open_connections += 1;
        });
        Self {
            trusted: watch::Sender::new(!state.settings.one_stream_at_first),
            state,
            apns: Mutex::default(),
            in_flight: AtomicUsize::new(0),
            hang_up: CancellationToken::new(),
            go_away: CancellationToken::new(),
            go_away_data: OnceLock::new(),
        }
    }

    /// Lifts the initial limit of one stream.
    pub(crate) fn trust(&self) {
        self.trusted.send_if_modified(|trusted| !std::mem::replace(trusted, true));
    }

    fn stream_limit(&self) -> u32 {
        let limit = *self.state.stream_limit.borrow();
        if *self.trusted.borrow() { limit } else { limit.min(1) }
    }

    async fn obey(&self, mut commands: broadcast::Receiver<Command>) -> Ending {
        loop {
            match commands.recv().await {
                Ok(Command::GoAway(data)) => {
                    self.go_away_data.get_or_init(|| data);
                    self.go_away.cancel();
                }
                Ok(Command::ResetIfIdle) if self.in_flight.load(Ordering::Relaxed) > 0 => {}
                Ok(Command::Reset | Command::ResetIfIdle) => return Ending::Reset,
                Ok(Command::Freeze) => return Ending::Frozen,
                Err(broadcast::error::RecvError::Lagged(_)) => {}
                Err(broadcast::error::RecvError::Closed) => return Ending::Closed,
            }
        }
    }

    /// The response, or none to refuse the stream. Never returns if the sender is to hear nothing.
    async fn answer(&self, request: Request) -> Option<Response> {
        let _in_flight = InFlight::enter(&self.in_flight);
        match providers::route(self, &request).due().await {
            Action::Respond(response) => return Some(response),
            Action::RefuseStream => return None,
            Action::HangUp => self.hang_up.cancel(),
            Action::Silence => {}
        }
        std::future::pending().await
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.state.count(|stats| stats.open_connections -= 1);
    }
}

struct InFlight<'a>(&'a AtomicUsize);

impl<'a> InFlight<'a> {
    fn enter(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

type Tls = tokio_rustls::server::TlsStream<TcpStream>;
