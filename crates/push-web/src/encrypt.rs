//! Message encryption for Web Push (RFC 8291): one `aes128gcm` record that only the browser opens.

use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral};
use ring::error::Unspecified;
use ring::hkdf::{HKDF_SHA256, KeyType, Prk, Salt};
use ring::rand::{SystemRandom, generate};

/// What every push service must take, less the header, the delimiter and the tag.
pub(crate) const MAX_PLAINTEXT: usize = 4096 - 86 - 1 - 16;
const RECORD_SIZE: u32 = 4096;
const LAST_RECORD: u8 = 2;

/// What the two sides bring to one message.
struct Exchange<'a> {
    shared_secret: &'a [u8],
    sender_key: &'a [u8],
    browser_key: &'a [u8],
    auth: &'a [u8],
    salt: [u8; 16],
}

/// The body of a request, under a fresh key pair and salt.
pub(crate) fn encrypt(
    plaintext: &[u8],
    browser_key: &[u8],
    auth: &[u8],
) -> Result<Vec<u8>, Unspecified> {
    let random = SystemRandom::new();
    let salt = generate(&random)?.expose();
    let private_key = EphemeralPrivateKey::generate(&ECDH_P256, &random)?;
    let public_key = private_key.compute_public_key()?;
    let sender_key = public_key.as_ref();
    agree_ephemeral(
        private_key,
        &UnparsedPublicKey::new(&ECDH_P256, browser_key),
        |shared_secret| {
            Exchange { shared_secret, sender_key, browser_key, auth, salt }.seal(plaintext)
        },
    )?
}

impl Exchange<'_> {
    fn seal(&self, plaintext: &[u8]) -> Result<Vec<u8>, Unspecified> {
        let authenticated = Salt::new(HKDF_SHA256, self.auth).extract(self.shared_secret);
        let material: [u8; 32] =
            expand(&authenticated, &[b"WebPush: info\0", self.browser_key, self.sender_key])?;
        let salted = Salt::new(HKDF_SHA256, &self.salt).extract(&material);
        let key: [u8; 16] = expand(&salted, &[b"Content-Encoding: aes128gcm\0"])?;
        let nonce = expand(&salted, &[b"Content-Encoding: nonce\0"])?;

        let mut record = [plaintext, &[LAST_RECORD]].concat();
        // The key is new with each message, and so its one nonce is never used twice.
        LessSafeKey::new(UnboundKey::new(&AES_128_GCM, &key)?).seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::empty(),
            &mut record,
        )?;
        let key_length = u8::try_from(self.sender_key.len()).map_err(|_| Unspecified)?;
        Ok([&self.salt[..], &RECORD_SIZE.to_be_bytes(), &[key_length], self.sender_key, &record]
            .concat())
    }
}

fn expand<const N: usize>(secret: &Prk, info: &[&[u8]]) -> Result<[u8; N], Unspecified> {
    struct Length(usize);

    impl KeyType for Length {
        fn len(&self) -> usize {
            self.0
        }
    }

    let mut output = [0; N];
    secret.expand(info, Length(N))?.fill(&mut output)?;
    Ok(output)
}

#[cfg(test)]
mod tests {
    use p256::elliptic_curve::point::AffineCoordinates;
    use p256::elliptic_curve::sec1::ToSec1Point;
    use pushwell_push_http::pem::decode_base64;

    use super::*;

    const BROWSER_KEY: &str =
        "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";

    fn bytes(base64: &str) -> Vec<u8> {
        decode_base64(base64).unwrap()
    }

    /// `ring` cannot import the example's fixed key, so `p256` does that one multiplication.
    #[test]
    fn the_example_of_rfc_8291() {
        let sender = bytes("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw");
        let sender = p256::SecretKey::from_slice(&sender).unwrap();
        let browser = p256::PublicKey::from_sec1_bytes(&bytes(BROWSER_KEY)).unwrap();
        let shared_point = (browser.to_projective() * *sender.to_nonzero_scalar()).to_affine();
        let sender_key = sender.public_key().to_sec1_point(false);
        let exchange = Exchange {
            shared_secret: &shared_point.x(),
            sender_key: sender_key.as_bytes(),
            browser_key: &bytes(BROWSER_KEY),
            auth: &bytes("BTBZMqHH6r4Tts7J_aSIgg"),
            salt: bytes("DGv6ra1nlYgDCS1FRnbzlw").try_into().unwrap(),
        };
        let body = bytes(
            "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmY
             WAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexS
             gSxsj_Qulcy4a-fN",
        );
        assert_eq!(exchange.seal(b"When I grow up, I want to be a watermelon").unwrap(), body);
    }

    #[test]
    fn the_longest_plaintext_fills_the_body_and_nothing_is_reused() {
        let body = || encrypt(&[b'a'; MAX_PLAINTEXT], &bytes(BROWSER_KEY), &[0; 16]).unwrap();
        let (first, second) = (body(), body());
        assert_eq!(first.len(), 4096);
        assert_ne!(first[..16], second[..16]);
        assert_ne!(first[21..86], second[21..86]);
    }
}
