//! What all handlers share.

use std::collections::HashMap;
use std::sync::Arc;

use pushwell_domain::AppName;
use pushwell_engine::Engine;
use utoipa::openapi::OpenApi;

use crate::extract::{BodyBudget, Keys};
use crate::{ApiSettings, MetricsSource};

/// The router's state.
pub(crate) type Api = Arc<Shared>;

pub(crate) struct Shared {
    pub(crate) engine: Engine,
    pub(crate) keys: Keys,
    pub(crate) web_public_keys: HashMap<AppName, String>,
    pub(crate) metrics: MetricsSource,
    pub(crate) bodies: BodyBudget,
    pub(crate) document: OpenApi,
}

impl Shared {
    pub(crate) fn new(settings: &ApiSettings, document: OpenApi) -> Api {
        let web_public_keys = settings
            .apps
            .iter()
            .filter_map(|access| Some((access.app.name().clone(), access.web_public_key.clone()?)));
        Arc::new(Self {
            engine: settings.engine.clone(),
            keys: Keys::new(settings),
            web_public_keys: web_public_keys.collect(),
            metrics: settings.metrics.clone(),
            bodies: BodyBudget::default(),
            document,
        })
    }
}
