//! A recipient's devices.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::NoContent;
use pushwell_domain::{
    DeviceChange, DeviceId, EnvelopeKey, Locale, Provider, Registration, Render, TimeZone, Token,
};
use pushwell_engine::view::DeviceView;
use pushwell_engine::{Error, Page};
use serde::Serialize;

use super::Routes;
use crate::extract::{AppOrRecipient, Body, NoQuery, Owner, PageIn, Query, RecipientBody, Segment};
use crate::input::{Patch, Subscription, request};
use crate::openapi::answer;
use crate::problem::{Answer, Problem};
use crate::state::Api;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_register_device, register_device)
        .route(__path_change_device, change_device)
        .route(__path_remove_device, remove_device)
        .route(__path_list_devices, list_devices)
        .route(__path_get_web_public_key, get_web_public_key)
}

request! {
    /// A device's token and settings. A setting that is left out keeps its value.
    struct RegistrationIn {
        /// Whose token it is.
        provider: Provider,
        /// The token, as it was pasted.
        token: Option<Token>,
        /// For `web`, in place of `token`: the browser's subscription as it comes.
        subscription: Option<Subscription>,
        /// Whether an APNs token is from Apple's development environment.
        sandbox: Option<bool>,
        /// A name for people to read.
        name: Option<String>,
        /// The device's language.
        locale: Option<Locale>,
        /// The device's time zone.
        timezone: Option<TimeZone>,
        /// Whether the device gets pushes.
        push: Option<bool>,
        /// The key that `private_data` is sealed with.
        envelope_key: Option<EnvelopeKey>,
        /// `app` for an Android app that draws its own notifications.
        render: Option<Render>,
    }
}

impl TryFrom<RegistrationIn> for Registration {
    type Error = Problem;

    fn try_from(given: RegistrationIn) -> Answer<Self> {
        let refuse = |field, complaint| Err(Problem::invalid(field, complaint));
        let token = match (given.token, given.subscription, given.provider == Provider::WEB) {
            (Some(token), None, _) | (None, Some(Subscription(token)), true) => token,
            (_, Some(_), false) => return refuse("subscription", "is only for the web provider"),
            (Some(_), Some(_), true) => return refuse("token", "cannot go with a subscription"),
            (None, None, true) => return refuse("subscription", "is needed"),
            (None, None, false) => return refuse("token", "is needed"),
        };
        let mut registration = Self::new(given.provider, token);
        registration.sandbox = given.sandbox;
        registration.name = given.name;
        registration.locale = given.locale;
        registration.timezone = given.timezone;
        registration.push = given.push;
        registration.envelope_key = given.envelope_key;
        registration.render = given.render;
        Ok(registration)
    }
}

/// Register a device, or give it a new token
#[utoipa::path(put, path = "/v1/recipients/{recipient}/devices/{device}", responses(
    (status = 201, description = "The device is new"),
    (status = 200, description = "The device was known"),
))]
async fn register_device(
    Owner(app, recipient): Owner,
    Segment(id): Segment<DeviceId>,
    Body(given, _share): RecipientBody<RegistrationIn>,
) -> Answer<(StatusCode, Json<DeviceView>)> {
    let registered = app.register_device(recipient, id, given.try_into()?).await?;
    let status = if registered.created { StatusCode::CREATED } else { StatusCode::OK };
    Ok((status, Json(registered.device)))
}

request! {
    /// A change of a device's settings. `null` resets one.
    struct DeviceChangeIn {
        /// Whether the device gets pushes. Switching this off stops its open deliveries.
        push: Patch<bool>,
        /// A name for people to read.
        name: Patch<String>,
        /// The device's language.
        locale: Patch<Locale>,
        /// The device's time zone.
        timezone: Patch<TimeZone>,
    }
}

/// Change a device's settings
#[utoipa::path(patch, path = "/v1/recipients/{recipient}/devices/{device}", responses(
    (status = 200, description = "The device"),
    (status = 404, description = "The recipient has no such device"),
))]
async fn change_device(
    Owner(app, recipient): Owner,
    Segment(id): Segment<DeviceId>,
    Body(given, _share): RecipientBody<DeviceChangeIn>,
) -> Answer<Json<DeviceView>> {
    let mut change = DeviceChange::default();
    change.push = given.push.0.map(|push| push.unwrap_or(true));
    (change.name, change.locale, change.timezone) =
        (given.name.0, given.locale.0, given.timezone.0);
    Ok(Json(app.change_device(recipient, id, change).await?))
}

/// Remove a device
#[utoipa::path(delete, path = "/v1/recipients/{recipient}/devices/{device}", responses(
    (status = 204, description = "Its token is erased and its open deliveries are stopped"),
    (status = 404, description = "The recipient has no such device"),
))]
async fn remove_device(
    Owner(app, recipient): Owner,
    Segment(id): Segment<DeviceId>,
    _: NoQuery,
) -> Answer<NoContent> {
    app.remove_device(recipient, id).await?;
    Ok(NoContent)
}

/// List a recipient's devices
#[utoipa::path(get, path = "/v1/recipients/{recipient}/devices", responses(
    (status = 200, description = "Oldest first, revoked ones too"),
))]
async fn list_devices(
    Owner(app, recipient): Owner,
    Query(page): Query<PageIn>,
) -> Answer<Json<Page<DeviceView>>> {
    Ok(Json(app.devices(recipient, &page.into()).await?))
}

#[derive(Serialize)]
struct WebPublicKey {
    public_key: String,
}

answer!(WebPublicKey: "The app's VAPID key." {
    public_key: "The `applicationServerKey` for `pushManager.subscribe`, in base64url.",
});

/// Get the key that a browser subscribes with
#[utoipa::path(get, path = "/v1/web/public-key", responses((status = 200, description = "The key")))]
async fn get_web_public_key(
    AppOrRecipient(app): AppOrRecipient,
    State(api): State<Api>,
    _: NoQuery,
) -> Answer<Json<WebPublicKey>> {
    let key = api.web_public_keys.get(app.name());
    let public_key = key.ok_or(Error::ProviderNotConfigured(Provider::WEB))?.clone();
    Ok(Json(WebPublicKey { public_key }))
}
