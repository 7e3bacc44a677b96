//! Letting pages on other origins call the API.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderName, HeaderValue, Method};
use tower_http::cors::{AllowOrigin, CorsLayer};

const PREFLIGHT_LIFE: Duration = Duration::from_secs(3600);

/// Opens `router` to `origins`, of which `*` stands for all.
pub(crate) fn allow(origins: &[String], router: Router) -> io::Result<Router> {
    let allowed = match origins {
        [] => return Ok(router),
        _ if origins.iter().any(|origin| origin.trim() == "*") => AllowOrigin::any(),
        _ => AllowOrigin::list(origins.iter().map(as_sent).collect::<io::Result<Vec<_>>>()?),
    };
    let layer = CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE])
        .allow_headers([AUTHORIZATION, CONTENT_TYPE, HeaderName::from_static("idempotency-key")])
        .expose_headers([RETRY_AFTER])
        .max_age(PREFLIGHT_LIFE);
    Ok(router.layer(layer))
}

/// An origin as browsers send it: in lower case, and with no slash at its end.
fn as_sent(origin: impl AsRef<str>) -> io::Result<HeaderValue> {
    let origin = origin.as_ref().trim().trim_end_matches('/').to_ascii_lowercase();
    HeaderValue::from_str(&origin).ok().filter(|_| origin.contains("://")).ok_or_else(|| {
        let message = "server.cors_origins must hold origins, such as https://example.com, or *";
        io::Error::new(io::ErrorKind::InvalidInput, message)
    })
}
