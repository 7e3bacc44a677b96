//! One admitted request: its app, its fields, and the links that lead on from it.

use std::fmt::Display;
use std::sync::Arc;

use axum::response::{IntoResponse, Redirect};
use pushwell_domain::Timestamp;
use pushwell_engine::{App, PageRequest};

use super::fields::Fields;
use super::problem::{Answer, Problem};
use super::{Dashboard, HOME, words};

#[derive(Clone)]
pub(super) struct Visit {
    pub(super) dashboard: Arc<Dashboard>,
    pub(super) app: App,
    pub(super) now: Timestamp,
    pub(super) fields: Fields,
    pub(super) form_token: String,
    /// Whether there is a session to sign out of.
    pub(super) signed_in: bool,
}

/// A URL within the dashboard. Whatever users chose goes in its query, encoded: in a path, an id
/// such as `..` would not survive.
pub(super) struct Link(String);

impl Visit {
    pub(super) fn new(
        dashboard: Arc<Dashboard>,
        fields: Fields,
        form_token: String,
        signed_in: bool,
    ) -> Result<Self, Problem> {
        let app = dashboard.app(fields.text("app"))?.clone();
        Ok(Self { now: app.now(), dashboard, app, fields, form_token, signed_in })
    }

    /// A page of this app's. `path` follows `/dashboard`.
    pub(super) fn link(&self, path: &str) -> Link {
        Link::new(&self.app, path)
    }

    /// Every app's name and overview, and whether it is this one.
    pub(super) fn apps(&self) -> Vec<(&str, Link, bool)> {
        let apps = self.dashboard.engine.apps();
        apps.map(|app| (app.name().as_str(), Link::new(app, ""), app.name() == self.app.name()))
            .collect()
    }

    /// The page of a list that was asked for.
    pub(super) fn page(&self, limit: usize) -> PageRequest {
        PageRequest::new(Some(limit), self.fields.text("cursor").map(str::to_owned))
    }

    /// What the action that led here did. A link can choose among these, but not write its own.
    pub(super) fn notice(&self) -> Option<String> {
        let text = match self.fields.text("done")? {
            "resume" => "Resumed. Held routes were released.",
            "test" => "The test was submitted.",
            "cancel" => "The broadcast was cancelled.",
            "redrive" => {
                let count = self.fields.text("count")?.parse().ok()?;
                return Some(format!("Redrove {}.", words::deliveries(count)));
            }
            _ => return None,
        };
        Some(text.to_owned())
    }

    /// As in "5 min ago" or "in 2 h".
    pub(super) fn when(&self, time: &Timestamp) -> String {
        words::relative(*time, self.now)
    }
}

impl Link {
    fn new(app: &App, path: &str) -> Self {
        Self(format!("{HOME}{path}?app={}", encode(app.name())))
    }

    pub(super) fn with(self, name: &str, value: impl Display) -> Self {
        Self(format!("{}&{name}={}", self.0, encode(value)))
    }

    pub(super) fn with_any(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    pub(super) fn redirect(self) -> Answer {
        Ok(Redirect::to(&self.0).into_response())
    }
}

impl Display for Link {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn encode(value: impl Display) -> String {
    form_urlencoded::byte_serialize(value.to_string().as_bytes()).collect()
}
