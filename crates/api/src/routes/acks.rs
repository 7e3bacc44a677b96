//! What devices say of their pushes.

use axum::extract::State;
use axum::response::NoContent;
use pushwell_engine::view::AckEvent;

use super::Routes;
use crate::extract::{Body, KIB};
use crate::input::request;
use crate::problem::Answer;
use crate::state::Api;

/// Anyone may call, so the body is kept too small to need any of the budget.
const MAX_BODY: usize = 4 * KIB;

pub(super) fn mount(routes: Routes) -> Routes {
    routes.route(__path_acknowledge, acknowledge)
}

request! {
    /// A device's word on a push.
    struct AckIn {
        /// The push's `pushwell_ack`, which is the proof.
        ack: String,
        /// What happened.
        event: AckEvent,
    }
}

/// Record that a push was received or opened
#[utoipa::path(post, path = "/v1/acks", responses(
    (status = 204, description = "It is recorded"),
    (status = 404, description = "The `ack` is not genuine"),
))]
async fn acknowledge(
    State(api): State<Api>,
    Body(given, _share): Body<AckIn, MAX_BODY>,
) -> Answer<NoContent> {
    api.engine.acknowledge(&given.ack, given.event).await?;
    Ok(NoContent)
}
