use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use pushwell_sandbox::{ApnsKey, Sandbox};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use serde_json::{Value, json};

pub(crate) fn tls(sandbox: &Sandbox, protocol: &str) -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    let root = CertificateDer::from_pem_slice(sandbox.credentials().ca_pem.as_bytes());
    roots.add(root.unwrap()).unwrap();
    #[allow(deprecated, reason = "loopback needs no post-quantum key exchange")]
    let ring = rustls::crypto::ring::default_provider();
    let mut config = rustls::ClientConfig::builder_with_provider(ring.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![protocol.into()];
    config
}

pub(crate) fn client(sandbox: &Sandbox, protocol: &str) -> reqwest::Client {
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls(sandbox, protocol))
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .build()
        .unwrap()
}

/// The status, and the body if it is JSON.
pub(crate) async fn send(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

pub(crate) fn jwt(header: Value, claims: Value, sign: impl Fn(&[u8]) -> Vec<u8>) -> String {
    let signed = [header, claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL.encode(sign(signed.as_bytes())))
}

pub(crate) fn es256(key: &EcdsaKeyPair, id: &str, claims: Value) -> String {
    let sign = |bytes: &[u8]| key.sign(&SystemRandom::new(), bytes).unwrap().as_ref().to_vec();
    jwt(json!({ "alg": "ES256", "kid": id }), claims, sign)
}

pub(crate) fn pkcs8(pem: &str) -> Vec<u8> {
    PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).unwrap().secret_pkcs8_der().to_vec()
}

pub(crate) fn apns_token(sandbox: &Sandbox, key: &ApnsKey, age: u64) -> String {
    let pair = EcdsaKeyPair::from_pkcs8(&ES256, &pkcs8(&key.pem), &SystemRandom::new()).unwrap();
    es256(&pair, &key.id, json!({ "iss": sandbox.credentials().apns_team_id, "iat": now() - age }))
}
