//! A recipient's history.

use axum::Json;
use axum::response::NoContent;
use pushwell_domain::{Category, Locale, NotificationId};
use pushwell_engine::HistoryQuery;
use pushwell_engine::view::History;

use super::Routes;
use crate::extract::{Body, NoQuery, NothingIn, Owner, PageIn, Query, RecipientBody, Segment};
use crate::input::{Flag, request};
use crate::problem::Answer;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_list_history, list_history)
        .route(__path_mark_read, mark_read)
        .route(__path_mark_unread, mark_unread)
        .route(__path_mark_all_read, mark_all_read)
        .route(__path_delete_entry, delete_entry)
}

request! {
    /// Which entries to list, and in which language.
    struct HistoryIn {
        /// Only those that are unread.
        unread: Option<Flag>,
        /// Only those of this category.
        category: Option<Category>,
        /// In place of the recipient's own language.
        locale: Option<Locale>,
        ..page: PageIn,
    }
}

/// List a recipient's history
#[utoipa::path(get, path = "/v1/recipients/{recipient}/history", responses(
    (status = 200, description = "Newest first"),
))]
async fn list_history(
    Owner(app, recipient): Owner,
    Query(given): Query<HistoryIn>,
) -> Answer<Json<History>> {
    let mut query = HistoryQuery::default();
    query.unread = given.unread.is_some_and(|Flag(unread)| unread);
    (query.category, query.locale) = (given.category, given.locale);
    Ok(Json(app.history(recipient, query, &given.page.into()).await?))
}

/// Mark an entry read
#[utoipa::path(post, path = "/v1/recipients/{recipient}/history/{id}/read", responses(
    (status = 204, description = "Its push is stopped"),
))]
async fn mark_read(
    Owner(app, recipient): Owner,
    Segment(id): Segment<NotificationId>,
    _: RecipientBody<NothingIn>,
) -> Answer<NoContent> {
    app.mark_read(recipient, id).await?;
    Ok(NoContent)
}

/// Mark an entry unread
#[utoipa::path(post, path = "/v1/recipients/{recipient}/history/{id}/unread", responses(
    (status = 204, description = "Its push does not come back"),
))]
async fn mark_unread(
    Owner(app, recipient): Owner,
    Segment(id): Segment<NotificationId>,
    _: RecipientBody<NothingIn>,
) -> Answer<NoContent> {
    app.mark_unread(recipient, id).await?;
    Ok(NoContent)
}

request! {
    /// Which entries to mark read; by default all.
    struct ReadIn {
        /// Only this entry and all older ones.
        up_to: Option<NotificationId>,
    }
}

/// Mark many entries read
#[utoipa::path(post, path = "/v1/recipients/{recipient}/history/read", responses(
    (status = 204, description = "Their pushes are stopped"),
    (status = 404, description = "The recipient has no such entry"),
))]
async fn mark_all_read(
    Owner(app, recipient): Owner,
    Body(given, _share): RecipientBody<ReadIn>,
) -> Answer<NoContent> {
    app.mark_all_read(recipient, given.up_to).await?;
    Ok(NoContent)
}

/// Delete an entry and its content
#[utoipa::path(delete, path = "/v1/recipients/{recipient}/history/{id}", responses(
    (status = 204, description = "Its push is stopped, and its idempotency key stays in use"),
))]
async fn delete_entry(
    Owner(app, recipient): Owner,
    Segment(id): Segment<NotificationId>,
    _: NoQuery,
) -> Answer<NoContent> {
    app.delete_entry(recipient, id).await?;
    Ok(NoContent)
}
