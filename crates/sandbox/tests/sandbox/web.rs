use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use pushwell_sandbox::Sandbox;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair};
use ring::{aead, agreement, hkdf};
use serde_json::{Value, json};

use crate::support::{client, es256, now, send};

fn derive(salt: &[u8], input: &[u8], info: &[&[u8]]) -> [u8; 32] {
    let mut output = [0; 32];
    let key = hkdf::Salt::new(hkdf::HKDF_SHA256, salt).extract(input);
    key.expand(info, hkdf::HKDF_SHA256).unwrap().fill(&mut output).unwrap();
    output
}

fn encrypt(subscription: &Value, text: &str) -> Vec<u8> {
    let [browser, auth] = ["p256dh", "auth"]
        .map(|name| BASE64_URL.decode(subscription["keys"][name].as_str().unwrap()).unwrap());
    let curve = &agreement::ECDH_P256;
    let private = agreement::EphemeralPrivateKey::generate(curve, &SystemRandom::new()).unwrap();
    let (public, salt) = (private.compute_public_key().unwrap(), [7; 16]);
    let peer = agreement::UnparsedPublicKey::new(curve, &browser);
    let shared = agreement::agree_ephemeral(private, &peer, <[u8]>::to_vec).unwrap();
    let material = derive(&auth, &shared, &[b"WebPush: info\0", &browser, public.as_ref()]);
    let key = derive(&salt, &material, &[b"Content-Encoding: aes128gcm\0"]);
    let nonce = derive(&salt, &material, &[b"Content-Encoding: nonce\0"]);
    let key =
        aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key[..16]).unwrap());
    let nonce = aead::Nonce::try_assume_unique_for_key(&nonce[..12]).unwrap();
    let mut record = [text.as_bytes(), &[2, 0, 0]].concat();
    key.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record).unwrap();
    [&salt[..], &4096_u32.to_be_bytes(), &[65], public.as_ref(), &record].concat()
}

#[tokio::test]
async fn checks_vapid_and_decrypts() {
    let sandbox = Sandbox::start().await.unwrap();
    let (client, credentials) = (client(&sandbox, "h2"), sandbox.credentials());
    let subscription = sandbox.subscription("my laptop");
    let [private, public] = [&credentials.vapid_private_key, &credentials.vapid_public_key]
        .map(|key| BASE64_URL.decode(key).unwrap());
    let key = EcdsaKeyPair::from_private_key_and_public_key(
        &ES256,
        &private,
        &public,
        &SystemRandom::new(),
    )
    .unwrap();
    let signed = |audience: &str, lifetime: u64| {
        let claims =
            json!({ "aud": audience, "exp": now() + lifetime, "sub": credentials.vapid_subject });
        let (token, key) = (es256(&key, "", claims), &credentials.vapid_public_key);
        client
            .post(subscription["endpoint"].as_str().unwrap())
            .header("authorization", format!("vapid t={token}, k={key}"))
            .header("content-encoding", "aes128gcm")
            .body(encrypt(&subscription, r#"{"title":"Hi","data":{"n":1}}"#))
    };
    let good = || signed(sandbox.origin(), 600).header("ttl", "60");

    assert_eq!(send(good()).await.0, 201);
    let seen = &sandbox.pushes_to("my laptop")[0];
    assert_eq!((seen.title.as_deref(), &seen.data["n"]), (Some("Hi"), &json!(1)));

    for (request, status, code) in [
        (signed("https://elsewhere.example", 600), 403, "BadJwtToken"),
        (signed(sandbox.origin(), 90_000), 403, "BadJwtToken"),
        (signed(sandbox.origin(), 600), 400, "BadTtl"),
        (good().header("urgency", "now"), 400, "BadUrgency"),
        (good().header("topic", "a b!"), 400, "BadWebPushTopic"),
        (good().body(encrypt(&subscription, &"x".repeat(3994))), 413, "PayloadTooLarge"),
        (good().body(encrypt(&sandbox.subscription("another"), "{}")), 201, "Undecryptable"),
    ] {
        assert_eq!(send(request).await.0, status);
        assert_eq!(sandbox.refusals().pop().unwrap().code, code);
    }
    assert_eq!(sandbox.stats().pushes, 1);
}
