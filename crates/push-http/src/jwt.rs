//! Signed JSON Web Tokens (RFC 7519), with which providers know a sender.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, RSA_PKCS1_SHA256, RsaKeyPair,
};
use serde::Serialize;

use crate::pem;

/// A private key that signs tokens.
pub struct SigningKey(Pair);

enum Pair {
    Es256(EcdsaKeyPair),
    Rs256(RsaKeyPair),
}

#[derive(Serialize)]
struct Header<'a> {
    alg: &'static str,
    typ: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kid: Option<&'a str>,
}

impl SigningKey {
    /// A P-256 key in PKCS#8 PEM.
    pub fn es256_from_pem(text: &str) -> Option<Self> {
        let pair = EcdsaKeyPair::from_pkcs8(&ES256, &pem::private_key(text)?, &SystemRandom::new());
        pair.ok().map(Pair::Es256).map(Self)
    }

    /// A P-256 key, as its scalar and its uncompressed point.
    pub fn es256_from_parts(private: &[u8], public: &[u8]) -> Option<Self> {
        EcdsaKeyPair::from_private_key_and_public_key(&ES256, private, public, &SystemRandom::new())
            .ok()
            .map(Pair::Es256)
            .map(Self)
    }

    /// An RSA key in PKCS#8 or PKCS#1 PEM.
    pub fn rs256_from_pem(text: &str) -> Option<Self> {
        let der = pem::private_key(text)?;
        let pair = RsaKeyPair::from_pkcs8(&der).or_else(|_| RsaKeyPair::from_der(&der));
        pair.ok().map(Pair::Rs256).map(Self)
    }

    /// The token that states `claims`. It is `None` if the system has no randomness to give.
    pub fn sign(&self, key_id: Option<&str>, claims: &impl Serialize) -> Option<String> {
        let alg = match self.0 {
            Pair::Es256(_) => "ES256",
            Pair::Rs256(_) => "RS256",
        };
        let header = serde_json::to_vec(&Header { alg, typ: "JWT", kid: key_id }).ok()?;
        let claims = serde_json::to_vec(claims).ok()?;
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
        let signature = self.signature(signed.as_bytes()).ok()?;
        Some(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }

    fn signature(&self, signed: &[u8]) -> Result<Vec<u8>, ring::error::Unspecified> {
        let random = SystemRandom::new();
        match &self.0 {
            Pair::Es256(pair) => Ok(pair.sign(&random, signed)?.as_ref().to_vec()),
            Pair::Rs256(pair) => {
                let mut signature = vec![0; pair.public().modulus_len()];
                pair.sign(&RSA_PKCS1_SHA256, &random, signed, &mut signature)?;
                Ok(signature)
            }
        }
    }
}
