//! Where the program listens, and whom it lets in.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::{fmt, io};

use pushwell_domain::{AppName, Invalid, InvalidValue};
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpListener;
use url::{Position, Url};

use super::Section;

const DEFAULT_LISTEN: &str = "127.0.0.1:8480";
const SHORTEST_KEY: usize = 16;

/// The `[server]` section, and each app's `api_keys`.
#[derive(Debug)]
pub(crate) struct Server {
    pub(crate) listen: Address,
    pub(crate) admin_key: Option<SecretString>,
    pub(crate) cors_origins: Vec<String>,
    pub(crate) api_keys: BTreeMap<AppName, Vec<SecretString>>,
}

impl Server {
    pub(super) fn read(section: &Section<'_>) -> Result<Self, Invalid> {
        let origins = section.parsed_list("cors_origins")?.unwrap_or_default();
        Ok(Self {
            listen: section.parsed("listen")?.unwrap_or_default(),
            admin_key: section.parsed("admin_key")?.map(|Key(key)| key),
            cors_origins: origins.into_iter().map(|Origin(origin)| origin).collect(),
            api_keys: BTreeMap::new(),
        })
    }

    /// A key selects what it opens, so none may open two things.
    pub(super) fn read_api_keys(
        &mut self,
        app: &AppName,
        section: &Section<'_>,
    ) -> Result<(), Invalid> {
        let keys = section.parsed_list("api_keys")?.unwrap_or_default();
        let keys: Vec<_> = keys.into_iter().map(|Key(key)| key).collect();
        let is_ours = |other: &SecretString| {
            keys.iter().any(|key| key.expose_secret() == other.expose_secret())
        };
        let name = section.name("api_keys");
        if self.admin_key.iter().any(is_ours) {
            return Err(Invalid::new("server.admin_key", format!("must not also be in {name}")));
        }
        if let Some((other, _)) = self.api_keys.iter().find(|(_, keys)| keys.iter().any(is_ours)) {
            return Err(Invalid::new(name, format!("shares a key with apps.{other}.api_keys")));
        }
        self.api_keys.insert(app.clone(), keys);
        Ok(())
    }
}

/// `HOST:PORT`, to listen on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Address(String);

impl Address {
    pub(crate) async fn bind(&self) -> io::Result<TcpListener> {
        TcpListener::bind(&self.0).await
    }
}

impl Default for Address {
    fn default() -> Self {
        Self(DEFAULT_LISTEN.to_owned())
    }
}

impl FromStr for Address {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().rsplit_once(':') {
            Some((host, port)) if url::Host::parse(host).is_ok() && port.parse::<u16>().is_ok() => {
                Ok(Self(text.trim().to_owned()))
            }
            _ => Err(InvalidValue::new(format!(
                "must be a host and a port, such as {DEFAULT_LISTEN} or 0.0.0.0:8480"
            ))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// A key that is hard to guess, and fits in an `Authorization` header.
struct Key(SecretString);

impl FromStr for Key {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.len() >= SHORTEST_KEY && text.bytes().all(|byte| byte.is_ascii_graphic()) {
            Ok(Self(text.into()))
        } else {
            Err(InvalidValue::new(format!(
                "takes only keys of {SHORTEST_KEY} or more ASCII characters, without spaces"
            )))
        }
    }
}

/// `*`, or an origin as a browser would send it.
struct Origin(String);

impl FromStr for Origin {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_origin = |url: &Url| {
            url.host_str().is_some_and(|host| !host.contains('*'))
                && url[Position::BeforeUsername..Position::BeforeHost].is_empty()
                && matches!(&url[Position::BeforePath..], "" | "/")
        };
        match Url::parse(text) {
            Ok(url) if is_origin(&url) => Ok(Self(url[..Position::BeforePath].to_owned())),
            _ if text == "*" => Ok(Self(text.to_owned())),
            _ => Err(InvalidValue::new("must hold origins, such as https://example.com, or *")),
        }
    }
}
