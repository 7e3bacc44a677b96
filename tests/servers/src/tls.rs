//! Certificates for loopback, from an authority made for the occasion.

use std::path::PathBuf;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::folder::Folder;

/// The paths of PEM files in a server's folder.
pub(crate) struct Certificates {
    pub(crate) authority: PathBuf,
    pub(crate) certificate: PathBuf,
    pub(crate) key: PathBuf,
}

impl Certificates {
    pub(crate) fn write(folder: &Folder) -> Self {
        Self::try_write(folder).expect("certificates can be made")
    }

    fn try_write(folder: &Folder) -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Pushwell test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut server = CertificateParams::new(["127.0.0.1", "localhost"].map(String::from))?;
        server.distinguished_name.push(DnType::CommonName, "127.0.0.1");
        let key = KeyPair::generate()?;
        Ok(Self {
            authority: folder.write("ca.pem", &authority.pem()),
            certificate: folder.write("server.pem", &server.signed_by(&key, &authority)?.pem()),
            key: folder.write("server.key", &key.serialize_pem()),
        })
    }
}
