//! Topics and their recipients.

use axum::Json;
use axum::response::NoContent;
use pushwell_domain::{RecipientId, Topic};
use pushwell_engine::Page;

use super::Routes;
use crate::extract::{Backend, Body, NoQuery, PageIn, Query, Segment};
use crate::input::request;
use crate::problem::Answer;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_change_topic, change_topic)
        .route(__path_list_topic_recipients, list_topic_recipients)
        .route(__path_list_recipient_topics, list_recipient_topics)
        .route(__path_delete_topic, delete_topic)
}

request! {
    /// A change of a topic's recipients.
    struct TopicChangeIn {
        /// Who joins it.
        add: Option<Vec<RecipientId>>,
        /// Who leaves it.
        remove: Option<Vec<RecipientId>>,
    }
}

/// Add recipients to a topic, and remove others
#[utoipa::path(post, path = "/v1/topics/{topic}/recipients", responses(
    (status = 204, description = "Both lists were applied"),
))]
async fn change_topic(
    Backend(app): Backend,
    Segment(topic): Segment<Topic>,
    Body(given, _share): Body<TopicChangeIn>,
) -> Answer<NoContent> {
    app.change_topic(topic, given.add.unwrap_or_default(), given.remove.unwrap_or_default())
        .await?;
    Ok(NoContent)
}

/// List a topic's recipients
#[utoipa::path(get, path = "/v1/topics/{topic}/recipients", responses(
    (status = 200, description = "Their ids"),
))]
async fn list_topic_recipients(
    Backend(app): Backend,
    Segment(topic): Segment<Topic>,
    Query(page): Query<PageIn>,
) -> Answer<Json<Page<RecipientId>>> {
    Ok(Json(app.topic_recipients(topic, &page.into()).await?))
}

/// List a recipient's topics
#[utoipa::path(get, path = "/v1/recipients/{recipient}/topics", responses(
    (status = 200, description = "Their names, in order"),
))]
async fn list_recipient_topics(
    Backend(app): Backend,
    Segment(recipient): Segment<RecipientId>,
    Query(page): Query<PageIn>,
) -> Answer<Json<Page<Topic>>> {
    Ok(Json(app.topics_of(recipient, &page.into()).await?))
}

/// Remove everyone from a topic
#[utoipa::path(delete, path = "/v1/topics/{topic}", responses(
    (status = 204, description = "The topic is empty"),
))]
async fn delete_topic(
    Backend(app): Backend,
    Segment(topic): Segment<Topic>,
    _: NoQuery,
) -> Answer<NoContent> {
    app.delete_topic(topic).await?;
    Ok(NoContent)
}
