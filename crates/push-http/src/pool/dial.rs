//! Opens a connection: DNS, TCP, TLS, and HTTP/2 as far as the peer's first SETTINGS.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use h2::client::SendRequest;
use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tracing::Dispatch;

use super::connection::REPLY_LIMIT;
use super::traffic::{Counted, Traffic};
use crate::{Origin, Tls};

const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// Short enough that an address which swallows packets leaves time for the next.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(4);
const CONNECTION_WINDOW: u32 = 4 * 1024 * 1024;
const MAX_REPLY_HEADERS: u32 = 32 * 1024;

/// The side of a connection that moves its bytes, for as long as it is polled.
pub(super) type Transport = h2::client::Connection<Counted<TlsStream<TcpStream>>>;

#[derive(Debug, thiserror::Error)]
pub(super) enum DialError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the server does not speak HTTP/2")]
    NotHttp2,
    // Without its cause, which may quote the peer's free text.
    #[error("the server ended the HTTP/2 handshake")]
    Handshake,
    #[error("the server did not answer in time")]
    Timeout,
}

#[derive(Clone)]
pub(super) struct Dialer {
    origin: Origin,
    tls: TlsConnector,
}

impl Dialer {
    pub(super) fn new(origin: Origin, tls: &Tls) -> Self {
        Self { origin, tls: Arc::new(tls.offering(&["h2"])).into() }
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(super) async fn dial(
        &self,
        traffic: Arc<Traffic>,
    ) -> Result<(SendRequest<Bytes>, Transport), DialError> {
        let dialing = async { handshake(Counted { socket: self.secure().await?, traffic }).await };
        timeout(DIAL_TIMEOUT, dialing).await.map_err(|_| DialError::Timeout)?
    }

    async fn secure(&self) -> Result<TlsStream<TcpStream>, DialError> {
        let name = ServerName::try_from(self.origin.host().to_owned()).map_err(io::Error::other)?;
        let socket = self.connect().await?;
        socket.set_nodelay(true)?;
        let socket = self.tls.connect(name, socket).await?;
        match socket.get_ref().1.alpn_protocol() {
            Some(b"h2") => Ok(socket),
            _ => Err(DialError::NotHttp2),
        }
    }

    /// Resolves the host afresh, since providers spread their load through DNS.
    async fn connect(&self) -> Result<TcpStream, DialError> {
        let mut failure = DialError::Io(io::ErrorKind::NotFound.into());
        for address in lookup_host((self.origin.host(), self.origin.port())).await? {
            failure = match timeout(ADDRESS_TIMEOUT, TcpStream::connect(address)).await {
                Ok(Ok(socket)) => return Ok(socket),
                Ok(Err(error)) => error.into(),
                Err(_) => DialError::Timeout,
            };
        }
        Err(failure)
    }
}

async fn handshake(
    socket: Counted<TlsStream<TcpStream>>,
) -> Result<(SendRequest<Bytes>, Transport), DialError> {
    let (sender, mut transport) = h2::client::Builder::new()
        // No stream is assumed, so a limit above zero shows that the peer's SETTINGS has come.
        .initial_max_send_streams(0)
        .initial_window_size(REPLY_LIMIT)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_header_list_size(MAX_REPLY_HEADERS)
        .enable_push(false)
        // Late replies to attempts that timed out must not add up to a reason to disconnect.
        .max_local_error_reset_streams(None)
        .handshake(socket)
        .await
        .map_err(|_| DialError::Handshake)?;
    poll_fn(|context| match poll_closed(&mut transport, context) {
        Poll::Ready(()) => Poll::Ready(Err(DialError::Handshake)),
        Poll::Pending if transport.max_concurrent_send_streams() > 0 => Poll::Ready(Ok(())),
        Poll::Pending => Poll::Pending,
    })
    .await?;
    Ok((sender, transport))
}

/// Moves a connection's bytes, with logging off: `h2` logs frames, which hold the peer's free text.
/// Why a connection closed is not kept, since each of its streams is told.
pub(super) fn poll_closed(transport: &mut Transport, context: &mut Context<'_>) -> Poll<()> {
    tracing::dispatcher::with_default(&Dispatch::none(), || Pin::new(transport).poll(context))
        .map(drop)
}
