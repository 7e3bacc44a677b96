//! Requests to any HTTPS origin, over whichever HTTP it speaks.

use std::collections::HashSet;
use std::error::Error;
use std::iter::successors;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Version};
use pushwell_domain::Invalid;
use pushwell_domain::delivery::Report;
use reqwest::ClientBuilder;

use crate::resend::{MAX_SENDS, NoReply, connection_fault};
use crate::{Reply, Tls, unsendable};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(15);
const PING_DEADLINE: Duration = Duration::from_secs(5);
const MAX_ORIGINS: usize = 1024;

/// Sends to any HTTPS origin. It follows no redirect and uses no proxy.
#[derive(Debug)]
pub struct Client {
    /// Lets the server choose the protocol, and so opens a connection for every request that
    /// finds none.
    negotiating: reqwest::Client,
    /// For the origins that chose HTTP/2. However many requests find a connection gone, they
    /// share one new one.
    multiplexing: reqwest::Client,
    speaks_http2: Mutex<HashSet<url::Origin>>,
    reply_limit: usize,
}

impl Client {
    /// A client that reads at most `reply_limit` bytes of a reply. This does no I/O.
    pub fn new(tls: &Tls, reply_limit: usize) -> Result<Self, Invalid> {
        let build = |builder: ClientBuilder| builder.build().map_err(|_| Tls::unusable());
        Ok(Self {
            negotiating: build(builder(tls, &["h2", "http/1.1"]))?,
            multiplexing: build(builder(tls, &["h2"]).http2_prior_knowledge())?,
            speaks_http2: Mutex::default(),
            reply_limit,
        })
    }

    /// Sends what `build` makes, calling it again before each resend. The error is the report of
    /// a request that was not built or not answered.
    pub async fn send(
        &self,
        mut build: impl FnMut() -> Result<Request<Bytes>, Report>,
    ) -> Result<Reply, Report> {
        for _ in 0..MAX_SENDS {
            let request = reqwest::Request::try_from(build()?).map_err(unsendable)?;
            let origin = request.url().origin();
            let is_known = self.speaks_http2().contains(&origin);
            let client = if is_known { &self.multiplexing } else { &self.negotiating };
            match client.execute(request).await {
                Ok(response) => {
                    if !is_known && response.version() == Version::HTTP_2 {
                        self.remember(origin);
                    }
                    return self.read(response).await.map_err(|_| connection_fault());
                }
                Err(error) if judge(&error) == NoReply::Unprocessed => {}
                Err(error) => {
                    // It may have stopped speaking HTTP/2.
                    self.speaks_http2().remove(&origin);
                    log_connect_error(&error);
                    break;
                }
            }
        }
        Err(connection_fault())
    }

    fn remember(&self, origin: url::Origin) {
        let mut origins = self.speaks_http2();
        if origins.len() >= MAX_ORIGINS {
            origins.clear();
        }
        origins.insert(origin);
    }

    fn speaks_http2(&self) -> MutexGuard<'_, HashSet<url::Origin>> {
        self.speaks_http2.lock().unwrap_or_else(PoisonError::into_inner)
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

fn builder(tls: &Tls, protocols: &[&str]) -> ClientBuilder {
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls.offering(protocols))
        .https_only(true)
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        // Resending is done above, where the request can be built afresh.
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .http2_keep_alive_timeout(PING_DEADLINE)
        .http2_keep_alive_while_idle(true)
        .user_agent(concat!("pushwell/", env!("CARGO_PKG_VERSION")))
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    successors(error.source(), |&cause| cause.source())
}

fn judge(error: &reqwest::Error) -> NoReply {
    // `hyper` calls a request canceled when its connection ended before it was written.
    if causes(error).any(|cause| cause.downcast_ref().is_some_and(hyper::Error::is_canceled)) {
        return NoReply::Unprocessed;
    }
    causes(error).find_map(|cause| cause.downcast_ref()).map_or(NoReply::Unknown, NoReply::of)
}

/// Logs the host and the root cause only: the error itself quotes the URL, which may be a secret.
fn log_connect_error(error: &reqwest::Error) {
    if let Some(cause) = causes(error).last().filter(|_| error.is_connect()) {
        let host = error.url().and_then(|url| url.host_str());
        tracing::warn!(host, %cause, "could not connect to a push provider");
    }
}
