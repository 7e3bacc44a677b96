//! The dashboard: pages rendered on the server, with no script and no outside asset.
//!
//! A request goes `headers` → `guard` → one of `pages` or `actions`, which gets a [`visit::Visit`].

mod actions;
mod assets;
mod chart;
mod fields;
mod guard;
mod headers;
mod pages;
mod problem;
mod session;
mod sign_in;
mod visit;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{any, get, post};
use pushwell_engine::{App, Engine};

use crate::{ApiSettings, PhoneSource};
use problem::Problem;
use session::Signer;

const HOME: &str = "/dashboard";

/// What every request to the dashboard shares.
struct Dashboard {
    engine: Engine,
    signer: Option<Signer>,
    phones: Option<PhoneSource>,
}

impl Dashboard {
    fn signer(&self) -> Result<&Signer, Problem> {
        self.signer.as_ref().ok_or(Problem::Closed)
    }

    /// The app of this name, or without one the first.
    fn app(&self, name: Option<&str>) -> Result<&App, Problem> {
        let app = name.map_or_else(|| self.engine.apps().next(), |name| self.engine.app(name));
        app.ok_or(Problem::missing("app"))
    }
}

/// Everything under `/dashboard`, with its own sign-in.
pub(crate) fn router(settings: &ApiSettings) -> Router {
    let dashboard = Arc::new(Dashboard {
        engine: settings.engine.clone(),
        signer: settings.admin_key.as_ref().and_then(Signer::new),
        phones: settings.phones.clone(),
    });
    let guarded = Router::new()
        .route(HOME, get(pages::overview))
        .route("/dashboard/", get(pages::overview))
        .route("/dashboard/recipient", get(pages::recipient))
        .route("/dashboard/notification", get(pages::notification))
        .route("/dashboard/deliveries", get(pages::deliveries))
        .route("/dashboard/broadcasts", get(pages::broadcasts))
        .route("/dashboard/phones", get(pages::phones))
        .route("/dashboard/pause", post(actions::pause))
        .route("/dashboard/resume", post(actions::resume))
        .route("/dashboard/test", post(actions::send_test))
        .route("/dashboard/discard", get(actions::ask_discard).post(actions::discard))
        .route("/dashboard/redrive", get(actions::ask_redrive).post(actions::redrive))
        .route("/dashboard/cancel", get(actions::ask_cancel).post(actions::cancel))
        .route("/dashboard/sign-out", post(sign_in::leave))
        .route("/dashboard/{*rest}", any(async || Problem::missing("page")))
        .route_layer(from_fn_with_state(dashboard.clone(), guard::admit));
    Router::new()
        .route("/dashboard/sign-in", get(sign_in::go_home).post(sign_in::enter))
        .route("/dashboard/style.css", get(assets::style))
        .route("/dashboard/icon.svg", get(assets::icon))
        .merge(guarded)
        .route_layer(map_response(headers::protect))
        .with_state(dashboard)
}
