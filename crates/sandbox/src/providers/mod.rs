//! Each provider's rules and words.

pub(crate) mod apns;
mod apns_message;
mod browser;
pub(crate) mod expo;
mod expo_message;
mod fcm;
mod fcm_message;
pub(crate) mod google;
pub(crate) mod web;

use crate::exchange::{Plan, Request, Response};
use crate::server::Connection;

/// How many verified tokens of one kind are remembered before the cache starts again.
const MAX_CACHED_TOKENS: usize = 10_000;
/// How far ahead of our clock a sender's may be, in seconds.
const CLOCK_SKEW: i64 = 60;

pub(crate) fn route(connection: &Connection, request: &Request) -> Plan {
    let state = &*connection.state;
    let path = request.head.uri.path();
    if path.starts_with("/3/") {
        return apns::send(connection, request).unwrap_or_else(Plan::from);
    }
    connection.trust();
    let fcm_project =
        path.strip_prefix("/v1/projects/").and_then(|rest| rest.strip_suffix("/messages:send"));
    let outcome = match (path, fcm_project) {
        _ if path.starts_with(web::PATH) => web::send(state, request),
        (_, Some(project)) if request.is_post() => fcm::send(state, request, project),
        ("/token", _) if request.is_post() => google::sign_in(state, request),
        ("/--/api/v2/push/send", _) if request.is_post() => expo::send(state, request),
        ("/--/api/v2/push/getReceipts", _) if request.is_post() => expo::receipts(state, request),
        _ => Err(state.refuse(None, Response::empty(404), "no provider has this method and path")),
    };
    outcome.unwrap_or_else(Plan::from)
}

/// Whether `text` is a UUID in its 8-4-4-4-12 form.
fn is_uuid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

fn random_uuid() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
