//! One request and its reply, on one connection.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use h2::RecvStream;
use h2::client::SendRequest;
use http::{Request, Response};
use tokio::sync::Notify;

use super::ConnectionId;
use super::traffic::Traffic;
use crate::Reply;
use crate::resend::NoReply;

/// The most of a reply's body that is read.
pub(super) const REPLY_LIMIT: u32 = 64 * 1024;

/// The sending side of a connection. When the last handle goes, the connection closes.
pub(super) struct Connection {
    pub(super) id: ConnectionId,
    pub(super) sender: SendRequest<Bytes>,
    pub(super) traffic: Arc<Traffic>,
    /// Tells the driver of an idle connection that a request waits for it.
    pub(super) wanted: Arc<Notify>,
}

/// Counts a request as open for as long as it lives.
struct Open<'a>(&'a Traffic);

impl<'a> Open<'a> {
    fn new(traffic: &'a Traffic) -> Self {
        traffic.requests.raise();
        Self(traffic)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.finished.raise();
    }
}

impl Connection {
    /// False once the peer has sent GOAWAY, the socket has failed or the stream ids have run out.
    pub(super) fn takes_streams(&self) -> bool {
        let ready = self.sender.clone().poll_ready(&mut Context::from_waker(Waker::noop()));
        !matches!(ready, Poll::Ready(Err(_)))
    }

    pub(super) async fn exchange(&self, request: Request<Bytes>) -> Result<Reply, NoReply> {
        let _open = Open::new(&self.traffic);
        let writes_before = self.traffic.writes.get();
        let response = {
            let (head, body) = request.into_parts();
            let started = self.sender.clone().send_request(Request::from_parts(head, ()), false);
            let (response, mut stream) = started.map_err(|_| NoReply::Unprocessed)?;
            // This fails only if the stream has ended already, and then the response says why.
            let _ = stream.send_data(body, true);
            response
        };
        match response.await {
            Ok(response) => read(response).await.map_err(|_| NoReply::Unknown),
            // The socket was found dead before anything more was written to it.
            Err(error) if error.is_io() && self.traffic.writes.get() == writes_before => {
                Err(NoReply::Unprocessed)
            }
            Err(error) => Err(NoReply::of(&error)),
        }
    }
}

async fn read(response: Response<RecvStream>) -> Result<Reply, h2::Error> {
    let (head, mut stream) = response.into_parts();
    let mut body = Vec::new();
    while !stream.is_end_stream()
        && let Some(chunk) = stream.data().await
    {
        let chunk = chunk?;
        stream.flow_control().release_capacity(chunk.len())?;
        if body.len() + chunk.len() > REPLY_LIMIT as usize {
            body = Vec::new();
            break;
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
}
