//! `migrate`, `recover`, `cleanup` and `keys rotate`.

use futures_util::future::join_all;
use pushwell_end_to_end::{ENCRYPTION_KEY, outcomes};
use pushwell_sandbox::Provider;
use pushwell_test_servers::Postgres;
use serde_json::json;

use crate::world::{World, id, passed};

/// Each test here runs on both stores.
async fn both_stores() -> [World; 2] {
    let mut on_postgres = World::new().await;
    on_postgres.use_postgres(Postgres::shared());
    [World::new().await, on_postgres]
}

#[tokio::test]
async fn a_store_that_must_not_migrate_itself_waits_for_migrate() {
    for mut world in both_stores().await {
        world.set(json!({ "store": { "migrate": false } }));
        world.run(&["serve"]).await.exited(1).said(&["migrate"]);

        for racer in join_all([(); 4].map(|()| world.run(&["migrate"]))).await {
            racer.succeeded().said(&["up to date"]);
        }
        let api = world.serve().await;
        world.device(&api, "mia", Provider::Apns).await;
        api.reaches(&api.notify("mia", "Hi").await, &["accepted"]).await;
    }
}

#[tokio::test]
async fn recover_expires_and_cleanup_trims_in_batches_sparing_history_keys_and_open_work() {
    for mut world in both_stores().await {
        world.set(json!({ "retention": { "deliveries": "1s" }, "maintenance": { "batch": 4 } }));
        let api = world.serve_without_worker().await;
        world.device(&api, "mia", Provider::Apns).await;
        api.notify("mia", "still wanted").await;
        let event =
            |key| json!({ "recipient": "mia", "title": "old", "ttl": 1, "idempotency_key": key });
        let mut last = json!(null);
        for key in 0..10 {
            last = api.submit(event(key)).await;
        }
        passed(&last["expires_at"]).await;

        assert_eq!(world.run(&["recover", "--json"]).await.json()["swept"], 10);
        assert_eq!(outcomes(&api.reread(&last).await), ["expired"]);
        assert_eq!(world.run(&["cleanup", "--json"]).await.json()["trimmed"], 10);
        world.run(&["cleanup"]).await.succeeded().said(&["Removed 0"]);

        let repeat = api.call("POST", "/v1/notifications", event(9)).await.expect(200);
        assert_eq!((id(&repeat), outcomes(&repeat).len()), (id(&last), 0));
        assert_eq!(api.titles("mia").await.len(), 11);
        assert_eq!(world.drain(&api).await, ["still wanted"]);
    }
}

#[tokio::test]
async fn after_keys_rotate_the_old_key_is_not_needed_and_before_it_is() {
    let new_key = "YS1zZWNvbmQta2V5LWZvci10aGUtcm90YXRpb24hISE=";
    for mut world in both_stores().await {
        let api = world.serve_without_worker().await;
        world.device(&api, "mia", Provider::Apns).await;
        let event = json!({ "recipient": "mia", "title": "Sealed", "idempotency_key": "once" });
        api.submit(event.clone()).await;
        api.process.stop().await;

        world.set(json!({ "encryption": { "keys": [new_key] } }));
        world.run(&["worker"]).await.exited(2).said(&["encryption.keys"]);
        world.set(json!({ "encryption": { "keys": [new_key, ENCRYPTION_KEY] } }));
        assert_ne!(world.run(&["keys", "rotate", "--json"]).await.json()["resealed"], 0);
        world.run(&["keys", "rotate"]).await.succeeded().said(&["encrypted 0 anew"]);

        world.set(json!({ "encryption": { "keys": [new_key] } }));
        let api = world.serve_without_worker().await;
        api.call("POST", "/v1/notifications", event).await.expect(200);
        assert_eq!(world.drain(&api).await, ["Sealed"]);
    }
}
