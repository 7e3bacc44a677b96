//! Who gets it, when, and what a client app may do.

use pushwell_end_to_end::{instant, seconds_from_now, text, until};
use pushwell_sandbox::Provider;
use serde_json::json;

use crate::world::{World, id};

#[tokio::test]
async fn a_scheduled_push_waits_for_its_time_and_goes_to_the_devices_of_that_time() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    let later = json!({ "recipient": "mia", "title": "Later", "send_at": seconds_from_now(3) });
    let sent = api.submit(later).await;
    let phone = world.device(&api, "mia", Provider::Fcm).await;

    let _worker = world.start(&["worker"]);
    api.reaches(&sent, &["accepted"]).await;
    assert!(world.only_push_to(&phone).at >= instant(&sent["send_at"]));
    assert_eq!(api.titles("mia").await, ["Later"]);
}

#[tokio::test]
async fn a_broadcast_cut_off_by_kill_9_reaches_each_subscriber_with_one_notification() {
    let mut world = World::with(json!({ "maintenance": { "batch": 10 } })).await;
    world.use_short_leases();
    let api = world.serve().await;
    let subscribers: Vec<_> = (0..60).map(|number| format!("reader-{number}")).collect();
    let mut phones = Vec::new();
    for subscriber in &subscribers {
        phones.push(world.device(&api, subscriber, Provider::Apns).await);
    }
    let outsider = world.device(&api, "outsider", Provider::Apns).await;
    api.call("POST", "/v1/topics/news/recipients", json!({ "add": subscribers })).await.expect(204);

    let news = json!({ "topic": "news", "title": "Extra", "rate": 20 });
    let broadcast = api.call("POST", "/v1/broadcasts", news).await.expect(202);
    world.sandbox.wait_for_pushes(1).await.unwrap();
    api.process.kill();

    let (api, path) = (world.serve().await, format!("/v1/broadcasts/{}", id(&broadcast)));
    let done = until("the broadcast to end", || async {
        let now = api.get(&path).await;
        let is_done = now["state"] == "done" && now["deliveries"]["accepted"] == 60;
        if is_done { Ok(now) } else { Err(now.to_string()) }
    })
    .await;
    assert_eq!(done["recipients"], 60);
    for phone in &phones {
        let pushes = world.sandbox.pushes_to(phone);
        let first = &pushes[0].data["pushwell_id"];
        assert!(pushes.iter().all(|push| push.data["pushwell_id"] == *first));
    }
    assert_eq!(world.sandbox.pushes_to(&outsider).len(), 0);
}

#[tokio::test]
async fn language_and_quiet_hours_follow_the_recipients_preferences() {
    let world = World::new().await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Apns).await;
    let [start, end] = [-3600, 3600].map(|seconds| seconds_from_now(seconds)[11..16].to_owned());
    let preferences = json!({
        "locale": "sv_se", "timezone": "Atlantic/Reykjavik",
        "quiet_hours": { "start": start, "end": end },
    });
    api.call("PATCH", "/v1/recipients/mia/preferences", preferences).await.expect(200);

    let can_wait = api.submit(json!({ "recipient": "mia", "title": "Sale", "ttl": "1d" })).await;
    let urgent = json!({
        "recipient": "mia", "title": "Fire", "localized": { "sv": { "title": "Brand" } },
        "ignore_quiet_hours": true,
    });
    api.reaches(&api.submit(urgent).await, &["accepted"]).await;

    let deferred = api.reaches(&can_wait, &["pending/quiet_hours"]).await;
    assert_eq!(text(&deferred["deliveries"][0]["next_attempt_at"])[11..16], end);
    assert_eq!(world.only_push_to(&phone).title.as_deref(), Some("Brand"));
}

#[tokio::test]
async fn a_client_app_registers_reads_and_acknowledges_without_the_apps_key() {
    let world = World::new().await;
    let api = world.serve().await;
    let grant = api.ask("POST", "/v1/recipients/mia/access-tokens").await.expect(201);
    let client = api.with_key(text(&grant["token"]));
    let phone = world.device(&client, "mia", Provider::Apns).await;
    let sent = api.notify("mia", "Hi").await;
    let accepted = api.reaches(&sent, &["accepted"]).await;
    assert!(accepted["deliveries"][0]["received_at"].is_null());

    assert_eq!(client.titles("mia").await, ["Hi"]);
    client.ask("GET", "/v1/recipients/noor/history").await.expect_problem(403, "forbidden");
    let ack =
        json!({ "ack": world.only_push_to(&phone).data["pushwell_ack"], "event": "received" });
    api.with_key("").call("POST", "/v1/acks", ack).await.expect(204);
    assert!(api.reread(&sent).await["deliveries"][0]["received_at"].is_string());
}
