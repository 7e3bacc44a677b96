//! A recipient's preferences.

use axum::Json;
use pushwell_domain::Preferences;

use super::Routes;
use crate::extract::{Body, NoQuery, Owner, RecipientBody};
use crate::input::{Read, Refusal};
use crate::openapi::{Described, Outline};
use crate::problem::Answer;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .route(__path_get_preferences, get_preferences)
        .route(__path_change_preferences, change_preferences)
}

/// Get a recipient's preferences
#[utoipa::path(get, path = "/v1/recipients/{recipient}/preferences", responses(
    (status = 200, description = "The preferences"),
))]
async fn get_preferences(Owner(app, recipient): Owner, _: NoQuery) -> Answer<Json<Preferences>> {
    Ok(Json(app.preferences(recipient).await?))
}

/// A merge patch, which the domain checks against the preferences that it is applied to.
struct PreferencesIn(pushwell_domain::Json);

impl Read for PreferencesIn {
    fn read(raw: &serde_json::value::RawValue) -> Result<Self, Refusal> {
        Read::read(raw).map(Self)
    }
}

impl Described for PreferencesIn {
    const NAME: &str = "PreferencesIn";

    fn outline() -> Outline {
        Outline::merge_patch::<Preferences>("A JSON merge patch (RFC 7396). `null` resets a field.")
    }
}

/// Change a recipient's preferences
#[utoipa::path(patch, path = "/v1/recipients/{recipient}/preferences", responses(
    (status = 200, description = "The preferences as they are now"),
))]
async fn change_preferences(
    Owner(app, recipient): Owner,
    Body(PreferencesIn(patch), _share): RecipientBody<PreferencesIn>,
) -> Answer<Json<Preferences>> {
    Ok(Json(app.patch_preferences(recipient, patch).await?))
}
