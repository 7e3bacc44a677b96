//! Reading a body, within bounds of size, time and memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::NoQuery;
use crate::input::{Read, read_body};
use crate::problem::{Answer, Problem, ProblemCode};
use crate::state::Api;

pub(crate) const KIB: usize = 1024;
const MAX_BODY: usize = 8 * KIB * KIB;
const BUDGET: usize = 2 * MAX_BODY;
/// The cap on requests in flight bounds bodies this small, so batches never crowd them out.
const FREE: usize = 4 * KIB;
/// Parsing more than this would keep other requests from their thread for milliseconds.
const MOST_PARSED_INLINE: usize = 256 * KIB;
const TIMEOUT: Duration = Duration::from_secs(30);

/// A JSON body of at most `LIMIT` bytes, whatever its `Content-Type`, and its share of the budget,
/// which the handler holds until it returns.
pub(crate) struct Body<T, const LIMIT: usize = MAX_BODY>(pub(crate) T, pub(crate) Share);

/// A body that an access token may send, so that no one user can take much of the budget.
pub(crate) type RecipientBody<T> = Body<T, { 256 * KIB }>;

/// The bytes of all bodies that are being handled.
pub(crate) struct BodyBudget(Arc<Semaphore>);

impl Default for BodyBudget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(BUDGET)))
    }
}

/// One body's part of the budget, which is given back when this is dropped.
#[derive(Default)]
pub(crate) struct Share(Option<OwnedSemaphorePermit>);

impl Share {
    fn grow_to(&mut self, size: usize, limit: usize, budget: &BodyBudget) -> Answer<()> {
        if size > limit {
            let detail = format!("the body must be at most {limit} bytes long");
            return Err(ProblemCode::RequestTooLarge.because(detail));
        }
        let held = self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if size <= held.max(FREE) {
            return Ok(());
        }
        let more = u32::try_from(size - held).unwrap_or(u32::MAX);
        let more = budget.0.clone().try_acquire_many_owned(more).map_err(|_| {
            ProblemCode::Overloaded.because("too many large requests are being handled")
        })?;
        match &mut self.0 {
            Some(held) => held.merge(more),
            None => self.0 = Some(more),
        }
        Ok(())
    }
}

impl<T: Read + Send + 'static, const LIMIT: usize> FromRequest<Api> for Body<T, LIMIT> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Api) -> Answer<Self> {
        NoQuery::check(request.uri())?;
        let receiving = receive(request.into_body(), LIMIT, &api.bodies);
        let (bytes, share) = tokio::time::timeout(TIMEOUT, receiving).await.map_err(|_| {
            ProblemCode::RequestTimeout.because(format!("the body must arrive within {TIMEOUT:?}"))
        })??;
        let inline = bytes.len() <= MOST_PARSED_INLINE;
        let parse = move || read_body(&bytes).map(|value| Self(value, share));
        if inline {
            return parse();
        }
        tokio::task::spawn_blocking(parse).await.unwrap_or_else(|_| Err(crate::guard::fault()))
    }
}

async fn receive(
    mut body: axum::body::Body,
    limit: usize,
    budget: &BodyBudget,
) -> Answer<(Vec<u8>, Share)> {
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    let mut share = Share::default();
    share.grow_to(announced, limit, budget)?;
    let mut bytes = Vec::with_capacity(announced);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| ProblemCode::MalformedJson.because("the body broke off"))?;
        if let Some(chunk) = frame.data_ref() {
            share.grow_to(bytes.len() + chunk.len(), limit, budget)?;
            bytes.extend_from_slice(chunk);
        }
    }
    Ok((bytes, share))
}
