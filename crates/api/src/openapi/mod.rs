//! The OpenAPI document. A handler's `#[utoipa::path]` attribute gives its route and statuses, and
//! its signature gives the rest: who may call, parameters, bodies and problems.

mod answers;
mod examples;
mod outline;
mod shape;
mod signature;

use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Components, Info, OpenApi, Paths, Tag};

pub(crate) use outline::{Described, Outline, answer};
pub(crate) use signature::{Draft, Signature};

const API_KEY: &str = "apiKey";
const ACCESS_TOKEN: &str = "accessToken";
const ADMIN_KEY: &str = "adminKey";

/// The document, while routes are added to it.
#[derive(Default)]
pub(crate) struct Document {
    paths: Paths,
    components: Components,
    tags: Vec<&'static str>,
}

impl Document {
    /// Files the operations that follow under `tag`.
    pub(crate) fn begin(&mut self, tag: &'static str) {
        self.tags.push(tag);
    }

    pub(crate) fn add<P: utoipa::Path>(&mut self, describe: fn(&mut Draft<'_>)) {
        let mut operation = P::operation();
        operation.tags = self.tags.last().map(|tag| vec![(*tag).to_owned()]);
        operation.security = Some(Vec::new());
        describe(&mut Draft { operation: &mut operation, components: &mut self.components });
        self.paths.add_path_operation(P::path(), P::methods(), operation);
    }

    pub(crate) fn finish(mut self) -> OpenApi {
        for (name, description) in [
            (API_KEY, "One of an app's `api_keys`. It selects the app."),
            (ACCESS_TOKEN, "A recipient's token, for their own devices, preferences and history."),
            (ADMIN_KEY, "The `server.admin_key`."),
        ] {
            let bearer =
                HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(description));
            self.components.add_security_scheme(name, SecurityScheme::Http(bearer.build()));
        }
        let mut info = Info::new("Pushwell", env!("CARGO_PKG_VERSION"));
        info.description = Some("Push notifications for APNs, FCM, Expo and Web Push.".to_owned());
        let mut document = OpenApi::new(info, self.paths);
        document.components = Some(self.components);
        document.tags = Some(self.tags.into_iter().map(Tag::new).collect());
        document
    }
}
