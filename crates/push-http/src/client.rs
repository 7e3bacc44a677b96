//! Requests to any HTTPS origin, over whichever HTTP it speaks.

use std::error::Error;
use std::iter::successors;
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use pushwell_domain::Invalid;
use pushwell_domain::delivery::Report;

use crate::resend::{MAX_SENDS, NoReply, connection_fault};
use crate::{Reply, Tls, unsendable};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_DEADLINE: Duration = Duration::from_secs(5);

/// Sends to any HTTPS origin. It follows no redirect and uses no proxy.
#[derive(Debug, Clone)]
pub struct Client {
    inner: reqwest::Client,
    reply_limit: usize,
}

impl Client {
    /// A client that reads at most `reply_limit` bytes of a reply. This does no I/O.
    pub fn new(tls: &Tls, reply_limit: usize) -> Result<Self, Invalid> {
        let inner = reqwest::Client::builder()
            .tls_backend_preconfigured(tls.offering(&["h2", "http/1.1"]))
            .https_only(true)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            // Resending is done here, where the request can be built afresh.
            .retry(reqwest::retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_keep_alive_timeout(PING_DEADLINE)
            .http2_keep_alive_while_idle(true)
            .user_agent(concat!("pushwell/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|_| Tls::unusable())?;
        Ok(Self { inner, reply_limit })
    }

    /// Sends what `build` makes, calling it again before each resend. The error is the report of
    /// a request that was not built or not answered.
    pub async fn send(
        &self,
        mut build: impl FnMut() -> Result<Request<Bytes>, Report>,
    ) -> Result<Reply, Report> {
        for _ in 0..MAX_SENDS {
            let request = reqwest::Request::try_from(build()?).map_err(unsendable)?;
            match self.inner.execute(request).await {
                Ok(response) => return self.read(response).await.map_err(|_| connection_fault()),
                Err(error) if judge(&error) == NoReply::Unprocessed => {}
                Err(error) => {
                    log_connect_error(&error);
                    break;
                }
            }
        }
        Err(connection_fault())
    }

    async fn read(&self, mut response: reqwest::Response) -> reqwest::Result<Reply> {
        let mut reply = Reply::new(response.status().as_u16(), Vec::new());
        reply.headers = std::mem::take(response.headers_mut());
        while let Some(chunk) = response.chunk().await? {
            if reply.body.len() + chunk.len() > self.reply_limit {
                reply.body = Vec::new();
                break;
            }
            reply.body.extend_from_slice(&chunk);
        }
        Ok(reply)
    }
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    successors(error.source(), |&cause| cause.source())
}

fn judge(error: &reqwest::Error) -> NoReply {
    causes(error).find_map(|cause| cause.downcast_ref()).map_or(NoReply::Unknown, NoReply::of)
}

/// Logs the host and the root cause only: the error itself quotes the URL, which may be a secret.
fn log_connect_error(error: &reqwest::Error) {
    if let Some(cause) = causes(error).last().filter(|_| error.is_connect()) {
        let host = error.url().and_then(|url| url.host_str());
        tracing::warn!(host, %cause, "could not connect to a push provider");
    }
}
