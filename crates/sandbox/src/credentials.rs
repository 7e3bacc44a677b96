//! The keys that a sandbox makes for itself, and the configuration that uses them.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use p256::elliptic_curve::sec1::ToSec1Point;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rsa::pkcs1::EncodeRsaPublicKey;
use rsa::pkcs8::{EncodePrivateKey, LineEnding};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::json;

use crate::{Environment, Error, Provider};

static P256: &rcgen::SignatureAlgorithm = &rcgen::PKCS_ECDSA_P256_SHA256;

pub(crate) const PROJECT: &str = "pushwell-sandbox";
pub(crate) const CLIENT_EMAIL: &str = "sender@pushwell-sandbox.example";

/// What a sender needs to be let in. None of it is good anywhere else.
#[derive(Clone)]
#[non_exhaustive]
pub struct Credentials {
    /// `https://127.0.0.1:PORT`, for every provider.
    pub origin: String,
    /// The root certificate to trust.
    pub ca_pem: String,
    /// The Apple team.
    pub apns_team_id: String,
    /// The app's bundle id.
    pub apns_topic: String,
    /// The key of Apple's production environment.
    pub apns_key: ApnsKey,
    /// The key of Apple's development environment. The two environments share the origin, so the
    /// key tells which one is meant.
    pub apns_development_key: ApnsKey,
    /// The Firebase project.
    pub fcm_project_id: String,
    /// The text of a service-account file whose `token_uri` is the sandbox.
    pub fcm_service_account: String,
    /// The Expo access token.
    pub expo_access_token: String,
    /// The VAPID private key: base64url of the 32-byte scalar.
    pub vapid_private_key: String,
    /// The VAPID public key: base64url of the uncompressed point.
    pub vapid_public_key: String,
    /// A VAPID subject that is accepted.
    pub vapid_subject: String,
}

/// An APNs signing key.
#[derive(Clone)]
#[non_exhaustive]
pub struct ApnsKey {
    /// Its ten-character id.
    pub id: String,
    /// The text of its `.p8` file.
    pub pem: String,
}

/// The halves of the credentials that only the providers and the browser hold.
pub(crate) struct Keys {
    pub(crate) apns: [(String, Environment, Vec<u8>); 2],
    pub(crate) google: Vec<u8>,
    pub(crate) vapid: Vec<u8>,
    pub(crate) browser: p256::SecretKey,
    pub(crate) browser_public: Vec<u8>,
    /// Marks what this sandbox issued, so that it need not remember each thing.
    pub(crate) mark: u64,
}

impl Credentials {
    /// Writes the files that `providers` need into `folder`, and returns their sections of a
    /// Pushwell configuration, `[apps.APP.apns]` and so on, with absolute paths.
    pub fn write_config(
        &self,
        folder: impl AsRef<Path>,
        app: &str,
        providers: &[Provider],
    ) -> Result<String, Error> {
        let folder = std::path::absolute(folder)?;
        std::fs::create_dir_all(&folder)?;
        let file = |name: &str, text: &str| write_private(&folder.join(name), text);
        let ca_file = file("sandbox-ca.pem", &self.ca_pem)?;
        let endpoint = ("endpoint", self.origin.clone());
        let mut config = String::new();
        for provider in providers {
            let settings = match provider {
                Provider::Apns => vec![
                    ("team_id", self.apns_team_id.clone()),
                    ("key_id", self.apns_key.id.clone()),
                    ("key_file", file("sandbox-apns.p8", &self.apns_key.pem)?),
                    ("sandbox_key_id", self.apns_development_key.id.clone()),
                    (
                        "sandbox_key_file",
                        file("sandbox-apns-dev.p8", &self.apns_development_key.pem)?,
                    ),
                    ("topic", self.apns_topic.clone()),
                    endpoint.clone(),
                ],
                Provider::Fcm => vec![
                    ("credentials_file", file("sandbox-fcm.json", &self.fcm_service_account)?),
                    endpoint.clone(),
                ],
                Provider::Expo => {
                    vec![("access_token", self.expo_access_token.clone()), endpoint.clone()]
                }
                Provider::Web => vec![
                    ("subject", self.vapid_subject.clone()),
                    ("private_key", self.vapid_private_key.clone()),
                ],
            };
            config += &format!("\n[apps.{}.{provider}]\n", toml_key(app));
            for (key, value) in settings.into_iter().chain([("ca_file", ca_file.clone())]) {
                config += &format!("{key} = {}\n", toml::Value::from(value));
            }
            if *provider == Provider::Web {
                config += &format!("extra_push_origins = [\"{}\"]\n", self.origin);
            }
        }
        Ok(config)
    }
}

fn toml_key(name: &str) -> String {
    let bare = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if !name.is_empty() && name.chars().all(bare) { name.into() } else { json!(name).to_string() }
}

fn write_private(path: &Path, text: &str) -> std::io::Result<String> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)?.write_all(text.as_bytes())?;
    Ok(path.display().to_string())
}

/// The private key as PEM and the public one as PKCS#1. Slow to make, so sandboxes share it.
static GOOGLE_KEY: LazyLock<Result<(String, Vec<u8>), String>> = LazyLock::new(|| {
    let key = rsa::PrivateKey::new(&mut rand::rng(), 2048).map_err(|error| error.to_string())?;
    let pem = key.to_pkcs8_pem(LineEnding::LF).map_err(|error| error.to_string())?;
    let public = key.as_public_key().to_pkcs1_der().map_err(|error| error.to_string())?;
    Ok((pem.to_string(), public.as_bytes().to_vec()))
});

pub(crate) fn generate(origin: String) -> Result<(Credentials, Keys, ServerConfig), Error> {
    let (ca_pem, tls) = certificates().map_err(Error::credentials)?;
    let (google_pem, google) = GOOGLE_KEY.clone().map_err(Error::credentials)?;
    let production = KeyPair::generate_for(P256).map_err(Error::credentials)?;
    let development = KeyPair::generate_for(P256).map_err(Error::credentials)?;
    let (vapid, browser) = (p256_key()?, p256_key()?);
    let vapid_public = vapid.public_key().to_uncompressed_point().to_vec();
    let service_account = json!({
        "type": "service_account",
        "project_id": PROJECT,
        "private_key_id": "sandbox",
        "private_key": google_pem,
        "client_email": CLIENT_EMAIL,
        "token_uri": format!("{origin}/token"),
    });
    let credentials = Credentials {
        origin,
        ca_pem,
        apns_team_id: "SANDBOXTM1".into(),
        apns_topic: "com.example.sandbox".into(),
        apns_key: ApnsKey { id: "PRODKEY001".into(), pem: production.serialize_pem() },
        apns_development_key: ApnsKey { id: "DEVKEY0001".into(), pem: development.serialize_pem() },
        fcm_project_id: PROJECT.into(),
        fcm_service_account: format!("{service_account:#}\n"),
        expo_access_token: BASE64_URL.encode(rand::random::<[u8; 30]>()),
        vapid_private_key: BASE64_URL.encode(vapid.to_bytes()),
        vapid_public_key: BASE64_URL.encode(&vapid_public),
        vapid_subject: "mailto:ops@example.com".into(),
    };
    let apns = [
        (&credentials.apns_key, Environment::Production, production),
        (&credentials.apns_development_key, Environment::Development, development),
    ]
    .map(|(key, environment, pair)| (key.id.clone(), environment, pair.public_key_raw().to_vec()));
    let browser_public = browser.public_key().to_uncompressed_point().to_vec();
    let keys =
        Keys { apns, google, vapid: vapid_public, browser, browser_public, mark: rand::random() };
    Ok((credentials, keys, tls))
}

fn p256_key() -> Result<p256::SecretKey, Error> {
    let mut scalar: [u8; 32] = rand::random();
    scalar[0] &= 0x7f; // Below the order of the curve.
    p256::SecretKey::from_slice(&scalar).map_err(Error::credentials)
}

fn certificates() -> Result<(String, ServerConfig), Box<dyn std::error::Error>> {
    let mut root = CertificateParams::default();
    root.distinguished_name.push(DnType::CommonName, "Pushwell sandbox root");
    root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    root.key_usages = vec![rcgen::KeyUsagePurpose::KeyCertSign];
    let root = CertifiedIssuer::self_signed(root, KeyPair::generate_for(P256)?)?;

    let key = KeyPair::generate_for(P256)?;
    let mut leaf = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    leaf.distinguished_name.push(DnType::CommonName, "Pushwell sandbox");
    leaf.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    leaf.use_authority_key_identifier_extension = true;
    let leaf = leaf.signed_by(&key, &root)?;

    #[allow(deprecated, reason = "ring has no post-quantum key exchange; loopback needs none")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let mut tls = ServerConfig::builder_with_provider(ring)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(
            vec![leaf.der().clone()],
            PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
        )?;
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok((root.pem(), tls))
}
