//! Who is calling, and whether they may.

use std::collections::HashMap;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use pushwell_domain::RecipientId;
use pushwell_engine::App;
use secrecy::{ExposeSecret, SecretString};

use super::Segment;
use crate::ApiSettings;
use crate::problem::{Answer, Problem, ProblemCode};
use crate::state::Api;

#[derive(Clone)]
enum Caller {
    Backend(App),
    Recipient(App, RecipientId),
    Admin,
}

/// The configured keys. They are looked up by hash, so the time taken tells nothing of them.
pub(crate) struct Keys(HashMap<blake3::Hash, Caller>);

impl Keys {
    pub(crate) fn new(settings: &ApiSettings) -> Self {
        let hash = |key: &SecretString| blake3::hash(key.expose_secret().trim().as_bytes());
        let admin = settings.admin_key.iter().map(|key| (hash(key), Caller::Admin));
        let backends = settings.apps.iter().flat_map(|access| {
            access.api_keys.iter().map(|key| (hash(key), Caller::Backend(access.app.clone())))
        });
        Self(admin.chain(backends).collect())
    }
}

async fn identify(parts: &Parts, api: &Api) -> Answer<Caller> {
    let token = bearer(parts).ok_or_else(|| {
        ProblemCode::Unauthorized.because("the request needs a header Authorization: Bearer KEY")
    })?;
    if let Some(caller) = api.keys.0.get(&blake3::hash(token.as_bytes())) {
        return Ok(caller.clone());
    }
    let (app, recipient) = api.engine.authenticate(token).await?.ok_or_else(|| {
        ProblemCode::Unauthorized.because("the key is unknown, or the access token has ended")
    })?;
    Ok(Caller::Recipient(app, recipient))
}

fn bearer(parts: &Parts) -> Option<&str> {
    let header = str::from_utf8(parts.headers.get(AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, token) = header.trim().split_once([' ', '\t'])?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

fn forbid(caller: &Caller) -> Problem {
    ProblemCode::Forbidden.because(match caller {
        Caller::Backend(_) => "this needs the admin key, server.admin_key",
        Caller::Recipient(..) => {
            "an access token reaches only its own recipient's devices, preferences and history"
        }
        Caller::Admin => {
            "this needs an app's API key; the admin key opens only the dashboard and the metrics"
        }
    })
}

/// An app's own server, which has an API key.
pub(crate) struct Backend(pub(crate) App);

impl FromRequestParts<Api> for Backend {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        match identify(parts, api).await? {
            Caller::Backend(app) => Ok(Self(app)),
            other => Err(forbid(&other)),
        }
    }
}

/// Someone who may act for the recipient in the path: their app, or they with an access token.
pub(crate) struct Owner(pub(crate) App, pub(crate) RecipientId);

impl FromRequestParts<Api> for Owner {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        let caller = identify(parts, api).await?;
        match (caller, Segment::from_request_parts(parts, api).await) {
            (Caller::Backend(app), named) => Ok(Self(app, named?.0)),
            (Caller::Recipient(app, own), Ok(Segment(named))) if own == named => Ok(Self(app, own)),
            (other, _) => Err(forbid(&other)),
        }
    }
}

/// An app's server, or any of its recipients.
pub(crate) struct AppOrRecipient(pub(crate) App);

impl FromRequestParts<Api> for AppOrRecipient {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        match identify(parts, api).await? {
            Caller::Backend(app) | Caller::Recipient(app, _) => Ok(Self(app)),
            other @ Caller::Admin => Err(forbid(&other)),
        }
    }
}

/// The operator, who has the admin key.
pub(crate) struct Admin;

impl FromRequestParts<Api> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Answer<Self> {
        match identify(parts, api).await? {
            Caller::Admin => Ok(Self),
            other => Err(forbid(&other)),
        }
    }
}
