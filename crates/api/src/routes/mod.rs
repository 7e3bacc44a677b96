//! The routes, one subject a file. A handler only translates; the engine decides.

mod acks;
mod broadcasts;
mod control;
mod deliveries;
mod devices;
mod history;
mod notifications;
mod preferences;
mod recipients;
mod service;
mod submission;
mod topics;

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, on};
use utoipa::openapi::HttpMethod;

use crate::ApiSettings;
use crate::openapi::{Document, Signature};
use crate::problem::ProblemCode;
use crate::state::{Api, Shared};

pub(crate) fn router(settings: &ApiSettings) -> Router {
    let Routes { router, document } = Routes::default()
        .subject("Notifications", notifications::mount)
        .subject("Deliveries", deliveries::mount)
        .subject("Control", control::mount)
        .subject("Devices", devices::mount)
        .subject("Preferences", preferences::mount)
        .subject("History", history::mount)
        .subject("Recipients", recipients::mount)
        .subject("Topics", topics::mount)
        .subject("Broadcasts", broadcasts::mount)
        .subject("Acknowledgements", acks::mount)
        .subject("Service", service::mount);
    router
        .fallback(async || ProblemCode::NotFound.because("there is no such route"))
        .method_not_allowed_fallback(async || {
            ProblemCode::MethodNotAllowed.because("this route takes only the methods in Allow")
        })
        .with_state(Shared::new(settings, document.finish()))
}

/// The router and its OpenAPI document, which grow together so that neither can lack a route.
#[derive(Default)]
struct Routes {
    router: Router<Api>,
    document: Document,
}

impl Routes {
    fn subject(mut self, tag: &'static str, mount: fn(Self) -> Self) -> Self {
        self.document.begin(tag);
        mount(self)
    }

    /// Serves and documents `handler` where its `#[utoipa::path]` attribute, which made `P`, says.
    fn route<P, H, Extractors, Arguments>(mut self, _: P, handler: H) -> Self
    where
        P: utoipa::Path,
        H: Handler<Extractors, Api> + Signature<Arguments>,
        Extractors: 'static,
    {
        self.document.add::<P>(H::describe);
        for method in P::methods() {
            let filter = match method {
                HttpMethod::Post => MethodFilter::POST,
                HttpMethod::Put => MethodFilter::PUT,
                HttpMethod::Patch => MethodFilter::PATCH,
                HttpMethod::Delete => MethodFilter::DELETE,
                _ => MethodFilter::GET,
            };
            self.router = self.router.route(&P::path(), on(filter, handler.clone()));
        }
        self
    }
}
