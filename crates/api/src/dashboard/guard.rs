//! Lets in the admin, and of their browser's forms only those that the dashboard made.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use axum::middleware::Next;

use super::fields::Fields;
use super::problem::{Answer, Problem};
use super::visit::Visit;
use super::{Dashboard, HOME, session, sign_in};

/// Stands for the session of a request that carries the key itself.
const BEARER_SESSION: &str = "bearer";

/// Passes the request on with its [`Visit`], or answers it.
pub(super) async fn admit(
    State(dashboard): State<Arc<Dashboard>>,
    request: Request,
    next: Next,
) -> Answer {
    let (mut head, body) = request.into_parts();
    let (signer, now) = (dashboard.signer()?, dashboard.app(None)?.now());
    let by_cookie = sessions(&head.headers).find(|each| signer.is_live_session(each, now));
    let by_key = bearer(&head.headers).filter(|key| signer.is_admin_key(key));
    let Some(session) = by_cookie.or(by_key.map(|_| BEARER_SESSION)) else {
        let here = head.uri.path_and_query().filter(|_| head.method.is_safe());
        return sign_in::form(here.map_or(HOME, |here| here.as_str()), false);
    };

    let form_token = signer.form_token(session);
    let mut fields = Fields::of_query(head.uri.query());
    if !head.method.is_safe() {
        check_origin(&head.headers)?;
        fields = fields.and_form(body).await?;
        if !session::same(fields.text("csrf").unwrap_or_default(), &form_token) {
            return Err(Problem::ForeignForm);
        }
    }
    let visit = Visit::new(dashboard.clone(), fields, form_token, by_cookie.is_some())?;
    head.extensions.insert(visit);
    Ok(next.run(Request::from_parts(head, Body::empty())).await)
}

/// Refuses what a browser says came from another origin. `Sec-Fetch-Site` goes first, since it
/// stays right behind a proxy that rewrites `Host`; browsers leave it out over plain HTTP.
pub(super) fn check_origin(headers: &HeaderMap) -> Result<(), Problem> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => (origin.split_once("://").zip(text(HOST.as_str())))
            .is_some_and(|((_, theirs), ours)| theirs.eq_ignore_ascii_case(ours)),
        (None, None) => true,
    };
    if is_ours { Ok(()) } else { Err(Problem::ForeignForm) }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let value = str::from_utf8(headers.get(AUTHORIZATION)?.as_bytes()).ok()?;
    let (scheme, key) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

/// Read as bytes, since another program's cookie on the same host may hold anything.
fn sessions(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    (headers.get_all(COOKIE).iter())
        .flat_map(|line| line.as_bytes().split(|byte| *byte == b';'))
        .filter_map(|cookie| str::from_utf8(cookie).ok()?.trim().split_once('='))
        .filter_map(|(name, value)| (name == sign_in::COOKIE_NAME).then_some(value))
}
