//! Says in plain words what a dry run found.

use pushwell_domain::delivery::{Failure, Outcome, Report};
use pushwell_domain::ports::push::Verification;

/// A request that FCM only validates. It judges the sender first, so blame for the made-up token
/// clears the account.
pub(crate) const DRY_RUN: &str = r#"{"validate_only":true,"message":{"token":"pushwell-check"}}"#;

pub(crate) fn failed_sign_in(report: &Report) -> Verification {
    let advice = match report.outcome {
        Outcome::Retry(_) => "try again later",
        _ => {
            "the service account or its key was deleted or disabled, or this machine's clock is wrong"
        }
    };
    failed("Google's sign-in", report, advice)
}

pub(crate) fn dry_run(report: &Report, project: &str) -> Verification {
    let advice = match (&report.outcome, report.http_status) {
        (Outcome::Accepted, _)
        | (
            Outcome::Failed(
                Failure::BadToken
                | Failure::BadPayload
                | Failure::Unregistered
                | Failure::SenderMismatch,
            ),
            _,
        ) => {
            return Verification::Proven(format!(
                "signed in, and may send for the project {project}"
            ));
        }
        (Outcome::Retry(_), _) => "try again later",
        (_, Some(403)) => {
            "enable the Firebase Cloud Messaging API for the project, and give the service account the permission cloudmessaging.messages.create"
        }
        (_, Some(401)) => "it does not take this service account's access token",
        _ => "check the project_id in the credentials, and endpoint if it is set",
    };
    failed("FCM", report, advice)
}

fn failed(who: &str, report: &Report, advice: &str) -> Verification {
    Verification::Failed(match report.http_status {
        Some(status) => {
            let reason = report.reason.unwrap_or("with no known reason");
            format!("{who} answered {status} {reason}: {advice}")
        }
        None => format!(
            "could not reach {who}: check the network, and endpoint and ca_file if they are set"
        ),
    })
}
