//! The one place where TLS is configured.

use std::sync::Arc;

use pushwell_domain::Invalid;
use rustls::{ClientConfig, RootCertStore};

use crate::pem;

/// TLS 1.2 and 1.3 on `ring`, trusting Mozilla's roots and those of a `ca_file`.
#[derive(Debug, Clone)]
pub struct Tls(ClientConfig);

impl Tls {
    /// `extra_roots` is the contents of a `ca_file`, which is the setting that an error names.
    pub fn new(extra_roots: Option<&[u8]>) -> Result<Self, Invalid> {
        let invalid = || Invalid::new("ca_file", "must hold one or more certificates in PEM form");
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        if let Some(file) = extra_roots {
            let built_in = roots.len();
            for certificate in pem::blocks(&String::from_utf8_lossy(file), "CERTIFICATE") {
                roots.add(certificate.ok_or_else(invalid)?.into()).map_err(|_| invalid())?;
            }
            if roots.len() == built_in {
                return Err(invalid());
            }
        }
        // Newer releases deprecate it for its lack of post-quantum key exchange.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|_| Self::unusable())?;
        Ok(Self(builder.with_root_certificates(roots).with_no_client_auth()))
    }

    pub(crate) fn offering(&self, protocols: &[&str]) -> ClientConfig {
        let mut config = self.0.clone();
        config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().to_vec()).collect();
        config
    }

    pub(crate) fn unusable() -> Invalid {
        Invalid::new("ca_file", "cannot be used, because TLS could not be set up")
    }
}
