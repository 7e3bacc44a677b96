//! The adapters, each behind the Cargo feature of its name. Only this module and the list of
//! commands know which were compiled in.

#[cfg(feature = "push-apns")]
mod apns;
#[cfg(feature = "push-expo")]
mod expo;
#[cfg(feature = "push-fcm")]
mod fcm;
#[cfg(feature = "store-postgres")]
mod host;
#[cfg(feature = "store-postgres")]
mod postgres;
mod queue;
#[cfg(feature = "store-sqlite")]
mod sqlite;
mod store;
#[cfg(feature = "push-web")]
mod web;
#[cfg(feature = "webhook")]
mod webhook;

use pushwell_domain::Invalid;
pub(crate) use queue::open_queue;
pub(crate) use store::{Lender, OpenStore, open_store};

use crate::config::Section;
use crate::{AppBuilder, QueueSettings, StoreSettings};

/// What each adapter adds to the library.
pub(crate) mod exports {
    pub use pushwell_domain::records::WebhookEvent;
    #[cfg(feature = "push-apns")]
    pub use pushwell_push_apns::ApnsSettings;
    #[cfg(feature = "push-expo")]
    pub use pushwell_push_expo::ExpoSettings;
    #[cfg(feature = "push-fcm")]
    pub use pushwell_push_fcm::FcmSettings;
    #[cfg(feature = "push-web")]
    pub use pushwell_push_web::WebPushSettings;
    #[cfg(feature = "store-postgres")]
    pub use sqlx;

    #[cfg(feature = "store-postgres")]
    pub use super::host::TransactionError;
    #[cfg(feature = "webhook")]
    pub use super::webhook::WebhookSettings;
}

/// The sections of an app that stand for an adapter, and the feature that each needs.
pub(crate) const ADAPTER_SECTIONS: &[(&str, &str)] = &[
    ("apns", "push-apns"),
    ("fcm", "push-fcm"),
    ("expo", "push-expo"),
    ("web", "push-web"),
    ("webhook", "webhook"),
];

/// Gives an app the adapter that a section describes.
type Reader = fn(AppBuilder, &Section<'_>) -> Result<AppBuilder, Invalid>;

/// The reader of one of [`ADAPTER_SECTIONS`], if its adapter was compiled in.
pub(crate) fn reader(section: &str) -> Option<Reader> {
    let readers: &[(&str, Reader)] = &[
        #[cfg(feature = "push-apns")]
        ("apns", apns::read),
        #[cfg(feature = "push-fcm")]
        ("fcm", fcm::read),
        #[cfg(feature = "push-expo")]
        ("expo", expo::read),
        #[cfg(feature = "push-web")]
        ("web", web::read),
        #[cfg(feature = "webhook")]
        ("webhook", webhook::read),
    ];
    readers.iter().find(|(name, _)| *name == section).map(|(_, reader)| *reader)
}

/// Refuses a store or a queue that is unknown or was not compiled in, touching neither.
pub(crate) fn check(store: &StoreSettings, queue: &QueueSettings) -> Result<(), Invalid> {
    store::check(store)?;
    queue::check(queue)
}

/// The `store.url` and `queue.url` for a new configuration that this build can run.
pub(crate) const FIRST_URLS: (&str, &str) = (
    if cfg!(feature = "store-sqlite") { "sqlite://pushwell.db" } else { "env:DATABASE_URL" },
    if cfg!(feature = "queue-db") { "database" } else { "env:REDIS_URL" },
);

/// A new VAPID key pair, private then public, that is good for `subject`.
pub(crate) fn new_web_keys(subject: &str) -> Result<(String, String), Invalid> {
    cfg_select! {
        feature = "push-web" => web::new_keys(subject),
        _ => {
            let _ = subject;
            Err(missing("--web-push", "push-web"))
        }
    }
}

/// Refuses a setting or a command for want of a feature.
pub(crate) fn missing(what: impl Into<String>, feature: &str) -> Invalid {
    Invalid::new(what, format!("needs the `{feature}` feature, which this build lacks"))
}

/// What comes before the first colon of a URL, or all of a plain word, in lower case.
fn scheme(url: &secrecy::SecretString) -> String {
    let url = secrecy::ExposeSecret::expose_secret(url).trim();
    url.split_once(':').map_or(url, |(scheme, _)| scheme).to_ascii_lowercase()
}
