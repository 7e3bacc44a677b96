//! What is particular to a provider, from its settings to the wire.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use pushwell_end_to_end::{instant, registration, text, unix_seconds, until};
use pushwell_sandbox::{Environment, Provider, Reply};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use serde_json::{Value, json};

use crate::world::World;

#[tokio::test]
async fn an_expo_ticket_outlives_its_process_and_its_receipt_revokes() {
    let expo = json!({ "receipt_delay": "3s" });
    let world = World::with(json!({ "apps": { "shop": { "expo": expo } } })).await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Expo).await;
    world.sandbox.always(&phone, Reply::receipt_error("DeviceNotRegistered"));
    let sent = api.notify("mia", "Hi").await;
    api.reaches(&sent, &["ticketed"]).await;

    api.process.kill();
    let api = world.serve().await;
    api.reaches(&sent, &["failed/unregistered"]).await;

    assert_eq!(api.devices("mia").await[0]["active"], false);
    let message = world.only_push_to(&phone).json;
    assert_eq!(message["expiration"], unix_seconds(instant(&sent["expires_at"])));
    assert_eq!(message.get("ttl"), None);
}

#[tokio::test]
async fn a_browser_subscribes_with_the_served_key_and_decrypts_its_push() {
    let world = World::new().await;
    let api = world.serve().await;
    let served = api.get("/v1/web/public-key").await;
    assert_eq!(served["public_key"], world.sandbox.credentials().vapid_public_key);
    let browser = world.device(&api, "mia", Provider::Web).await;
    world.sandbox.script(&browser, [Reply::accept(), Reply::dead_token()]);

    let sent = api.submit(json!({ "recipient": "mia", "title": "Olá", "data": { "n": 3 } })).await;
    api.reaches(&sent, &["accepted"]).await;
    let push = world.only_push_to(&browser);
    assert_eq!((push.title.as_deref(), &push.data["n"]), (Some("Olá"), &json!(3)));

    api.reaches(&api.notify("mia", "Gone").await, &["failed/unregistered"]).await;
    assert_eq!(api.devices("mia").await[0]["active"], false);
}

#[tokio::test]
async fn a_device_needs_a_configured_provider_and_a_listed_push_service() {
    let shop = json!({ "expo": null, "web": { "extra_push_origins": [] } });
    let world = World::with(json!({ "apps": { "shop": shop } })).await;
    let api = world.serve().await;
    let cases = [(Provider::Expo, "provider_not_configured"), (Provider::Web, "invalid_field")];
    for (provider, code) in cases {
        let device = registration(&world.sandbox, provider, &provider.token("mia"));
        api.call("PUT", "/v1/recipients/mia/devices/one", device).await.expect_problem(422, code);
    }
    assert_eq!(world.sandbox.stats().connections, 0);
}

#[tokio::test]
async fn each_iphone_is_reached_in_its_own_environment() {
    let world = World::new().await;
    let api = world.serve().await;
    let from_the_store = world.device(&api, "mia", Provider::Apns).await;
    let from_xcode = Provider::Apns.token("xcode");
    let device = json!({ "provider": "apns", "token": from_xcode, "sandbox": true });
    api.register("mia", "xcode", device).await;

    api.reaches(&api.notify("mia", "Hi").await, &["accepted", "accepted"]).await;
    assert_eq!(world.only_push_to(&from_the_store).environment, Some(Environment::Production));
    assert_eq!(world.only_push_to(&from_xcode).environment, Some(Environment::Development));
}

#[tokio::test]
async fn private_data_opens_with_the_devices_key_alone() {
    let world = World::new().await;
    let api = world.serve().await;
    let (key, token) = ([7; 32], Provider::Fcm.token("keyed"));
    let envelope_key = BASE64_STANDARD.encode(key);
    let device = json!({ "provider": "fcm", "token": token, "envelope_key": envelope_key });
    api.register("mia", "keyed", device).await;
    let keyless = world.device(&api, "mia", Provider::Apns).await;

    let secret = json!({ "door code": "open sesame" });
    let sent =
        api.submit(json!({ "recipient": "mia", "title": "Hi", "private_data": secret })).await;
    api.reaches(&sent, &["accepted", "accepted"]).await;

    assert!(world.sandbox.pushes().iter().all(|push| !push.raw.contains("open sesame")));
    assert_eq!(world.only_push_to(&keyless).data.get("pushwell_sealed"), None);
    let sealed = &world.only_push_to(&token).data["pushwell_sealed"];
    let mut sealed = BASE64_URL_SAFE_NO_PAD.decode(text(sealed)).unwrap();
    let (nonce, ciphertext) = sealed.split_at_mut(12);
    let nonce = Nonce::try_assume_unique_for_key(nonce).unwrap();
    let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key).unwrap());
    let opened = key.open_in_place(nonce, Aad::from("keyed"), ciphertext).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(opened).unwrap()["data"], secret);
}

#[tokio::test]
async fn a_bad_key_holds_its_route_alone_and_redrive_recovers_what_it_cost() {
    let delivery = json!({ "concurrency": 5, "hold_after": 5, "hold_for": "10m" });
    let world = World::with(json!({ "delivery": delivery })).await;
    let api = world.serve().await;
    let iphone = world.device(&api, "mia", Provider::Apns).await;
    world.device(&api, "noor", Provider::Fcm).await;
    world.sandbox.always(&iphone, Reply::bad_credentials());
    let mut acknowledged = api.notify_many("mia", 100).await;

    let status = until("the route to be held", || async {
        let status = api.get("/v1/status").await;
        let is_held =
            status["routes"].as_array().unwrap().iter().any(|route| route["held"] == true);
        if is_held && status["open"]["sending"] == 0 { Ok(status) } else { Err(status.to_string()) }
    })
    .await;
    let failed = 100 - status["open"]["pending"].as_u64().unwrap();
    assert!((5..10).contains(&failed), "{status}");
    world.run(&["status"]).await.succeeded().said(&["HELD", "bad_credentials"]);
    acknowledged.extend(api.notify_many("noor", 1).await);
    world.sandbox.wait_for_push(|push| push.provider == Provider::Fcm).await.unwrap();

    world.sandbox.always(&iphone, Reply::accept());
    api.ask("POST", "/v1/resume").await.expect(200);
    assert_eq!(api.ask("POST", "/v1/deliveries/redrive").await.expect(200)["redriven"], failed);
    api.drained().await;
    world.assert_arrived_once(&acknowledged);
}
