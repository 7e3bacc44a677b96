//! A worker's own port: `/metrics` and `/healthz`, with no need of the `api` feature.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::Metrics;

const MOST_CONNECTIONS: usize = 64;
const CONNECTION_LIFETIME: Duration = Duration::from_secs(15);
const AFTER_ACCEPT_FAILS: Duration = Duration::from_secs(1);

struct Site {
    metrics: Metrics,
    admin_key: Option<SecretString>,
}

/// Serves until it is dropped, one request to a connection.
pub(crate) async fn serve_metrics(
    listener: TcpListener,
    metrics: Metrics,
    admin_key: Option<SecretString>,
) {
    let site = Arc::new(Site { metrics, admin_key });
    let mut connections = JoinSet::new();
    loop {
        if connections.len() >= MOST_CONNECTIONS {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(site.clone().converse(stream))),
            Err(_) => sleep(AFTER_ACCEPT_FAILS).await,
        }
    }
}

impl Site {
    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let site = &*self;
        let service = service_fn(|request: Request<_>| async move {
            Ok::<_, Infallible>(site.answer(request.map(drop)).await)
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
        // A client that stalls or hangs up harms only its own scrape.
        let _ = timeout(CONNECTION_LIFETIME, connection).await;
    }

    async fn answer(&self, request: Request<()>) -> Response<String> {
        let reads = matches!(*request.method(), Method::GET | Method::HEAD);
        let (status, body) = match request.uri().path() {
            "/healthz" | "/metrics" if !reads => (StatusCode::METHOD_NOT_ALLOWED, String::new()),
            "/healthz" => (StatusCode::OK, "ok\n".to_owned()),
            "/metrics" if self.admits(request.headers()) => {
                (StatusCode::OK, self.metrics.render().await)
            }
            "/metrics" => (StatusCode::UNAUTHORIZED, "the admin key is needed\n".to_owned()),
            _ => (StatusCode::NOT_FOUND, "there are only /metrics and /healthz\n".to_owned()),
        };
        let mut response = Response::new(body);
        *response.status_mut() = status;
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4"));
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let Some(key) = &self.admin_key else { return true };
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        given.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && given.trim().as_bytes().ct_eq(key.expose_secret().as_bytes()).into()
        })
    }
}
