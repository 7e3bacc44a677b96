//! One environment of APNs: its connections and its key.

use std::sync::Arc;

use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{Method, Request};
use pushwell_domain::Timestamp;
use pushwell_domain::delivery::{Failure, Report};
use pushwell_domain::ports::clock::Clock;
use pushwell_push_http::{Pool, unsendable};

use crate::classify::{Remedy, classify, remedy};
use crate::device_token;
use crate::provider_token::ProviderTokens;
use crate::render::Rendered;

/// How often a push is sent again on a new connection because a reply asks for that.
const MAX_RESENDS: usize = 2;

pub(crate) struct Gateway {
    pub(crate) name: &'static str,
    pub(crate) pool: Pool,
    pub(crate) tokens: Arc<ProviderTokens>,
    pub(crate) clock: Arc<dyn Clock>,
}

impl Gateway {
    /// Sends what `render` makes to one device. It is called, with the time, once a stream is free.
    pub(crate) async fn send(
        &self,
        device_token: &str,
        render: impl Fn(Timestamp) -> Result<Rendered, Report>,
    ) -> Report {
        if !device_token::is_hex(device_token) {
            return Report::failed(Failure::BadToken).isolated();
        }
        let mut resends_left = MAX_RESENDS;
        loop {
            let mut used_token = None;
            let sending = self.pool.send(|| {
                let now = self.clock.now();
                let mut rendered = render(now)?;
                let token = used_token.insert(self.tokens.authorization(now)?);
                rendered.headers.insert(AUTHORIZATION, token.clone());
                self.request(device_token, rendered).map_err(unsendable)
            });
            let (reply, connection) = match sending.await {
                Ok(answered) => answered,
                Err(report) => return report,
            };
            let report = classify(&reply, self.clock.now());
            let Some(remedy) = remedy(&report) else { return report };
            if let (Remedy::RenewAndResend, Some(expired)) = (remedy, &used_token) {
                self.tokens.discard(expired);
            }
            self.pool.retire(connection);
            if remedy == Remedy::Reconnect || resends_left == 0 {
                return report;
            }
            resends_left -= 1;
        }
    }

    fn request(&self, device_token: &str, rendered: Rendered) -> http::Result<Request<Bytes>> {
        let mut request = Request::new(rendered.payload.into());
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.pool.origin().join(["/3/device/", device_token].concat())?;
        *request.headers_mut() = rendered.headers;
        Ok(request)
    }
}
