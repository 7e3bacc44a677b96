//! Holding a route that keeps failing, so that one bad key does not burn a backlog.

use std::time::Duration;

use crate::delivery::{Failure, Fault, Outcome, Report};
use crate::records::{Hold, RouteFault, RouteHealth};
use crate::time::MINUTE;
use crate::{DeliveryPolicy, Timestamp};

const LONGEST_PROBE_INTERVAL: Duration = MINUTE.saturating_mul(15);

/// The route's health after one more attempt has ended.
pub fn observe(health: &mut RouteHealth, report: &Report, policy: &DeliveryPolicy, now: Timestamp) {
    match report.outcome {
        Outcome::Accepted | Outcome::Ticketed(_) => release(health),
        Outcome::Retry(Fault::Unavailable | Fault::Connection | Fault::Timeout)
        | Outcome::Failed(Failure::BadCredentials)
            if !report.isolated =>
        {
            health.failures = health.failures.saturating_add(1);
            health.last_fault = Some(RouteFault::new(report, now));
            if health.failures >= policy.hold_after {
                health.hold.get_or_insert(Hold {
                    since: now,
                    probe_at: now + policy.hold_for,
                    probes: 0,
                });
            }
        }
        // A probe that met a dead token proved nothing, so the next need not wait its turn.
        Outcome::Failed(Failure::Unregistered | Failure::BadToken | Failure::BadPayload) => {
            if let Some(hold) = health.hold.as_mut().filter(|hold| hold.probes > 0) {
                (hold.probe_at, hold.probes) = (now, hold.probes - 1);
            }
        }
        _ => {}
    }
}

/// Ends any hold, and forgets the failures that led to it.
pub fn release(health: &mut RouteHealth) {
    (health.failures, health.hold) = (0, None);
}

/// Records that a probe goes out. The next is set now, so that one lost in a crash is followed too.
pub fn probe(hold: Hold, policy: &DeliveryPolicy, now: Timestamp) -> Hold {
    let probes = hold.probes.saturating_add(1);
    let interval = policy.hold_for.saturating_mul(2_u32.saturating_pow(probes));
    Hold {
        probe_at: now + interval.min(LONGEST_PROBE_INTERVAL.max(policy.hold_for)),
        probes,
        ..hold
    }
}
