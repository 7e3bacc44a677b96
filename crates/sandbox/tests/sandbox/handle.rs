use std::time::Duration;

use pushwell_sandbox::{Error, Provider, Reply, Sandbox};
use serde_json::{Value, json};

use crate::expo::call;

#[tokio::test]
async fn writes_a_configuration_whose_files_exist() {
    let (sandbox, folder) = (Sandbox::start().await.unwrap(), tempfile::tempdir().unwrap());
    let credentials = sandbox.credentials();
    let text =
        credentials.write_config(folder.path().join("it's \"here\""), "my.shop", Provider::ALL);
    let config: toml::Table = text.unwrap().parse().unwrap();
    let app = &config["apps"]["my.shop"];
    let read = |path: &toml::Value| std::fs::read_to_string(path.as_str().unwrap()).unwrap();
    assert_eq!(read(&app["apns"]["key_file"]), credentials.apns_key.pem);
    assert_eq!(read(&app["fcm"]["credentials_file"]), credentials.fcm_service_account);
    assert_eq!(read(&app["expo"]["ca_file"]), credentials.ca_pem);
    assert_eq!(app["web"]["extra_push_origins"][0].as_str(), Some(sandbox.origin()));
}

#[tokio::test]
async fn keeps_the_newest_and_observes_all() {
    let (sender, observed) = std::sync::mpsc::channel();
    let builder = Sandbox::builder().keep(1).observe(move |push| sender.send(push.nth).unwrap());
    let sandbox = builder.start().await.unwrap();
    sandbox.respond(|push| match push.nth {
        1 => Reply::html(502),
        _ => Reply::oversize(500, 1 << 20).after(Duration::from_millis(1)),
    });
    for status in [502, 500] {
        let message = json!({ "to": Provider::Expo.token("a") });
        assert_eq!(call(&sandbox, "send", message).await, (status, Value::Null));
    }
    assert_eq!(observed.try_iter().collect::<Vec<_>>(), [1, 2]);
    assert_eq!(sandbox.pushes().iter().map(|push| push.nth).collect::<Vec<_>>(), [2]);
}

#[tokio::test]
async fn a_wait_that_fails_names_the_last_refusal() {
    let sandbox = Sandbox::builder().patience(Duration::ZERO).start().await.unwrap();
    call(&sandbox, "send", json!([])).await;
    let error = sandbox.wait_for_pushes(1).await.unwrap_err();
    assert!(matches!(error, Error::TimedOut { pushes: 0, .. }));
    assert!(error.to_string().ends_with("expo VALIDATION_ERROR: there is no message"));
}
