//! Where Redis is, and how to open a stream to it.

use std::io;
use std::sync::Arc;

use pushwell_domain::Invalid;
use redis::{ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;

const URL: &str = "queue.url";
const CA_FILE: &str = "queue.ca_file";

/// The `[queue]` settings.
#[derive(Debug, Clone)]
pub struct RedisSettings {
    /// `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`, or `rediss://` for TLS.
    pub url: SecretString,
    /// What every key starts with.
    pub name: String,
    /// Certificates to trust beside the public roots, as PEM.
    pub ca_pem: Option<Vec<u8>>,
}

/// The streams are opened here because `redis` takes its TLS provider from a process-wide default,
/// and panics where a host program has compiled in two and chosen neither.
pub(crate) struct Endpoint {
    host: String,
    port: u16,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    /// The user, the password and the database.
    pub(crate) session: RedisConnectionInfo,
}

impl Endpoint {
    pub(crate) fn new(settings: &RedisSettings) -> Result<Self, Invalid> {
        // No part of the parser's message is passed on: it may quote the password.
        let malformed = || {
            let form = "must look like redis://:PASSWORD@HOST:6379/0, or rediss://… for TLS, \
                        with any of @ : / ? # % in the password percent-encoded";
            Invalid::new(URL, form)
        };
        let url = settings.url.expose_secret().trim();
        let info = url.into_connection_info().map_err(|_| malformed())?;
        let (host, port, tls) = match info.addr() {
            ConnectionAddr::Tcp(..) if settings.ca_pem.is_some() => {
                return Err(Invalid::new(CA_FILE, "needs a queue.url that starts with rediss://"));
            }
            ConnectionAddr::Tcp(host, port) => (host, port, None),
            ConnectionAddr::TcpTls { insecure: true, .. } => {
                let problem = "cannot be #insecure; give the server's authority in queue.ca_file";
                return Err(Invalid::new(URL, problem));
            }
            ConnectionAddr::TcpTls { host, port, .. } => {
                let name = ServerName::try_from(host.clone()).map_err(|_| malformed())?;
                (host, port, Some((connector(settings.ca_pem.as_deref())?, name)))
            }
            _ => return Err(malformed()),
        };
        Ok(Self { host: host.clone(), port: *port, tls, session: info.redis_settings().clone() })
    }

    pub(crate) async fn open(&self) -> io::Result<Either<TcpStream, TlsStream<TcpStream>>> {
        let stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
        stream.set_nodelay(true)?;
        Ok(match &self.tls {
            Some((tls, name)) => Either::Right(tls.connect(name.clone(), stream).await?),
            None => Either::Left(stream),
        })
    }
}

fn connector(ca_pem: Option<&[u8]>) -> Result<TlsConnector, Invalid> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    if let Some(pem) = ca_pem {
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        let (added, _) =
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        if added == 0 {
            return Err(Invalid::new(CA_FILE, "holds no PEM certificate"));
        }
    }
    #[allow(deprecated, reason = "`ring` lacks post-quantum key exchange, and builds anywhere")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(|error| Invalid::new(URL, format!("cannot have TLS: {error}")))?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(url: &str, ca_pem: Option<&str>) -> Result<Endpoint, Invalid> {
        let ca_pem = ca_pem.map(Vec::from);
        Endpoint::new(&RedisSettings { url: url.into(), name: "queue".into(), ca_pem })
    }

    #[test]
    fn a_url_is_read_as_it_was_saved() {
        let endpoint = endpoint(" REDISS://ana:p%40ss@[::1]/3\r\n", None).unwrap();
        assert_eq!(
            (endpoint.host.as_str(), endpoint.port, endpoint.tls.is_some()),
            ("::1", 6379, true)
        );
        let session = endpoint.session;
        assert_eq!(
            (session.username(), session.password(), session.db()),
            (Some("ana"), Some("p@ss"), 3)
        );
    }

    #[test]
    fn a_bad_setting_is_named_and_the_password_is_not_shown() {
        for (url, ca_pem, field) in [
            ("", None, URL),
            ("http://:hunter2@localhost", None, URL),
            ("redis://:hunter2@localhost:port", None, URL),
            ("redis://:hunter2@localhost/hunter2", None, URL),
            ("redis://:hunter2#1@localhost", None, URL),
            ("redis://localhost?protocol=hunter2", None, URL),
            ("rediss://:hunter2@localhost#insecure", None, URL),
            ("rediss://:hunter2@localhost", Some("hunter2"), CA_FILE),
            ("redis://:hunter2@localhost", Some(""), CA_FILE),
        ] {
            let error = endpoint(url, ca_pem).err().unwrap();
            assert_eq!(error.field(), field, "{url}");
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{url}");
        }
    }
}
