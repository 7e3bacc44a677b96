//! APNs.

use std::time::{Duration, UNIX_EPOCH};

use pushwell_domain::delivery::{Failure, Outcome};
use pushwell_domain::ports::push::{PushAdapter, Verification};
use pushwell_push_apns::Apns;
use pushwell_sandbox::{Environment, Provider, Reply};
use serde_json::json;

use crate::world::{World, hello, message, rich};

#[tokio::test]
async fn every_field_has_its_place() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    let push = sender.push("phone", rich());
    assert_eq!(sender.send(&push).await.outcome, Outcome::Accepted);
    let got = world.last();
    let aps = json!({
        "alert": {"title": "Größe ✓", "body": "World"}, "badge": 3, "sound": "default",
        "category": "ORDER", "thread-id": "orders", "mutable-content": 1,
    });
    assert_eq!((&got.json["aps"], &got.json["tags"]), (&aps, &json!(["a"])));
    for (name, value) in [
        ("apns-id", push.delivery_id.to_string().as_str()),
        ("apns-expiration", &push.expires_at.seconds().to_string()),
        ("apns-push-type", "alert"),
        ("apns-priority", "5"),
        ("apns-collapse-id", "order-9"),
    ] {
        assert_eq!(got.header(name), Some(value));
    }
}

#[tokio::test]
async fn a_visible_push_replaces_itself_and_a_background_one_shows_nothing() {
    let world = World::new().await;
    let (sender, visible) = (world.sender(Provider::Apns), hello());
    let id = visible.id.to_string();
    assert_eq!(sender.deliver(visible).await.header("apns-collapse-id"), Some(id.as_str()));
    let got = sender.deliver(message(&json!({"background": true}))).await;
    assert_eq!(got.json["aps"], json!({"content-available": 1}));
    let headers =
        ["apns-push-type", "apns-priority", "apns-collapse-id"].map(|name| got.header(name));
    assert_eq!(headers, [Some("background"), Some("5"), None]);
}

#[tokio::test]
async fn a_live_activity_is_updated_through_overrides() {
    let world = World::new().await;
    let update = json!({"event": "update", "timestamp": 1, "content-state": {"stops": 2}});
    let mut aps = update.clone();
    aps["content-available"] = json!(null);
    let headers = json!({"APNS-Push-Type": "liveactivity", "apns-priority": 10});
    let overrides = json!({"apns": {"headers": headers, "payload": {"aps": aps}}});
    let message = message(&json!({"background": true, "overrides": overrides}));
    let got = world.sender(Provider::Apns).deliver(message).await;
    let topic = format!("{}.push-type.liveactivity", world.sandbox.credentials().apns_topic);
    assert_eq!(
        (got.header("apns-topic"), got.header("apns-priority")),
        (Some(&*topic), Some("10"))
    );
    assert_eq!(got.json["aps"], update);
}

#[tokio::test]
async fn each_environment_has_its_own_key() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    for (sandbox, name, expected) in [
        (None, "production", Environment::Production),
        (Some(true), "sandbox", Environment::Development),
    ] {
        let push = sender.push("phone", hello());
        assert_eq!(sender.adapter.environment(&push.token, sandbox), name);
        sender.adapter.send(name, &[push]).await;
        assert_eq!(world.last().environment, Some(expected));
    }
}

#[tokio::test]
async fn the_provider_token_is_shared_and_renewed_in_time() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    for (minutes, tokens) in [(0, 1), (49, 1), (2, 2)] {
        world.clock.advance(Duration::from_secs(60 * minutes));
        assert_eq!(sender.burst(20).await, 20);
        assert_eq!(world.sandbox.stats().apns_tokens, tokens);
    }
    assert_eq!(world.sandbox.refusals(), []);
}

#[tokio::test]
async fn an_expired_provider_token_is_replaced_once_within_the_attempt() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    sender.deliver(hello()).await;
    world.sandbox.expire_tokens();
    assert_eq!(sender.burst(50).await, 50);
    let stats = world.sandbox.stats();
    assert_eq!((stats.apns_tokens, stats.connections, stats.accepted), (2, 2, 51));
}

#[tokio::test]
async fn a_reply_that_blames_the_connection_is_resent_on_another() {
    for reason in ["IdleTimeout", "UnrelatedKeyIdInToken", "TooManyProviderTokenUpdates"] {
        let world = World::new().await;
        world.sandbox.script(&Provider::Apns.token("phone"), [Reply::error(reason)]);
        world.sender(Provider::Apns).deliver(hello()).await;
        let stats = world.sandbox.stats();
        assert_eq!((stats.connections, stats.apns_tokens), (2, 1), "{reason}");
    }
}

#[tokio::test]
async fn such_resends_are_bounded() {
    let world = World::new().await;
    world.sandbox.respond(|_| Reply::expired_credentials());
    let report = world.sender(Provider::Apns).greet("phone").await;
    assert_eq!(report.outcome, Outcome::Failed(Failure::BadCredentials));
    assert_eq!(world.sandbox.stats().pushes, 3);
}

#[tokio::test]
async fn a_dead_token_says_since_when() {
    let world = World::new().await;
    world.sandbox.respond(|_| Reply::dead_token_since(UNIX_EPOCH + Duration::from_secs(5)));
    let report = world.sender(Provider::Apns).greet("phone").await;
    assert_eq!(report.dead_since.map(|since| since.millis()), Some(5000));
}

#[tokio::test]
async fn verify_tells_a_good_key_from_a_bad_one() {
    let world = World::new().await;
    world.sandbox.respond(|_| Reply::bad_token());
    let found = world.sender(Provider::Apns).adapter.verify().await;
    assert!(
        matches!(&found, Verification::Proven(words) if words.contains("sandbox")),
        "{found:?}"
    );
    let mut settings = world.apns_settings();
    settings.team_id = "WRONGTEAM1".to_owned();
    let found = Apns::new(settings, world.clock.clone()).unwrap().verify().await;
    assert!(
        matches!(&found, Verification::Failed(words) if words.contains("team_id")),
        "{found:?}"
    );
}
