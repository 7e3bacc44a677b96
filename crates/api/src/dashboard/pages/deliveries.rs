//! Deliveries by state and code.

use askama::Template;
use axum::Extension;
use pushwell_domain::delivery::State;
use pushwell_engine::DeliveryQuery;
use pushwell_engine::view::DeliveryView;

use crate::dashboard::problem::{Answer, render};
use crate::dashboard::visit::{Link, Visit};
use crate::dashboard::words;

const PAGE: usize = 50;

#[derive(Template)]
#[template(path = "deliveries.html")]
struct Deliveries<'a> {
    visit: &'a Visit,
    query: &'a DeliveryQuery,
    items: Vec<DeliveryView>,
    older: Option<Link>,
    redrive: Option<Link>,
}

pub(in crate::dashboard) async fn show(Extension(visit): Extension<Visit>) -> Answer {
    let mut query = DeliveryQuery::default();
    query.state = visit.fields.optional("state")?;
    query.code = visit.fields.optional("code")?;
    query.provider = visit.fields.optional("provider")?;
    let page = visit.app.deliveries(query.clone(), &visit.page(PAGE)).await?;
    let narrowed = |path| {
        visit.link(path).with_any("code", query.code).with_any("provider", query.provider.as_ref())
    };
    let older =
        |cursor| narrowed("/deliveries").with_any("state", query.state).with("cursor", cursor);
    let has_failures = query.state == Some(State::Failed) && !page.items.is_empty();
    render(&Deliveries {
        visit: &visit,
        query: &query,
        items: page.items,
        older: page.next_cursor.map(older),
        redrive: has_failures.then(|| narrowed("/redrive")),
    })
}

impl Deliveries<'_> {
    fn shows(&self, state: &State) -> bool {
        self.query.state == Some(*state)
    }
}
