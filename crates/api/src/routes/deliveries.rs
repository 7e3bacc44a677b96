//! Listing deliveries, and sending failed ones again.

use axum::Json;
use pushwell_domain::delivery::{Code, State};
use pushwell_domain::{Provider, Timestamp};
use pushwell_engine::view::DeliveryView;
use pushwell_engine::{DeliveryQuery, Page, Redrive};
use serde::Serialize;

use super::Routes;
use crate::extract::{Backend, Body, PageIn, Query};
use crate::input::request;
use crate::openapi::answer;
use crate::problem::Answer;

pub(super) fn mount(routes: Routes) -> Routes {
    routes.route(__path_list_deliveries, list_deliveries).route(__path_redrive, redrive)
}

request! {
    /// Which deliveries to list.
    struct DeliveriesIn {
        /// Only those in this state.
        state: Option<State>,
        /// Only those with this code.
        code: Option<Code>,
        /// Only those through this provider.
        provider: Option<Provider>,
        ..page: PageIn,
    }
}

/// List deliveries
#[utoipa::path(get, path = "/v1/deliveries", responses(
    (status = 200, description = "Those of the newest notification first"),
))]
async fn list_deliveries(
    Backend(app): Backend,
    Query(given): Query<DeliveriesIn>,
) -> Answer<Json<Page<DeliveryView>>> {
    let mut query = DeliveryQuery::default();
    (query.state, query.code, query.provider) = (given.state, given.code, given.provider);
    Ok(Json(app.deliveries(query, &given.page.into()).await?))
}

request! {
    /// Which failed deliveries to send again; by default all that may be.
    struct RedriveIn {
        /// Only those with this code.
        code: Option<Code>,
        /// Only those through this provider.
        provider: Option<Provider>,
        /// Only those that failed at this time or later.
        since: Option<Timestamp>,
        /// Count them, and send nothing.
        dry_run: Option<bool>,
    }
}

#[derive(Serialize)]
struct Redriven {
    redriven: u64,
}

answer!(Redriven: "The answer to a redrive." {
    redriven: "How many new deliveries were made, or in a dry run would be.",
});

/// Send failed deliveries again
#[utoipa::path(post, path = "/v1/deliveries/redrive", responses(
    (status = 200, description = "A failed delivery is redriven once"),
))]
async fn redrive(
    Backend(app): Backend,
    Body(given, _share): Body<RedriveIn>,
) -> Answer<Json<Redriven>> {
    let mut which = Redrive::default();
    (which.code, which.provider, which.since) = (given.code, given.provider, given.since);
    which.dry_run = given.dry_run.unwrap_or_default();
    Ok(Json(Redriven { redriven: app.redrive(which).await? }))
}
