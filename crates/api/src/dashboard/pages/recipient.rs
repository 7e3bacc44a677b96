//! Why a recipient did or did not get their pushes.

use askama::Template;
use axum::Extension;
use pushwell_domain::Invalid;
use pushwell_engine::Error;
use pushwell_engine::view::Explanation;

use crate::dashboard::problem::{Answer, Problem, render};
use crate::dashboard::visit::Visit;
use crate::dashboard::words;

#[derive(Template)]
#[template(path = "recipient.html")]
struct Recipient<'a> {
    visit: &'a Visit,
    found: Explanation,
}

pub(in crate::dashboard) async fn show(Extension(visit): Extension<Visit>) -> Answer {
    let found = explain_typed(&visit).await?;
    // People paste a notification's id into the same box.
    if let Some(id) = found.recipient.as_str().parse().ok().filter(|_| is_blank(&found)) {
        match visit.app.notification(id).await {
            Ok(_) => return visit.link("/notification").with("id", id).redirect(),
            Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    render(&Recipient { visit: &visit, found })
}

/// Looks up the field `recipient`. Space around it is dropped, unless someone has just that id.
pub(in crate::dashboard) async fn explain_typed(visit: &Visit) -> Result<Explanation, Problem> {
    let typed = visit.fields.text("recipient").ok_or(Invalid::new("recipient", "is needed"))?;
    if let Some(exact) = typed.parse().ok().filter(|_| typed != typed.trim()) {
        let found = visit.app.explain(exact).await?;
        if !is_blank(&found) {
            return Ok(found);
        }
    }
    Ok(visit.app.explain(visit.fields.required("recipient")?).await?)
}

fn is_blank(found: &Explanation) -> bool {
    found.devices.is_empty() && found.notifications.is_empty()
}
