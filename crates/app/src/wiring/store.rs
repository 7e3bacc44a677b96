//! From `store.url` to a store.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use pushwell_domain::Invalid;
use pushwell_domain::ports::queue::Doorbell;
use pushwell_domain::ports::store::Store;

use super::scheme;
use crate::{StartError, StoreSettings};

/// A store that is ready for use.
pub(crate) struct OpenStore {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) doorbell: Arc<dyn Doorbell>,
    pub(crate) lender: Lender,
}

/// The store, if it is one that can work inside a host's transaction.
#[derive(Clone, Default)]
pub(crate) struct Lender {
    #[cfg(feature = "store-postgres")]
    pub(super) postgres: Option<pushwell_store_postgres::PostgresStore>,
}

type Opener = for<'s> fn(&'s StoreSettings) -> BoxFuture<'s, Result<OpenStore, StartError>>;

pub(crate) async fn open_store(settings: &StoreSettings) -> Result<OpenStore, StartError> {
    opener(settings)?(settings).await
}

pub(super) fn check(settings: &StoreSettings) -> Result<(), Invalid> {
    opener(settings).map(drop)
}

fn opener(settings: &StoreSettings) -> Result<Opener, Invalid> {
    const URL: &str = "store.url";
    match scheme(&settings.url).as_str() {
        "sqlite" => cfg_select! {
            feature = "store-sqlite" => Ok(|settings| Box::pin(super::sqlite::open(settings))),
            _ => Err(super::missing(URL, "store-sqlite")),
        },
        "postgres" | "postgresql" => cfg_select! {
            feature = "store-postgres" => Ok(|settings| Box::pin(super::postgres::open(settings))),
            _ => Err(super::missing(URL, "store-postgres")),
        },
        _ => Err(Invalid::new(URL, "must start with sqlite:// or postgres://")),
    }
}
