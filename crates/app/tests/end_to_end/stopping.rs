//! The ways in which an app or a recipient stops a push.

use pushwell_end_to_end::seconds_from_now;
use pushwell_sandbox::Provider;
use serde_json::json;

use crate::world::{World, id};

#[tokio::test]
async fn no_stopped_push_is_sent_by_a_worker_that_starts_later() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    world.device(&api, "mia", Provider::Apns).await;
    let submit = |title: &str| {
        api.submit(json!({
            "recipient": "mia", "title": title, "occurred_at": seconds_from_now(-60),
            "category": title, "collapse_key": title, "resolution_key": title,
        }))
    };
    let mut stopped = Vec::new();
    for code in ["cancelled", "read", "deleted", "resolved", "muted", "superseded"] {
        stopped.push((submit(code).await, format!("cancelled/{code}")));
    }
    stopped[0].1 = "cancelled".into();
    let [cancelled, read, deleted] = [0, 1, 2].map(|index| id(&stopped[index].0));

    api.ask("POST", &format!("/v1/notifications/{cancelled}/cancel")).await.expect(200);
    api.ask("POST", &format!("/v1/recipients/mia/history/{read}/read")).await.expect(204);
    api.ask("DELETE", &format!("/v1/recipients/mia/history/{deleted}")).await.expect(204);
    api.call("POST", "/v1/resolutions", json!({ "resolution_key": "resolved" })).await.expect(200);
    let mute = json!({ "categories": { "muted": { "push": false } } });
    api.call("PATCH", "/v1/recipients/mia/preferences", mute).await.expect(200);
    api.submit(json!({ "recipient": "mia", "title": "newer", "collapse_key": "superseded" })).await;

    assert_eq!(world.drain(&api).await, ["newer"]);
    for (notification, outcome) in &stopped {
        api.reaches(notification, &[outcome]).await;
    }
    assert_eq!(api.get("/v1/recipients/mia/history").await["unread_count"], 5);
}

#[tokio::test]
async fn erasing_a_recipient_leaves_only_the_memory_of_their_keys() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    world.device(&api, "mia", Provider::Apns).await;
    let event = json!({ "recipient": "mia", "title": "Personal", "idempotency_key": "once" });
    api.submit(event.clone()).await;
    assert_eq!(api.get("/v1/recipients/mia/export").await["history"][0]["title"], "Personal");

    api.ask("DELETE", "/v1/recipients/mia").await.expect(204);

    assert_eq!(api.call("POST", "/v1/notifications", event).await.expect(200)["duplicate"], true);
    assert_eq!((api.devices("mia").await.len(), api.titles("mia").await.len()), (0, 0));
    assert_eq!(world.drain(&api).await.len(), 0);
}
