//! Registering devices.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pushwell_domain::ports::store::distinct;
use pushwell_domain::records::{Fingerprint, Place, RecipientKey, RouteKey};
use pushwell_domain::rules::devices::{self, Enrolment, Registry};
use pushwell_domain::{DeviceId, Provider, RecipientId, Registration};

use super::only;
use crate::error::{Abort, Attempted};
use crate::group::Group;
use crate::unit::Unit;
use crate::vault::Purpose;
use crate::view::{DeviceView, Registered};
use crate::{App, Result};

pub(crate) type Registrations = Group<Request, Option<Registered>>;

/// A registration whose token is in its one form.
pub(crate) struct Request {
    recipient: RecipientId,
    id: DeviceId,
    registration: Registration,
    pub(super) fingerprint: Fingerprint,
}

/// What to do with a token that is active on some device already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ActiveToken {
    Register,
    LeaveAlone,
}

impl App {
    /// Registers a device, or updates it. Its token is taken from any other device of this app.
    pub async fn register_device(
        &self,
        recipient: RecipientId,
        id: DeviceId,
        registration: Registration,
    ) -> Result<Registered> {
        let requests = vec![self.registration(recipient, Some(id), registration)?];
        let answers = self.0.registrations.commit(self, requests, |unit, requests| {
            Box::pin(register(unit, requests, ActiveToken::Register))
        });
        only(answers.await?.into_iter().flatten().collect())
    }

    /// Without an `id`, the device is named after its token's fingerprint.
    pub(super) fn registration(
        &self,
        recipient: RecipientId,
        id: Option<DeviceId>,
        mut registration: Registration,
    ) -> Result<Request> {
        let provider = &registration.provider;
        let adapter = self.adapter(provider)?;
        let field = if *provider == Provider::WEB { "subscription" } else { "token" };
        registration.token =
            adapter.normalize(&registration.token).map_err(|problem| problem.at(field))?;
        devices::check_name(registration.name.as_deref())?;
        let identity = adapter.identity(&registration.token);
        let fingerprint = self.vault().fingerprint(
            Purpose::Token,
            self.key(),
            provider.as_str(),
            identity.expose().as_bytes(),
        );
        let derived =
            || format!("{provider}-{:016x}", u128::from_be_bytes(fingerprint.0) >> 64).parse();
        let id = id.map_or_else(derived, Ok).map_err(|problem| problem.at("device"))?;
        Ok(Request { recipient, id, registration, fingerprint })
    }
}

/// Applies the requests in turn. One that was left alone is answered with `None`.
pub(super) async fn register(
    unit: &mut Unit<'_>,
    requests: &[Request],
    active: ActiveToken,
) -> Attempted<Vec<Option<Registered>>> {
    let (recipients, mut registry) = lock(unit, requests).await?;
    let mut new_keys = unit.rows.reserve_device_keys(requests.len()).await?.into_iter();
    let mut routes = Routes::default();

    let mut answers = Vec::with_capacity(requests.len());
    for (Request { recipient: name, id, registration, fingerprint }, recipient) in
        requests.iter().zip(recipients)
    {
        if active == ActiveToken::LeaveAlone && registry.holder(*fingerprint).is_some() {
            answers.push(None);
            continue;
        }
        let created = registry.find(recipient, id).is_none();
        let subject = registry.subject(recipient, id, *fingerprint);
        let sandbox = registration.sandbox.or(subject.and_then(|device| device.sandbox));
        let key =
            subject.map(|device| device.key).or_else(|| new_keys.next()).ok_or(Abort::Retry)?;
        let environment =
            unit.app.adapter(&registration.provider)?.environment(&registration.token, sandbox);
        let vault = unit.app.vault();
        let enrolment = Enrolment {
            key,
            recipient,
            id,
            registration,
            route: routes.ensure(unit, &registration.provider, environment).await?,
            fingerprint: *fingerprint,
            token: vault.seal(Place::Token(key), registration.token.expose().as_bytes()),
            envelope_key: registration
                .envelope_key
                .as_ref()
                .map(|secret| vault.seal(Place::EnvelopeKey(key), secret.expose())),
        };
        registry.register(enrolment, unit.now);
        answers.push(
            registry
                .get(key)
                .map(|device| Registered { device: DeviceView::new(name, device), created }),
        );
    }
    unit.save_devices(registry).await?;
    Ok(answers)
}

/// Locks the requests' recipients and whoever has their tokens, and loads all their devices. If a
/// token changes hands in between, saving it is a conflict and the work starts again.
async fn lock(
    unit: &mut Unit<'_>,
    requests: &[Request],
) -> Attempted<(Vec<RecipientKey>, Registry)> {
    let names: Vec<_> = requests.iter().map(|request| request.recipient.clone()).collect();
    let mut everyone = unit
        .rows
        .token_owners(&distinct(requests.iter().map(|request| request.fingerprint)))
        .await?;
    if !everyone.is_empty() {
        // All in one call, so that they are locked in the one order.
        everyone.extend(
            unit.rows.find_recipients(unit.app.key(), &names).await?.iter().map(|found| found.key),
        );
        unit.rows.lock_recipients(&everyone).await?;
    }
    let recipients = unit.lock_named(names).await?;
    everyone.extend(&recipients);
    Ok((recipients, Registry::new(unit.rows.lock_devices_of(&distinct(everyone)).await?)))
}

/// The routes that one transaction has looked up.
#[derive(Default)]
struct Routes(BTreeMap<(Provider, Cow<'static, str>), RouteKey>);

impl Routes {
    async fn ensure(
        &mut self,
        unit: &mut Unit<'_>,
        provider: &Provider,
        environment: Cow<'static, str>,
    ) -> Attempted<RouteKey> {
        let name = (provider.clone(), environment);
        if let Some(key) = self.0.get(&name) {
            return Ok(*key);
        }
        let key = unit.rows.ensure_route(unit.app.key(), provider, &name.1).await?;
        self.0.insert(name, key);
        Ok(key)
    }
}
