//! Resolving events, pausing an app, and asking how it is doing.

use axum::Json;
use pushwell_domain::{CallerKey, PauseMode, RecipientId, Resolve, Timestamp};
use pushwell_engine::view::Status;
use serde::Serialize;

use super::Routes;
use crate::extract::{Backend, Body, NoQuery};
use crate::input::request;
use crate::openapi::answer;
use crate::problem::Answer;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_resolve, resolve)
        .route(__path_pause, pause)
        .route(__path_resume, resume)
        .route(__path_get_status, get_status)
}

request! {
    /// Word that an event is over.
    struct ResolutionIn {
        /// That of the notifications to stop.
        resolution_key: CallerKey,
        /// Only this recipient's.
        recipient: Option<RecipientId>,
        /// When the event ended; by default now.
        occurred_at: Option<Timestamp>,
        /// Also asks the phones that took them to remove them. That is best effort.
        withdraw: Option<bool>,
    }
}

#[derive(Serialize)]
struct Resolved {
    recipient: Option<RecipientId>,
    withdraw: bool,
}

answer!(Resolved: "A resolution that is in force." {
    recipient: "For whom, unless it is for everyone.",
    withdraw: "Whether phones are asked to remove what they took.",
});

/// Stop every notification of an event that is over
#[utoipa::path(post, path = "/v1/resolutions", responses(
    (status = 200, description = "It holds for notifications that arrive later, too"),
))]
async fn resolve(
    Backend(app): Backend,
    Body(given, _share): Body<ResolutionIn>,
) -> Answer<Json<Resolved>> {
    let withdraw = given.withdraw.unwrap_or_default();
    let mut resolution = Resolve::new(given.resolution_key);
    resolution.recipient = given.recipient.clone();
    resolution.occurred_at = given.occurred_at;
    resolution.withdraw = withdraw;
    app.resolve(resolution).await?;
    Ok(Json(Resolved { recipient: given.recipient, withdraw }))
}

request! {
    /// A pause.
    struct PauseIn {
        /// With `hold`, the default, deliveries wait; with `discard` they are stopped. Resuming ends
        /// either, whichever it names.
        mode: Option<PauseMode>,
    }
}

#[derive(Serialize)]
struct Pause {
    pause: Option<PauseMode>,
}

answer!(Pause: "The app's pause." { pause: "How it is paused, if it is.", });

/// Pause sending
#[utoipa::path(post, path = "/v1/pause", responses(
    (status = 200, description = "No further attempt will start"),
))]
async fn pause(Backend(app): Backend, Body(given, _share): Body<PauseIn>) -> Answer<Json<Pause>> {
    let mode = given.mode.unwrap_or_default();
    app.pause(mode).await?;
    Ok(Json(Pause { pause: Some(mode) }))
}

/// End the pause, and the hold of every route
#[utoipa::path(post, path = "/v1/resume", responses(
    (status = 200, description = "The app sends again"),
))]
async fn resume(Backend(app): Backend, _: Body<PauseIn>) -> Answer<Json<Pause>> {
    app.resume().await?;
    Ok(Json(Pause { pause: None }))
}

/// Get the pause, the backlog and the health of each route
#[utoipa::path(get, path = "/v1/status", responses(
    (status = 200, description = "How the app is doing"),
))]
async fn get_status(Backend(app): Backend, _: NoQuery) -> Answer<Json<Status>> {
    Ok(Json(app.status().await?))
}
