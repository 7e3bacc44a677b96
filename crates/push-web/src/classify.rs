//! What a reply from a push service means. The RFCs define only the status.

use pushwell_domain::Timestamp;
use pushwell_domain::delivery::Failure::{
    BadCredentials, BadPayload, Rejected, SenderMismatch, Unregistered,
};
use pushwell_domain::delivery::Outcome::{Accepted, Failed, Retry};
use pushwell_domain::delivery::{Fault, Report};
use pushwell_push_http::Reply;
use serde::Deserialize;

pub(crate) const IDLE_TIMEOUT: &str = "IdleTimeout";

const APPLE_REASONS: &[&str] = &[
    "BadAuthorizationHeader",
    "BadJwtToken",
    "BadPath",
    "BadTtl",
    "BadUrgency",
    "BadVapidPublicKey",
    "BadWebPushRequest",
    "BadWebPushTopic",
    IDLE_TIMEOUT,
    "InternalServerError",
    "MethodNotAllowed",
    "PayloadTooLarge",
    "ServiceUnavailable",
    "Shutdown",
    "TooManyRequests",
    "VapidPkHashMismatch",
];

#[derive(Deserialize)]
struct AppleRefusal {
    reason: String,
}

pub(crate) fn classify(reply: &Reply, now: Timestamp) -> Report {
    if reply.is_success() {
        return reply.report(Accepted, None, now);
    }
    let given = reply.json().map(|refusal: AppleRefusal| refusal.reason);
    let reason = APPLE_REASONS.iter().copied().find(|known| Some(*known) == given.as_deref());
    let outcome = match (reply.passing_fault(), reply.status, reason) {
        (Some(fault), ..) => Retry(fault),
        // Microsoft's way to say 429.
        (_, 406, _) => Retry(Fault::Throttled),
        (_, 404 | 410, _) => Failed(Unregistered),
        (_, _, Some(IDLE_TIMEOUT)) => Retry(Fault::Connection),
        (_, _, Some("VapidPkHashMismatch")) => Failed(SenderMismatch),
        (_, 401 | 403, _)
        | (_, _, Some("BadAuthorizationHeader" | "BadJwtToken" | "BadVapidPublicKey")) => {
            Failed(BadCredentials)
        }
        (_, 400 | 413, _) => Failed(BadPayload),
        _ => Failed(Rejected),
    };
    let mut report = reply.report(outcome, reason, now);
    // Services limit the rate of each subscription.
    report.isolated = report.outcome == Retry(Fault::Throttled);
    report
}

#[cfg(test)]
mod tests;
