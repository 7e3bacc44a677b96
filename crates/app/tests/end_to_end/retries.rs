//! What each answer of a provider leads to.

use std::time::Duration;

use pushwell_end_to_end::{instant, outcomes};
use pushwell_sandbox::Provider::{Apns, Fcm};
use pushwell_sandbox::Reply;
use serde_json::json;

use crate::world::World;

#[tokio::test]
async fn only_the_failing_phone_is_retried_on_the_backoff_until_attempts_run_out() {
    let delivery = json!({ "backoff": ["200ms", "600ms"], "max_attempts": 4 });
    let world = World::with(json!({ "delivery": delivery })).await;
    let api = world.serve().await;
    let (iphone, android) = world.two_phones(&api, "mia").await;
    world.sandbox.always(&android, Reply::html(502));

    api.reaches(&api.notify("mia", "Hi").await, &["accepted", "failed/attempts_exhausted"]).await;
    world.only_push_to(&iphone);
    let tries = world.sandbox.pushes_to(&android);
    assert_eq!(tries.len(), 4);
    // A slow machine only makes these gaps longer. Stored times are whole milliseconds.
    for (pair, least) in tries.windows(2).zip([199, 599, 599]) {
        assert!(pair[1].at >= pair[0].at + Duration::from_millis(least));
    }
}

#[tokio::test]
async fn retry_after_is_kept_through_a_crash_and_a_recovery() {
    let world = World::new().await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Fcm).await;
    let wait = Duration::from_secs(3);
    world.sandbox.script(&phone, [Reply::throttled().retry_after(wait)]);
    let sent = api.notify("mia", "Hi").await;
    let waiting = api.reaches(&sent, &["retrying/throttled"]).await;

    api.process.kill();
    world.run(&["recover"]).await.succeeded();
    world.serve().await.reaches(&sent, &["accepted"]).await;

    let [first, second] = world.sandbox.pushes().try_into().unwrap();
    let stored = instant(&waiting["deliveries"][0]["next_attempt_at"]);
    assert!(stored + Duration::from_millis(1) >= first.at + wait);
    assert!(second.at >= stored);
}

#[tokio::test]
async fn each_refusal_has_its_outcome_and_only_a_dead_token_revokes() {
    let world = World::with(json!({ "delivery": { "backoff": ["5m"] } })).await;
    let api = world.serve().await;
    let cases = [
        (Apns, Reply::dead_token(), "failed/unregistered"),
        (Apns, Reply::bad_token(), "failed/bad_token"),
        (Apns, Reply::too_large(), "failed/bad_payload"),
        (Apns, Reply::bad_credentials(), "failed/bad_credentials"),
        (Apns, Reply::error("NotInventedYet"), "failed/rejected"),
        (Apns, Reply::throttled(), "retrying/throttled"),
        (Apns, Reply::unavailable(), "retrying/unavailable"),
        (Fcm, Reply::dead_token(), "failed/unregistered"),
        (Fcm, Reply::sender_mismatch(), "failed/sender_mismatch"),
        (Fcm, Reply::bad_message(), "failed/bad_payload"),
        (Fcm, Reply::unavailable(), "retrying/unavailable"),
    ];
    for (number, (provider, reply, outcome)) in cases.into_iter().enumerate() {
        let recipient = format!("case-{number}");
        let token = world.device(&api, &recipient, provider).await;
        world.sandbox.always(&token, reply);
        api.reaches(&api.notify(&recipient, "Hi").await, &[outcome]).await;
        world.only_push_to(&token);
        let is_kept = outcome != "failed/unregistered";
        assert_eq!(api.devices(&recipient).await[0]["active"], is_kept, "{provider} {outcome}");
    }
}

#[tokio::test]
async fn silence_costs_one_attempt() {
    let world = World::with(json!({ "delivery": { "provider_timeout": "3s" } })).await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Apns).await;
    world.sandbox.script(&phone, [Reply::silence()]);

    let ended = api.reaches(&api.notify("mia", "Hi").await, &["accepted"]).await;
    assert_eq!(ended["deliveries"][0]["attempts"], 2);
    assert_eq!(ended["deliveries"][0]["log"][0]["code"], "timeout");
}

#[tokio::test]
async fn one_sign_in_serves_every_push_and_is_renewed_within_an_attempt() {
    let world = World::new().await;
    let api = world.serve().await;
    world.device(&api, "mia", Apns).await;
    world.device(&api, "noor", Fcm).await;
    api.notify_many("mia", 100).await;
    api.notify_many("noor", 100).await;
    api.drained().await;
    let stats = world.sandbox.stats();
    assert_eq!((stats.accepted, stats.apns_tokens, stats.sign_ins), (200, 1, 1));

    world.sandbox.expire_tokens();
    let sent = api.notify("noor", "After the expiry").await;
    api.drained().await;
    let ended = api.reread(&sent).await;
    assert_eq!(outcomes(&ended), ["accepted"]);
    assert_eq!(ended["deliveries"][0]["attempts"], 1);
    assert_eq!(world.sandbox.stats().sign_ins, 2);
}
