//! What stands around every handler: a cap on requests in flight, and an answer for a panic.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::header::CONNECTION;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use tokio::sync::Semaphore;

use crate::problem::{Problem, ProblemCode};

const MOST_IN_FLIGHT: usize = 2048;
/// hyper reads past an unread body of about this size, and closes the connection for a longer one.
const MOST_SKIPPED: u64 = 4096;

/// One cap, for any number of routers.
pub(crate) struct Guard(Arc<Semaphore>);

impl Guard {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(MOST_IN_FLIGHT)))
    }

    pub(crate) fn around(&self, router: Router) -> Router {
        router.layer(from_fn_with_state(self.0.clone(), admit))
    }
}

async fn admit(State(places): State<Arc<Semaphore>>, request: Request, next: Next) -> Response {
    let long_body = request.body().size_hint().upper().is_none_or(|size| size > MOST_SKIPPED);
    let mut response = match places.try_acquire() {
        // A busy process is alive, and a restart would only add to the load.
        Err(_) if request.uri().path() != "/healthz" => {
            ProblemCode::Overloaded.because("too many requests are being handled").into_response()
        }
        _place => AssertUnwindSafe(next.run(request))
            .catch_unwind()
            .await
            .unwrap_or_else(|_| fault().into_response()),
    };
    // The body may be unread, and a client that is not told would reuse the closing connection.
    if long_body && response.status().as_u16() >= 400 {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Reports a panic, but not its message, which may hold content.
pub(crate) fn fault() -> Problem {
    tracing::error!("a request handler panicked");
    ProblemCode::InternalError.because("the server has a fault")
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use axum::routing::get;
    use hyper::service::Service;
    use hyper_util::service::TowerToHyperService;

    use super::*;

    #[tokio::test]
    async fn past_the_cap_only_the_liveness_probe_is_served() {
        let router = Router::new().route("/stuck", get(std::future::pending::<()>));
        let service = TowerToHyperService::new(Guard::new().around(router.fallback(async || ())));
        let call = |path| Box::pin(service.call(Request::get(path).body(Body::empty()).unwrap()));

        let mut stuck: Vec<_> = (0..MOST_IN_FLIGHT).map(|_| call("/stuck")).collect();
        assert!(stuck.iter_mut().all(|request| request.now_or_never().is_none()));
        assert_eq!(call("/other").await.unwrap().status(), 429);
        assert_eq!(call("/healthz").await.unwrap().status(), 200);
        stuck.pop();
        assert_eq!(call("/other").await.unwrap().status(), 200);
    }
}
