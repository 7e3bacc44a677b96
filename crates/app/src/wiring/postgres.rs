//! The Postgres store.

use std::path::Path;
use std::sync::Arc;

use pushwell_domain::Invalid;
use pushwell_store_postgres::{OpenError, PostgresSettings, PostgresStore};
use secrecy::ExposeSecret;
use url::Url;

use super::{Lender, OpenStore};
use crate::{StartError, StoreSettings};

const FILE_PARAMETERS: &[&str] =
    &["sslrootcert", "ssl-root-cert", "ssl-ca", "sslcert", "ssl-cert", "sslkey", "ssl-key"];

pub(super) async fn open(given: &StoreSettings) -> Result<OpenStore, StartError> {
    let url = with_files_from(&given.folder, given.url.expose_secret());
    let mut settings = PostgresSettings::new(url.map_or_else(|| given.url.clone(), Into::into));
    settings.schema = given.schema.clone();
    settings.migrate = given.migrate;
    settings.max_connections = given.max_connections;
    settings.pgbouncer = given.pgbouncer;
    let store = PostgresStore::connect(settings).await.map_err(|error| match error {
        OpenError::BadUrl(problem) => Invalid::new("store.url", problem).into(),
        OpenError::BadSchemaName => {
            let problem = "must be 1 to 63 ASCII letters, digits, _ or -, and not start with pg_";
            Invalid::new("store.schema", problem).into()
        }
        OpenError::NeedsMigration { .. } => StartError::NeedsMigration,
        other => StartError::Store(other.to_string()),
    })?;
    let lender = Lender { postgres: Some(store.clone()) };
    Ok(OpenStore { doorbell: store.doorbell(), store: Arc::new(store), lender })
}

/// The URL with the paths of its certificates and key taken from `folder`, if it has any.
fn with_files_from(folder: &Path, url: &str) -> Option<String> {
    let mut url = Url::parse(url).ok()?;
    let mut parameters: Vec<_> = url.query_pairs().into_owned().collect();
    let is_file = |name: &str| FILE_PARAMETERS.contains(&name);
    parameters.iter().find(|(name, _)| is_file(name))?;
    for (_, path) in parameters.iter_mut().filter(|(name, _)| is_file(name)) {
        *path = folder.join(&path).to_str()?.to_owned();
    }
    url.query_pairs_mut().clear().extend_pairs(parameters);
    Some(url.into())
}
