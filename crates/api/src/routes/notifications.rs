//! Submitting, finding and cancelling notifications.

use axum::Json;
use axum::http::StatusCode;
use pushwell_domain::{CallerKey, DeviceId, NotificationId, RecipientId, Submission};
use pushwell_engine::Page;
use pushwell_engine::view::{NotificationView, Submitted};
use serde::Serialize;

use super::Routes;
use super::submission::SubmissionIn;
use crate::extract::{
    Backend, Body, IdempotencyKey, NoIdempotencyKey, NoQuery, PageIn, Query, Segment,
};
use crate::input::{Refusal, request};
use crate::openapi::answer;
use crate::problem::{Answer, Problem};

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_submit, submit)
        .route(__path_submit_batch, submit_batch)
        .route(__path_get_notification, get_notification)
        .route(__path_list_notifications, list_notifications)
        .route(__path_cancel_notification, cancel_notification)
}

request! {
    /// An event for one recipient. It needs a `title`, a `body`, a `badge` or `"background": true`.
    struct NotificationIn {
        /// Whom it is for.
        recipient: RecipientId,
        /// Only this device of theirs.
        device: Option<DeviceId>,
        ..submission: SubmissionIn,
    }
}

impl NotificationIn {
    fn into_parts(self) -> (RecipientId, Submission) {
        let mut submission = Submission::from(self.submission);
        submission.device = self.device;
        (self.recipient, submission)
    }
}

fn status_of(submitted: &Submitted) -> StatusCode {
    if submitted.duplicate { StatusCode::OK } else { StatusCode::CREATED }
}

/// Submit a notification
#[utoipa::path(post, path = "/v1/notifications", responses(
    (status = 201, description = "It is on disk, with its deliveries"),
    (status = 200, description = "A repeat; this is the original"),
    (status = 404, description = "The recipient has no such device"),
))]
async fn submit(
    Backend(app): Backend,
    key: IdempotencyKey,
    Body(given, _share): Body<NotificationIn>,
) -> Answer<(StatusCode, Json<Submitted>)> {
    let (recipient, submission) = given.into_parts();
    let submitted = app.submit(recipient, key.apply(submission)?).await?;
    Ok((status_of(&submitted), Json(submitted)))
}

request! {
    /// Notifications to be stored in one commit.
    struct BatchIn {
        /// One that is refused spares the others.
        notifications: Vec<Result<NotificationIn, Refusal>>,
    }
}

#[derive(Serialize)]
struct BatchResults {
    results: Vec<BatchResult>,
}

answer!(BatchResults: "The answer to a batch." {
    results: "One for each notification, in order.",
});

#[derive(Serialize)]
struct BatchResult {
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    notification: Option<Submitted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Problem>,
}

answer!(BatchResult: "What became of one notification of a batch." {
    status: "The status that it would have had alone.",
    notification: "If it was accepted.",
    error: "If it was refused.",
} omits notification, error);

impl From<Answer<Submitted>> for BatchResult {
    fn from(outcome: Answer<Submitted>) -> Self {
        let (status, notification, error) = match outcome {
            Ok(submitted) => (status_of(&submitted), Some(submitted), None),
            Err(problem) => (problem.code.status(), None, Some(problem)),
        };
        Self { status: status.as_u16(), notification, error }
    }
}

/// Submit up to 1,000 notifications
#[utoipa::path(post, path = "/v1/notifications/batch", responses(
    (status = 200, description = "Each has a result of its own"),
))]
async fn submit_batch(
    Backend(app): Backend,
    _: NoIdempotencyKey,
    Body(given, _share): Body<BatchIn>,
) -> Answer<Json<BatchResults>> {
    // Not collected, which would keep the request's far larger allocation until the answer.
    let (mut batch, mut taken) = (Vec::with_capacity(given.notifications.len()), Vec::new());
    for item in given.notifications {
        taken.push(item.map(|item| batch.push(item.into_parts())));
    }
    let mut outcomes = app.submit_batch(batch).await?.into_iter();
    let results = taken.into_iter().filter_map(|taken| match taken {
        Ok(()) => outcomes.next().map(|outcome| outcome.map_err(Problem::from)),
        Err(refusal) => Some(Err(refusal.into())),
    });
    Ok(Json(BatchResults { results: results.map(BatchResult::from).collect() }))
}

/// Get a notification, with its deliveries
#[utoipa::path(get, path = "/v1/notifications/{id}", responses(
    (status = 200, description = "The notification"),
))]
async fn get_notification(
    Backend(app): Backend,
    Segment(id): Segment<NotificationId>,
    _: NoQuery,
) -> Answer<Json<NotificationView>> {
    Ok(Json(app.notification(id).await?))
}

request! {
    /// Which notifications to list.
    struct NotificationsIn {
        /// Whose.
        recipient: RecipientId,
        /// Only the one that has this key.
        idempotency_key: Option<CallerKey>,
        ..page: PageIn,
    }
}

/// List a recipient's notifications
#[utoipa::path(get, path = "/v1/notifications", responses(
    (status = 200, description = "Newest first"),
))]
async fn list_notifications(
    Backend(app): Backend,
    Query(query): Query<NotificationsIn>,
) -> Answer<Json<Page<NotificationView>>> {
    Ok(Json(app.notifications(query.recipient, query.idempotency_key, &query.page.into()).await?))
}

request! {
    /// How to cancel.
    struct CancelIn {
        /// Also asks the phones that took it to remove it. That is best effort.
        withdraw: Option<bool>,
    }
}

/// Cancel a notification
#[utoipa::path(post, path = "/v1/notifications/{id}/cancel", responses(
    (status = 200, description = "No further attempt will start"),
))]
async fn cancel_notification(
    Backend(app): Backend,
    Segment(id): Segment<NotificationId>,
    Body(given, _share): Body<CancelIn>,
) -> Answer<Json<NotificationView>> {
    Ok(Json(match given.withdraw {
        Some(true) => app.withdraw(id).await?,
        _ => app.cancel(id).await?,
    }))
}
