//! The parameters of a query.

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use pushwell_engine::PageRequest;

use crate::input::{Fields, Limit, read_query, request};
use crate::problem::{Answer, Problem};
use crate::state::Api;

/// A query with the fields of `T` and no others.
pub(crate) struct Query<T>(pub(crate) T);

impl<T: Fields> FromRequestParts<Api> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Answer<Self> {
        read_query(parts.uri.query().unwrap_or_default()).map(Self)
    }
}

/// Refuses any parameter, so that none seems to have been heeded. A [`Body`](super::Body) does too.
pub(crate) struct NoQuery;

impl NoQuery {
    pub(super) fn check(uri: &Uri) -> Answer<Self> {
        uri.query().map_or(Ok(Self), |query| read_query(query).map(|NothingIn {}| Self))
    }
}

impl FromRequestParts<Api> for NoQuery {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Answer<Self> {
        Self::check(&parts.uri)
    }
}

request! {
    /// No fields.
    pub(crate) struct NothingIn {}
}

request! {
    /// Which page of a list.
    pub(crate) struct PageIn {
        /// How many items; 20 by default.
        limit: Option<Limit>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    }
}

impl From<PageIn> for PageRequest {
    fn from(page: PageIn) -> Self {
        Self::new(page.limit.map(|Limit(limit)| limit), page.cursor)
    }
}
