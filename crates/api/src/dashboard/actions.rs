//! What the dashboard can change. What cannot be undone is first asked on a page of its own.

use askama::Template;
use axum::Extension;
use pushwell_domain::{BroadcastId, Invalid, PauseMode, Submission};
use pushwell_engine::Redrive;

use super::pages::explain_typed;
use super::problem::{Answer, render};
use super::visit::{Link, Visit};
use super::words;

#[derive(Template)]
#[template(path = "question.html")]
struct Question<'a> {
    visit: &'a Visit,
    title: String,
    consequence: &'static str,
    /// The button's label and where it posts, unless there is nothing to do.
    consent: Option<(&'static str, Link)>,
    back: Link,
}

pub(super) async fn pause(Extension(visit): Extension<Visit>) -> Answer {
    visit.app.pause(PauseMode::Hold).await?;
    record(&visit, "pause");
    visit.link("").redirect()
}

pub(super) async fn resume(Extension(visit): Extension<Visit>) -> Answer {
    visit.app.resume().await?;
    record(&visit, "resume");
    visit.link("").with("done", "resume").redirect()
}

pub(super) async fn ask_discard(Extension(visit): Extension<Visit>) -> Answer {
    render(&Question {
        visit: &visit,
        title: format!("Discard the pushes of {}?", visit.app.name()),
        consequence: "Every waiting delivery is cancelled, and so is every new one until you \
                      resume. Resuming brings none of them back. History is still written.",
        consent: Some(("Pause and discard", visit.link("/discard"))),
        back: visit.link(""),
    })
}

pub(super) async fn discard(Extension(visit): Extension<Visit>) -> Answer {
    check_confirmed(&visit)?;
    visit.app.pause(PauseMode::Discard).await?;
    record(&visit, "discard");
    visit.link("").redirect()
}

pub(super) async fn ask_redrive(Extension(visit): Extension<Visit>) -> Answer {
    let mut trial = chosen_failures(&visit)?;
    trial.dry_run = true;
    let narrowed = |path| {
        visit.link(path).with_any("code", trial.code).with_any("provider", trial.provider.as_ref())
    };
    let (action, back) = (narrowed("/redrive"), narrowed("/deliveries").with("state", "failed"));
    let count = visit.app.redrive(trial).await?;
    render(&Question {
        visit: &visit,
        title: match count {
            0 => "There is nothing to redrive".to_owned(),
            _ => format!("Send {} again?", words::deliveries(count)),
        },
        consequence: "A failed delivery is redriven once. What has expired or was stopped stays \
                      as it is, and so does anything for a revoked device.",
        consent: (count > 0).then_some(("Redrive", action)),
        back,
    })
}

pub(super) async fn redrive(Extension(visit): Extension<Visit>) -> Answer {
    check_confirmed(&visit)?;
    let count = visit.app.redrive(chosen_failures(&visit)?).await?;
    record(&visit, "redrive");
    visit.link("").with("done", "redrive").with("count", count).redirect()
}

pub(super) async fn ask_cancel(Extension(visit): Extension<Visit>) -> Answer {
    let id: BroadcastId = visit.fields.required("id")?;
    render(&Question {
        visit: &visit,
        title: "Cancel this broadcast?".to_owned(),
        consequence: "Nobody more is released, and its waiting deliveries are cancelled. Pushes \
                      that have gone stay on their devices.",
        consent: Some(("Cancel the broadcast", visit.link("/cancel").with("id", id))),
        back: visit.link("/broadcasts"),
    })
}

pub(super) async fn cancel(Extension(visit): Extension<Visit>) -> Answer {
    check_confirmed(&visit)?;
    visit.app.cancel_broadcast(visit.fields.required("id")?).await?;
    record(&visit, "cancel_broadcast");
    visit.link("/broadcasts").with("done", "cancel").redirect()
}

pub(super) async fn send_test(Extension(visit): Extension<Visit>) -> Answer {
    let text = |name, default| visit.fields.text(name).unwrap_or(default);
    let mut test = Submission::new(text("title", "Test"), text("body", "This is a test push."))
        .with_category(visit.fields.optional("category")?.unwrap_or_default());
    // A real person's inbox is no place for it.
    test.history = Some(false);
    let sent = visit.app.submit(explain_typed(&visit).await?.recipient, test).await?;
    record(&visit, "send_test");
    visit.link("/notification").with("id", sent.notification.id).with("done", "test").redirect()
}

fn chosen_failures(visit: &Visit) -> Result<Redrive, Invalid> {
    let mut redrive = Redrive::default();
    redrive.code = visit.fields.optional("code")?;
    redrive.provider = visit.fields.optional("provider")?;
    Ok(redrive)
}

fn check_confirmed(visit: &Visit) -> Result<(), Invalid> {
    match visit.fields.text("confirmed") {
        Some("yes") => Ok(()),
        _ => Err(Invalid::new("confirmed", "must be yes, since this cannot be undone")),
    }
}

fn record(visit: &Visit, action: &'static str) {
    tracing::info!(app = %visit.app.name(), action, "an operator acted through the dashboard");
}
