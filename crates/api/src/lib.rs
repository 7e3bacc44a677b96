//! HTTP in and out: the API and the dashboard. Its routes are a promise; its Rust items only join it
//! to the `pushwell` crate, and are outside the stability promise.

mod cors;
mod dashboard;
mod extract;
mod guard;
mod input;
mod openapi;
mod problem;
mod routes;
mod server;
mod settings;
mod state;

pub use settings::{ApiSettings, AppAccess, MetricsSource, PhonePush, PhoneSource};

/// Serves until `shutdown` completes, and then answers the requests that it has begun.
pub async fn serve(
    listener: tokio::net::TcpListener,
    settings: ApiSettings,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<()> {
    let guard = guard::Guard::new();
    // CORS goes outside the guard, so that a page can read a 429, and never around the dashboard.
    let api = cors::allow(&settings.cors_origins, guard.around(routes::router(&settings)))?;
    let router = guard.around(dashboard::router(&settings)).merge(api);
    server::run(listener, router.with_state(()), shutdown).await;
    Ok(())
}
