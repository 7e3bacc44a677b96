//! The operators' commands, beside a running service.

use pushwell_end_to_end::text;
use pushwell_sandbox::{Provider, Reply};
use serde_json::json;

use crate::world::World;

#[tokio::test]
async fn send_hands_a_notification_to_the_worker_of_another_process() {
    let world = World::new().await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Apns).await;
    let send = ["send", "mia", "--title", "By hand", "--data", r#"{"n": 1}"#];
    let send = [&send[..], &["--idempotency-key", "once"]].concat();

    let sent = world.run(&[&send[..], &["--json"]].concat()).await.json();
    api.reaches(&sent, &["accepted"]).await;
    world.run(&send).await.succeeded().said(&["repeat", text(&sent["id"]), "accepted"]);

    let push = world.only_push_to(&phone);
    assert_eq!((push.title.as_deref(), &push.data["n"]), (Some("By hand"), &json!(1)));
}

#[tokio::test]
async fn pause_holds_or_discards_until_resume_and_status_says_which() {
    let world = World::new().await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Apns).await;

    assert_eq!(
        world.run(&["pause", "--mode", "discard", "--json"]).await.json()["pause"],
        "discard"
    );
    api.reaches(&api.notify("mia", "discarded").await, &["cancelled/paused"]).await;
    assert!(world.run(&["resume", "--json"]).await.json()["pause"].is_null());

    world.run(&["pause"]).await.succeeded().said(&["shop is paused in hold mode"]);
    let held = api.notify("mia", "held").await;
    world.run(&["status"]).await.succeeded().said(&["paused in hold mode", "1 pending"]);
    let status = world.run(&["status", "--json"]).await.json();
    assert_eq!(json!([status["pause"], status["open"]["pending"]]), json!(["hold", 1]));
    assert_eq!(world.sandbox.stats().pushes, 0);

    world.run(&["resume"]).await.succeeded().said(&["not paused"]);
    api.reaches(&held, &["accepted"]).await;
    assert_eq!(world.only_push_to(&phone).title.as_deref(), Some("held"));
}

#[tokio::test]
async fn failed_lists_what_redrive_then_sends_again_once() {
    let world = World::new().await;
    let api = world.serve().await;
    let (iphone, android) = world.two_phones(&api, "mia").await;
    world.sandbox.script(&iphone, [Reply::bad_credentials()]);
    world.sandbox.script(&android, [Reply::sender_mismatch()]);
    let (sent, failures) =
        (api.notify("mia", "Hi").await, ["failed/bad_credentials", "failed/sender_mismatch"]);
    api.reaches(&sent, &failures).await;

    world.run(&["failed"]).await.succeeded().said(&["mia", "bad_credentials", "sender_mismatch"]);
    let listed = world.run(&["failed", "--provider", "apns", "--json"]).await.json();
    assert_eq!(listed, api.get("/v1/deliveries?state=failed&provider=apns").await);
    assert_eq!(listed["items"][0]["log"][0]["reason"], "InvalidProviderToken");

    world.run(&["redrive", "--dry-run"]).await.succeeded().said(&["Would redrive 2"]);
    for redriven in [1, 0] {
        let report = world.run(&["redrive", "--code", "bad_credentials", "--json"]).await.json();
        assert_eq!(report["redriven"], redriven);
    }
    api.reaches(&sent, &["accepted", failures[0], failures[1]]).await;
}

#[tokio::test]
async fn explain_says_why_someone_got_nothing() {
    let world = World::new().await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Fcm).await;
    world.sandbox.always(&phone, Reply::dead_token());
    api.reaches(&api.notify("mia", "First").await, &["failed/unregistered"]).await;
    let missed = api.notify("mia", "Second").await;

    let words = ["revoked", "UNREGISTERED", "no active device", text(&missed["id"])];
    world.run(&["explain", "mia"]).await.succeeded().said(&words);
    let explanation = world.run(&["explain", "mia", "--json"]).await.json();
    assert_eq!(explanation["devices"], json!(api.devices("mia").await));
    assert_eq!(explanation["notifications"][0]["skipped"][0]["reason"], "no_devices");
}
