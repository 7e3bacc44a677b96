//! The metrics that the engine records. Every label has a bounded set of values.

use metrics::{Histogram, counter, histogram};
use pushwell_domain::Provider;
use pushwell_domain::delivery::Code;
use pushwell_domain::records::Tally;

use crate::App;

pub(crate) fn notifications_accepted(app: &App, count: usize) {
    counter!("pushwell_notifications_total", "app" => app.name().to_string())
        .increment(count as u64);
}

pub(crate) fn deliveries_ended(app: &App, tally: &Tally) {
    counter!(
        "pushwell_deliveries_total",
        "app" => app.name().to_string(),
        "provider" => tally.provider.to_string(),
        "state" => tally.state.name(),
        "code" => tally.code.map_or("", Code::name),
    )
    .increment(tally.count);
}

/// Starts the counts that operators alert on at zero. A series that first appears with its failures
/// in it shows no rise, and so raises no alert.
pub(crate) fn worker_started(app: &App) {
    for provider in app.providers() {
        for code in [Code::BadCredentials, Code::SenderMismatch, Code::BadPayload, Code::Rejected] {
            attempts_ended(app, provider, code, 0);
        }
    }
}

pub(crate) fn attempts_ended(app: &App, provider: &Provider, code: Code, count: u64) {
    let labels = [
        ("app", app.name().to_string()),
        ("provider", provider.to_string()),
        ("code", code.to_string()),
    ];
    counter!("pushwell_attempts_total", &labels).increment(count);
}

pub(crate) fn webhook_attempted(app: &App, outcome: &'static str) {
    counter!("pushwell_webhook_attempts_total", "app" => app.name().to_string(), "outcome" => outcome).increment(1);
}

/// From when a delivery was due until it was claimed.
pub(crate) fn queue_wait(app: &App, provider: &Provider) -> Histogram {
    histogram!("pushwell_queue_wait_seconds", "app" => app.name().to_string(), "provider" => provider.to_string())
}

/// From the start of an attempt until the provider's answer.
pub(crate) fn provider_latency(app: &App, provider: &Provider) -> Histogram {
    histogram!("pushwell_provider_latency_seconds", "app" => app.name().to_string(), "provider" => provider.to_string())
}
