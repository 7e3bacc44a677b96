//! What is refused at submission, because the provider would be sure to refuse it or no caller
//! may change it.

use pushwell_sandbox::Provider::{self, Apns, Expo, Fcm, Web};
use serde_json::{Value, json};

use crate::world::{World, message};

fn refused_field(world: &World, provider: Provider, mut content: Value) -> Option<String> {
    content["title"] = json!("Hi");
    let refusal = world.sender(provider).adapter.check(&message(&content)).err()?;
    Some(refusal.field().to_owned())
}

/// `{"a": {"b": value}}` for the path `a/b`.
fn nested(path: &str, value: Value) -> Value {
    path.rsplit('/').fold(value, |inner, name| json!({name: inner}))
}

#[tokio::test]
async fn overrides_are_refused_by_name() {
    let world = World::new().await;
    for (provider, path, value) in [
        (Apns, "headers", json!(null)),
        (Apns, "headers", json!("text")),
        (Apns, "headers/Authorization", json!("bearer x")),
        (Apns, "headers/APNS-Expiration", json!(null)),
        (Apns, "headers/apns-id", json!("x")),
        (Apns, "headers/:path", json!("/3/device/ab")),
        (Apns, "headers/apns-topic", json!("com.example.other")),
        (Apns, "headers/apns-topic", json!(null)),
        (Apns, "headers/apns-push-type", json!("loud")),
        (Apns, "headers/apns-priority", json!(7)),
        (Apns, "headers/apns-collapse-id", json!("a\r\nb: c")),
        (Apns, "payload", json!([])),
        (Apns, "payload/aps", json!(null)),
        (Apns, "aps", json!({})),
        (Fcm, "token", json!("other")),
        (Fcm, "Token", json!(null)),
        (Fcm, "topic", json!("all")),
        (Fcm, "condition", json!("'a' in topics")),
        (Fcm, "fid", json!("other")),
        (Fcm, "android", json!(null)),
        (Fcm, "android", json!(7)),
        (Fcm, "android/TTL", json!("1s")),
        (Fcm, "android/notification/colour", json!("#112233")),
        (Fcm, "android/notification/color", json!("red")),
        (Fcm, "apns", json!(null)),
        (Fcm, "apns/headers/Apns-Expiration", json!("0")),
        (Fcm, "apns/liveActivityToken", json!("ab")),
        (Fcm, "webpush/headers", json!(null)),
        (Fcm, "webpush/headers/ttl", json!("1")),
        (Fcm, "data/n", json!(1)),
        (Fcm, "data/from", json!("x")),
        (Expo, "To", json!("other")),
        (Expo, "ttl", json!(1)),
        (Expo, "expiration", json!(null)),
        (Expo, "badge", json!("many")),
        (Expo, "data", json!("text")),
        (Web, "endpoint", json!("other")),
        (Web, "TTL", json!(1)),
    ] {
        let content = nested(&format!("overrides/{provider}/{path}"), value);
        let field = format!("overrides.{provider}.{}", path.replace('/', "."));
        assert_eq!(refused_field(&world, provider, content), Some(field));
    }
}

#[tokio::test]
async fn a_patch_may_not_replace_the_whole_message() {
    let world = World::new().await;
    for &provider in Provider::ALL {
        let content = nested(&format!("overrides/{provider}"), json!("text"));
        assert_eq!(refused_field(&world, provider, content), Some(format!("overrides.{provider}")));
    }
}

#[tokio::test]
async fn a_background_push_may_not_be_urgent() {
    let world = World::new().await;
    let headers = json!({"apns-push-type": "background", "apns-priority": "10"});
    for (provider, path) in [(Apns, "overrides/apns/headers"), (Fcm, "overrides/fcm/apns/headers")]
    {
        let field = format!("{}.apns-priority", path.replace('/', "."));
        assert_eq!(refused_field(&world, provider, nested(path, headers.clone())), Some(field));
    }
}

#[tokio::test]
async fn a_collapse_key_must_survive_a_header() {
    let world = World::new().await;
    for provider in [Apns, Fcm] {
        let field = refused_field(&world, provider, json!({"collapse_key": "order "}));
        assert_eq!(field.as_deref(), Some("collapse_key"));
        let content = json!({"title": "Hi", "collapse_key": "é".repeat(32)});
        assert!(world.sender(provider).deliver(message(&content)).await.answer.accepted);
    }
}

#[tokio::test]
async fn the_largest_data_that_passes_the_check_passes_the_provider() {
    let world = World::new().await;
    let content = |size| json!({"title": "Hi", "data": {"big": "x".repeat(size)}});
    for &provider in Provider::ALL {
        assert_eq!(refused_field(&world, provider, content(5000)).as_deref(), Some("data"));
        let (sender, sizes) = (world.sender(provider), Vec::from_iter(0..5000));
        let fits = |size: &usize| sender.adapter.check(&message(&content(*size))).is_ok();
        let largest = sizes.partition_point(fits) - 1;
        assert!(largest > 3300, "{provider} takes {largest}");
        sender.deliver(message(&content(largest))).await;
    }
}
