//! Tokens that die, change and move.

use std::fs;

use pushwell_sandbox::{Gate, Provider, Reply};
use serde_json::json;

use crate::world::World;

#[tokio::test]
async fn revoking_can_be_switched_off() {
    let world = World::with(json!({ "delivery": { "invalidate_tokens": false } })).await;
    let api = world.serve().await;
    let phone = world.device(&api, "mia", Provider::Fcm).await;
    world.sandbox.always(&phone, Reply::dead_token());

    api.reaches(&api.notify("mia", "Hi").await, &["failed/unregistered"]).await;
    assert_eq!(api.devices("mia").await[0]["active"], true);
}

#[tokio::test]
async fn a_verdict_on_a_token_that_was_replaced_meanwhile_retries_on_the_new_one() {
    let world = World::new().await;
    let api = world.serve().await;
    let (old, verdict) = (world.device(&api, "mia", Provider::Fcm).await, Gate::new());
    world.sandbox.always(&old, Reply::dead_token().held_by(&verdict));
    let sent = api.notify("mia", "Hi").await;
    world.sandbox.wait_for_pushes(1).await.unwrap();

    let new = Provider::Fcm.token("reinstalled");
    api.register("mia", "fcm", json!({ "provider": "fcm", "token": new })).await;
    verdict.open();

    api.reaches(&sent, &["accepted"]).await;
    assert!(world.only_push_to(&new).answer.accepted);
    assert_eq!(api.devices("mia").await[0]["active"], true);
}

#[tokio::test]
async fn the_next_user_of_a_phone_gets_none_of_the_last_users_pushes() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    let token = world.device(&api, "mia", Provider::Apns).await;
    let private = api.notify("mia", "For Mia").await;

    // As Xcode's console prints it.
    let groups: Vec<_> = (0..8).map(|group| token[group * 8..][..8].to_uppercase()).collect();
    let pasted = format!(" <{}>\n", groups.join(" "));
    api.register("noor", "second-hand", json!({ "provider": "APNs", "token": pasted })).await;
    api.notify("noor", "For Noor").await;

    assert_eq!(world.drain(&api).await, ["For Noor"]);
    world.only_push_to(&token);
    api.reaches(&private, &["cancelled/device_reassigned"]).await;
    assert_eq!(api.devices("mia").await[0]["active"], false);
}

#[tokio::test]
async fn registering_a_removed_device_again_revives_nothing() {
    let world = World::new().await;
    let api = world.serve_without_worker().await;
    world.device(&api, "mia", Provider::Apns).await;
    let before = api.notify("mia", "before").await;
    api.ask("DELETE", "/v1/recipients/mia/devices/apns").await.expect(204);
    world.device(&api, "mia", Provider::Apns).await;
    api.notify("mia", "after").await;

    assert_eq!(world.drain(&api).await, ["after"]);
    api.reaches(&before, &["cancelled/device_removed"]).await;
}

#[tokio::test]
async fn imported_devices_get_pushes_and_a_bad_row_is_reported() {
    let world = World::new().await;
    let (good, other) = (Provider::Apns.token("mia"), Provider::Fcm.token("noor"));
    let rows = format!(
        "Recipient\tProvider\tToken\r\nmia\tAPNS\t{good}\r\nkai\tapns\tzz\r\nnoor\tfcm\t{other}\r\n"
    );
    fs::write(world.folder().join("export.tsv"), rows).unwrap();
    world.run(&["devices", "import", "export.tsv"]).await.exited(1).said(&["3", "token"]);

    let api = world.serve_without_worker().await;
    for recipient in ["mia", "kai", "noor"] {
        api.notify(recipient, recipient).await;
    }
    assert_eq!(world.drain(&api).await, ["mia", "noor"]);
}
