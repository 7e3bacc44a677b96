//! What is chosen before the start.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::net::TcpListener;

use crate::state::State;
use crate::{Error, Push, Sandbox, credentials, server};

type Observer = Box<dyn Fn(&Push) + Send + Sync>;

/// The settings of a [`Sandbox`].
#[must_use]
pub struct Builder {
    port: u16,
    pub(crate) keep: usize,
    pub(crate) stream_limit: u32,
    pub(crate) one_stream_at_first: bool,
    pub(crate) expo_needs_token: bool,
    pub(crate) access_token_lifetime: Duration,
    pub(crate) patience: Duration,
    pub(crate) clock: Box<dyn Fn() -> SystemTime + Send + Sync>,
    pub(crate) observer: Option<Observer>,
}

impl Builder {
    pub(crate) fn new() -> Self {
        Self {
            port: 0,
            keep: 10_000,
            stream_limit: 1000,
            one_stream_at_first: false,
            expo_needs_token: true,
            access_token_lifetime: Duration::from_secs(3599),
            patience: Duration::from_secs(30),
            clock: Box::new(SystemTime::now),
            observer: None,
        }
    }

    /// Listens on this loopback port instead of a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Keeps only the newest pushes, 10,000 by default. A load run keeps 0 and reads
    /// [`Sandbox::stats`] or [`observe`](Self::observe)s.
    pub fn keep(self, keep: usize) -> Self {
        Self { keep, ..self }
    }

    /// Calls `observer` with each push as it arrives. It must not block.
    pub fn observe(self, observer: impl Fn(&Push) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Allows this many HTTP/2 streams at once on a connection, 1,000 by default.
    pub fn stream_limit(self, stream_limit: u32) -> Self {
        Self { stream_limit, ..self }
    }

    /// Allows a connection one stream until it shows a valid APNs token, as Apple does.
    /// A request to another provider lifts the limit too.
    pub fn one_stream_at_first(self) -> Self {
        Self { one_stream_at_first: true, ..self }
    }

    /// Lets Expo requests in without an access token. A wrong one is still refused.
    pub fn expo_without_token(self) -> Self {
        Self { expo_needs_token: false, ..self }
    }

    /// How long Google's access tokens last, 3,599 seconds by default.
    pub fn access_token_lifetime(self, access_token_lifetime: Duration) -> Self {
        Self { access_token_lifetime, ..self }
    }

    /// How long the `wait_for` methods wait, 30 seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Judges tokens and stamps pushes by this clock, for a sender that runs on a manual one.
    pub fn clock(self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// Makes the credentials and starts serving on the current Tokio runtime.
    pub async fn start(self) -> Result<Sandbox, Error> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await?;
        let origin = format!("https://{}", listener.local_addr()?);
        let (credentials, keys, tls) =
            tokio::task::spawn_blocking(move || credentials::generate(origin))
                .await
                .map_err(Error::credentials)??;
        let state = Arc::new(State::new(self, credentials, keys));
        let running = server::spawn(listener, tls, state.clone());
        Ok(Sandbox { state, _running: running })
    }
}
