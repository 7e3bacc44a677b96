//! Reading and verifying JSON Web Tokens.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use ring::signature::{ECDSA_P256_SHA256_FIXED, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde_json::Value;

pub(crate) struct Jwt<'a> {
    pub(crate) header: Value,
    pub(crate) claims: Value,
    signed: &'a str,
    signature: Vec<u8>,
}

impl<'a> Jwt<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (signed, signature) = text.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        let json = |part| serde_json::from_slice(&BASE64_URL.decode(part).ok()?).ok();
        let signature = BASE64_URL.decode(signature).ok()?;
        Some(Self { header: json(header)?, claims: json(claims)?, signed, signature })
    }

    pub(crate) fn is_es256_by(&self, key: &[u8]) -> bool {
        self.verifies("ES256", UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, key))
    }

    pub(crate) fn is_rs256_by(&self, key: &[u8]) -> bool {
        self.verifies("RS256", UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key))
    }

    fn verifies(&self, algorithm: &str, key: UnparsedPublicKey<&[u8]>) -> bool {
        self.header["alg"] == algorithm
            && key.verify(self.signed.as_bytes(), &self.signature).is_ok()
    }
}
