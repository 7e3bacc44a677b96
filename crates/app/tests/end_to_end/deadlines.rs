//! Nothing arrives late.

use pushwell_end_to_end::{instant, outcomes, seconds_from_now, text, unix_seconds};
use pushwell_sandbox::{Provider, Reply};
use serde_json::json;

use crate::world::{World, passed};

#[tokio::test]
async fn every_attempt_carries_the_deadline_of_the_event() {
    let world = World::with(json!({ "delivery": { "backoff": ["2s"] } })).await;
    let api = world.serve().await;
    let (iphone, android) = world.two_phones(&api, "mia").await;
    world.sandbox.script(&iphone, [Reply::unavailable()]);
    world.sandbox.script(&android, [Reply::unavailable()]);

    let occurred_at = json!(seconds_from_now(-300));
    let deadline = unix_seconds(instant(&occurred_at)) + 15 * 60;
    let event = json!({ "recipient": "mia", "title": "Hi", "occurred_at": occurred_at });
    let sent = api.submit(event).await;
    assert_eq!(unix_seconds(instant(&sent["expires_at"])), deadline);
    let ended = api.reaches(&sent, &["accepted", "accepted"]).await;
    let delivery = |provider: &str| {
        let mut deliveries = ended["deliveries"].as_array().unwrap().iter();
        deliveries.find(|delivery| delivery["provider"] == provider).unwrap()
    };

    let [first, second] = world.sandbox.pushes_to(&iphone).try_into().unwrap();
    for push in [first, second] {
        assert_eq!(push.header("apns-expiration").unwrap(), deadline.to_string());
        assert_eq!(push.header("apns-id"), delivery("apns")["id"].as_str());
    }
    // FCM is told what remains, at some moment between the claim and the push's arrival.
    let [first, second] = world.sandbox.pushes_to(&android).try_into().unwrap();
    for (attempt, push) in [first, second].into_iter().enumerate() {
        let claimed_at = instant(&delivery("fcm")["log"][attempt]["started_at"]);
        let remains = deadline - unix_seconds(push.at) - 1..=deadline - unix_seconds(claimed_at);
        let ttl = text(&push.json["android"]["ttl"]).trim_end_matches('s').parse().unwrap();
        assert!(remains.contains(&ttl), "{ttl} is not in {remains:?}");
    }
}

#[tokio::test]
async fn what_is_stale_on_arrival_or_by_its_turn_is_kept_in_history_and_never_sent() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    world.device(&api, "mia", Provider::Apns).await;
    let an_hour_ago = seconds_from_now(-3600);
    let stale = json!({ "recipient": "mia", "title": "stale", "occurred_at": an_hour_ago });
    assert_eq!(outcomes(&api.submit(stale).await), ["expired"]);
    let brief = api.submit(json!({ "recipient": "mia", "title": "brief", "ttl": 1 })).await;
    api.notify("mia", "fresh").await;
    passed(&brief["expires_at"]).await;

    assert_eq!(world.drain(&api).await, ["fresh"]);
    api.reaches(&brief, &["expired"]).await;
    assert_eq!(api.titles("mia").await.len(), 3);
}

#[tokio::test]
async fn a_retry_that_would_come_too_late_is_not_waited_for() {
    let world = World::with(json!({ "delivery": { "backoff": ["1h"] } })).await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Apns).await;
    world.sandbox.always(&phone, Reply::unavailable());

    api.reaches(&api.notify("mia", "Hi").await, &["expired"]).await;
    world.only_push_to(&phone);
}
