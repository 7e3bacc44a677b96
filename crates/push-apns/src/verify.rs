//! Proves a key without sending anyone a push.

use pushwell_domain::delivery::{Failure, Outcome};
use pushwell_domain::ports::push::Verification;

use crate::gateway::Gateway;
use crate::render::Renderer;

/// No device has this token. APNs judges the key first, so blame for the token clears the key.
const NOBODY: &str = "0000000000000000000000000000000000000000000000000000000000000000";

pub(crate) async fn verify(gateway: &Gateway, renderer: &Renderer) -> Verification {
    let report = gateway.send(NOBODY, |_| Ok(renderer.probe())).await;
    let (name, origin) = (gateway.name, gateway.pool.origin());
    let advice = match (&report.outcome, report.reason) {
        (Outcome::Accepted, _)
        | (
            Outcome::Failed(Failure::BadToken | Failure::Unregistered | Failure::SenderMismatch),
            _,
        ) => {
            return Verification::Proven(format!(
                "APNs took the key for {name}; only a push to a real device can prove the topic"
            ));
        }
        (_, Some("InvalidProviderToken" | "MissingProviderToken")) => {
            "team_id, key_id and the key file must belong together, and the key must not be revoked"
        }
        (_, Some("ExpiredProviderToken")) => "this machine's clock is wrong",
        (_, Some("BadEnvironmentKeyIdInToken" | "BadEnvironmentKeyInToken")) => {
            "the key is for the other environment; see sandbox and sandbox_key_file"
        }
        (_, Some("BadTopic" | "MissingTopic" | "TopicDisallowed")) => {
            "topic must be the bundle id of an app that this key may push to"
        }
        (Outcome::Retry(_), _) => "try again later",
        _ => "check the key's permissions, and endpoint if it is set",
    };
    Verification::Failed(match report.http_status {
        Some(status) => {
            let reason = report.reason.unwrap_or("with no known reason");
            format!("APNs answered {status} {reason} for {name}: {advice}")
        }
        None => format!(
            "could not reach {origin} over HTTP/2: check the network, and endpoint and ca_file if they are set"
        ),
    })
}
