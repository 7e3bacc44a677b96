//! What the store needs to know, and how that becomes a connection's options.

use std::num::NonZeroU16;

use secrecy::{ExposeSecret, SecretString};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use crate::OpenError;

const DEFAULT_CONNECTIONS: NonZeroU16 = NonZeroU16::MIN.saturating_add(9);

/// More than the store has statements, so that none is prepared twice.
const CACHED_STATEMENTS: usize = 256;

/// The URL's parameters that `sqlx` reads. It would log the value of any other.
const PARAMETERS: &str = "application_name dbname host hostaddr options password port ssl-ca \
    ssl-cert ssl-key ssl-mode ssl-root-cert sslcert sslkey sslmode sslrootcert user";

/// How to reach the store. Start from [`PostgresSettings::new`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PostgresSettings {
    /// `postgres://user:password@host:port/database`. Its parameters `sslmode`, `sslrootcert`,
    /// `sslcert` and `sslkey` set up TLS.
    pub url: SecretString,
    /// Where all tables and the migration ledger live. The default is `pushwell`.
    pub schema: String,
    /// Whether to create or migrate the schema when it is behind. The default is `true`.
    pub migrate: bool,
    /// The most connections for transactions. The default is 10. Up to three more listen for the
    /// doorbell, vacuum the queue, and check on a server that is slow to answer.
    pub max_connections: NonZeroU16,
    /// Set this behind PgBouncer in transaction mode. Statements are then not prepared by name,
    /// which costs each a second round trip, and the doorbell does not listen, so that workers
    /// find other processes' work by polling. The default is `false`.
    pub pgbouncer: bool,
}

impl PostgresSettings {
    /// The defaults, for the server at `url`.
    pub fn new(url: impl Into<SecretString>) -> Self {
        Self {
            url: url.into(),
            schema: "pushwell".to_owned(),
            migrate: true,
            max_connections: DEFAULT_CONNECTIONS,
            pgbouncer: false,
        }
    }

    pub(crate) fn connect_options(&self) -> Result<PgConnectOptions, OpenError> {
        let mut url = parse_url(self.url.expose_secret())?;
        let (known, unknown): (Vec<_>, Vec<_>) = url
            .query_pairs()
            .into_owned()
            .partition(|(name, _)| PARAMETERS.split(' ').any(|known| known == name));
        for (parameter, _) in unknown {
            tracing::warn!(parameter, "ignoring a parameter of the store's `url`");
        }
        url.query_pairs_mut().clear().extend_pairs(known);

        let options = PgConnectOptions::from_url(&url).map_err(|_| {
            OpenError::BadUrl(
                "has a value that is not valid; check `sslmode`, `port` and `%` escapes",
            )
        })?;
        let name = options.get_application_name().unwrap_or("pushwell").to_owned();
        Ok(options
            .application_name(&name)
            // PgBouncer refuses this parameter, and the store has no floats.
            .extra_float_digits(None)
            .statement_cache_capacity(CACHED_STATEMENTS)
            .disable_statement_logging())
    }
}

fn parse_url(text: &str) -> Result<Url, OpenError> {
    let malformed = OpenError::BadUrl(
        "must look like postgres://user:password@host:5432/database, with any of `/?#@%` in the \
         password percent-encoded",
    );
    let Ok(url) = Url::parse(text.trim()) else { return Err(malformed) };
    // Signs that a password has spilled into parts that errors name.
    let spilled = url.path().contains('@')
        || url.fragment().is_some()
        || url.query_pairs().any(|(name, _)| name.contains('@'));
    if spilled || !url.has_authority() || !matches!(url.scheme(), "postgres" | "postgresql") {
        return Err(malformed);
    }
    Ok(url)
}
