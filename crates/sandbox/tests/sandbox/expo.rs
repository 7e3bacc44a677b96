use pushwell_sandbox::{Provider, Reply, Sandbox};
use serde_json::{Value, json};

use crate::support::{client, send};

pub(crate) async fn call(sandbox: &Sandbox, method: &str, body: Value) -> (u16, Value) {
    let request =
        client(sandbox, "h2").post(format!("{}/--/api/v2/push/{method}", sandbox.origin()));
    send(request.bearer_auth(&sandbox.credentials().expo_access_token).json(&body)).await
}

#[tokio::test]
async fn gives_tickets_and_then_receipts() {
    let sandbox = Sandbox::start().await.unwrap();
    let tokens = ["a", "b", "c", "d"].map(|name| Provider::Expo.token(name));
    sandbox.always(&tokens[1], Reply::receipt_error("MessageRateExceeded"));
    sandbox.always(&tokens[2], Reply::missing_receipt());
    sandbox.always(&tokens[3], Reply::dead_token());

    let tickets = call(&sandbox, "send", json!([{ "to": tokens }])).await.1["data"].take();
    assert_eq!(tickets[3]["details"]["error"], "DeviceNotRegistered");
    let ids = [0, 1, 2].map(|index| tickets[index]["id"].as_str().unwrap());
    let receipts =
        async || call(&sandbox, "getReceipts", json!({ "ids": ids })).await.1["data"].take();
    let first = receipts().await;
    assert_eq!(first[ids[0]], json!({ "status": "ok" }));
    assert_eq!(first[ids[1]]["details"]["error"], "MessageRateExceeded");
    assert_eq!(first.get(ids[2]), None);
    sandbox.release_receipts();
    assert_eq!(receipts().await[ids[2]], json!({ "status": "ok" }));
    assert_eq!((sandbox.stats().accepted, sandbox.refusals()), (2, vec![]));
}

#[tokio::test]
async fn refuses_whole_batches() {
    let sandbox = Sandbox::start().await.unwrap();
    let [ours, theirs, bad] = ["a", "b", "c"].map(|name| Provider::Expo.token(name));
    sandbox.set_expo_project(&theirs, "@other/app");
    sandbox.always(&bad, Reply::bad_message());
    for (batch, code) in [
        (json!([{ "to": vec![&ours; 101] }]), "PUSH_TOO_MANY_NOTIFICATIONS"),
        (json!([{ "to": ours }, { "to": ours, "badge": "1" }]), "VALIDATION_ERROR"),
        (json!([{ "to": ours }, { "to": bad }]), "VALIDATION_ERROR"),
    ] {
        let (status, body) = call(&sandbox, "send", batch).await;
        assert_eq!((status, &body["errors"][0]["code"]), (400, &json!(code)));
    }
    let (_, mixed) = call(&sandbox, "send", json!([{ "to": ours }, { "to": theirs }])).await;
    assert_eq!(mixed["errors"][0]["details"]["@other/app"], json!([theirs]));
    let anonymous =
        client(&sandbox, "h2").post(format!("{}/--/api/v2/push/send", sandbox.origin()));
    assert_eq!(send(anonymous).await.0, 403);
    let stats = sandbox.stats();
    assert_eq!((stats.expo_requests, stats.refusals, stats.accepted), (5, 3, 0));
}
