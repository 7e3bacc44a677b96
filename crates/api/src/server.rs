//! Connections: how many there may be, how long they may dawdle, and how they end.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// Further ones wait in the listener's backlog.
const MOST_CONNECTIONS: usize = 4096;
/// Bounds the headers of a request, and what is buffered of its body.
const BUFFER: usize = 64 * 1024;
/// It covers the wait between requests too, so it outlasts the usual 60 s of a proxy's idle pool.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// At this age a connection ends after its request, and at twice this age whatever it is doing.
const LIFETIME: Duration = Duration::from_secs(30 * 60);
const LINGER: Duration = Duration::from_secs(5);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(25);

/// Serves `router` until `shutdown`, and then for as long as begun requests need, within the grace.
pub(crate) async fn run(
    mut listener: TcpListener,
    router: Router,
    shutdown: impl Future<Output = ()>,
) {
    let (mut shutdown, stopping) = (pin!(shutdown), CancellationToken::new());
    let mut connections = JoinSet::new();
    loop {
        // axum's `accept` waits out errors such as too many open files.
        let accepting = axum::serve::Listener::accept(&mut listener);
        tokio::select! {
            () = &mut shutdown => break,
            Some(_) = connections.join_next() => {}
            (stream, _) = accepting, if connections.len() < MOST_CONNECTIONS => {
                connections.spawn(converse(stream, router.clone(), stopping.child_token()));
            }
        }
    }
    drop(listener);
    stopping.cancel();
    let finishing = async { while connections.join_next().await.is_some() {} };
    if timeout(SHUTDOWN_GRACE, finishing).await.is_err() {
        tracing::warn!(connections = connections.len(), "stopped with requests unanswered");
        connections.shutdown().await;
    }
}

/// An error here is a client that went away or spoke no HTTP, which is nothing to log.
async fn converse(mut stream: TcpStream, router: Router, stopping: CancellationToken) {
    _ = stream.set_nodelay(true);
    {
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(BUFFER)
            .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router));
        let mut connection = pin!(connection);
        let ending = stopping.run_until_cancelled(sleep(LIFETIME));
        tokio::select! {
            biased;
            _ = &mut connection => {}
            _ = ending => {
                connection.as_mut().graceful_shutdown();
                _ = timeout(LIFETIME, connection).await;
            }
        }
    }
    stopping.run_until_cancelled(timeout(LINGER, linger(stream))).await;
}

/// Discards what the client still sends. Closing on unread bytes resets the connection, and the
/// client would lose the answer that says why its body was not wanted.
async fn linger(mut stream: TcpStream) -> std::io::Result<u64> {
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
