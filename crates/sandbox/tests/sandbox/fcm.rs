use pushwell_sandbox::{Reply, Sandbox};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use crate::support::{client, jwt, now, pkcs8, send};

async fn sign_in(sandbox: &Sandbox, lifetime: u64) -> (u16, Value) {
    let account: Value = serde_json::from_str(&sandbox.credentials().fcm_service_account).unwrap();
    let key = RsaKeyPair::from_pkcs8(&pkcs8(account["private_key"].as_str().unwrap())).unwrap();
    let (now, scope) = (now(), "https://www.googleapis.com/auth/firebase.messaging");
    let (issuer, uri) = (&account["client_email"], account["token_uri"].as_str().unwrap());
    let claims =
        json!({ "iss": issuer, "aud": uri, "scope": scope, "iat": now, "exp": now + lifetime });
    let assertion = jwt(json!({ "alg": "RS256" }), claims, |bytes| {
        let mut signature = vec![0; 256];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), bytes, &mut signature).unwrap();
        signature
    });
    let form =
        [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)];
    send(client(sandbox, "http/1.1").post(uri).form(&form)).await
}

async fn push(sandbox: &Sandbox, grant: &Value, body: Value) -> (u16, Value) {
    let project = &sandbox.credentials().fcm_project_id;
    let url = format!("{}/v1/projects/{project}/messages:send", sandbox.origin());
    let token = grant["access_token"].as_str().unwrap_or("none");
    send(client(sandbox, "h2").post(url).bearer_auth(token).json(&body)).await
}

#[tokio::test]
async fn signs_in_sends_and_expires_the_token() {
    let sandbox = Sandbox::start().await.unwrap();
    sandbox.script_sign_ins([Reply::server_error()]);
    assert_eq!(sign_in(&sandbox, 3600).await.0, 500);
    let (_, grant) = sign_in(&sandbox, 3600).await;
    let android = json!({ "collapseKey": "k", "ttl": "3.5s", "priority": "HIGH" });
    let message = json!({ "token": "t", "notification": { "title": "Hi" }, "android": android });
    let send = || push(&sandbox, &grant, json!({ "message": message }));

    sandbox.script("t", [Reply::dead_token()]);
    assert_eq!(send().await.1["error"]["details"][0]["errorCode"], "UNREGISTERED");
    assert_eq!(send().await.0, 200);
    let dry_run = json!({ "message": message, "validate_only": true });
    assert_eq!(push(&sandbox, &grant, dry_run).await.0, 200);
    sandbox.expire_tokens();
    assert_eq!(send().await.1["error"]["details"][0]["reason"], "ACCESS_TOKEN_EXPIRED");

    let stats = sandbox.stats();
    assert_eq!((stats.sign_ins, stats.pushes, stats.accepted, stats.refusals), (2, 2, 1, 0));
    assert_eq!(sandbox.pushes()[1].json, message);
}

#[tokio::test]
async fn refuses_what_google_refuses() {
    let sandbox = Sandbox::start().await.unwrap();
    assert_eq!(sign_in(&sandbox, 3601).await.1["error"], "invalid_grant");
    assert_eq!(push(&sandbox, &Value::Null, json!({})).await.0, 401);
    let (_, grant) = sign_in(&sandbox, 3600).await;
    for (name, value, field) in [
        ("token", json!("a b"), "message.token"),
        ("topic", json!("second"), "message"),
        ("colour", json!("red"), "message.colour"),
        ("data", json!({ "n": 1 }), "message.data"),
        ("data", json!({ "from": "me" }), "message.data"),
        ("data", json!({ "k": "v".repeat(4096) }), "message"),
        ("android", json!({ "ttl": "2419201s" }), "message.android.ttl"),
        ("apns", json!({ "headers": { "apns-push-type": "background" } }), "message.apns"),
    ] {
        let mut body = json!({ "message": { "token": "t" } });
        body["message"][name] = value;
        let (status, body) = push(&sandbox, &grant, body).await;
        let detail = body["error"]["details"].as_array().unwrap().last().unwrap();
        assert_eq!((status, &detail["fieldViolations"][0]["field"]), (400, &json!(field)));
    }
    assert_eq!((sandbox.stats().refusals, sandbox.stats().pushes), (10, 0));
}
