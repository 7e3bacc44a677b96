//! `devices import`. The forms that a file may take are tested beside its reader.

use std::fs::{self, File};

use pushwell_sandbox::Provider;
use serde_json::{Value, json};

use crate::world::World;

#[tokio::test]
async fn a_dry_run_stores_nothing_and_a_second_run_changes_nothing() {
    let world = World::new().await;
    let rows = [
        json!({ "user": 4711, "provider": "ios", "token": Provider::Apns.token("a"), "push": "no" }),
        json!({ "user": "4711", "provider": "web", "subscription": world.sandbox.subscription("b") }),
        json!({ "user": "007", "provider": "fcm", "token": Provider::Fcm.token("c"), "os": 14 }),
    ];
    let file = world.folder().join("export.jsonl");
    fs::write(&file, rows.map(|row| row.to_string()).join("\n")).unwrap();
    let import = ["devices", "import", "export.jsonl", "--json", "--map", "recipient=user"];
    let counts =
        |report: Value| json!([report["imported"], report["already_active"], report["notes"]]);
    let api = world.serve_without_worker().await;

    let preview = world.run(&[&import[..], &["--dry-run"]].concat()).await.json();
    assert_eq!(counts(preview), json!([3, 0, ["Ignored columns: os."]]));
    assert!(api.devices("4711").await.is_empty());

    assert_eq!(world.run(&import).await.json()["imported"], 3);
    let devices = api.devices("4711").await;
    let mut kinds: Vec<_> =
        devices.iter().map(|it| format!("{} {}", it["provider"], it["push"])).collect();
    kinds.sort();
    assert_eq!(kinds, [r#""apns" false"#, r#""web" true"#]);
    assert_eq!(api.devices("007").await.len(), 1);

    let mut piped = world.bare(&["--config", &world.write_config()]);
    piped.args(import.map(|word| if word == "export.jsonl" { "-" } else { word }));
    let again = piped.stdin(File::open(file).unwrap()).output().unwrap();
    let again = serde_json::from_slice(&again.stdout).unwrap();
    assert_eq!(counts(again), json!([0, 3, ["Ignored columns: os."]]));
    assert_eq!(api.devices("4711").await, devices);
}

#[tokio::test]
async fn every_bad_row_is_listed_in_order_and_the_report_keeps_the_first_thousand() {
    let world = World::new().await;
    // The reader refuses the one kind, and the provider's adapter the other.
    let bad = "a,pigeon,secret-token\nb,apns,secret-token\n".repeat(1100);
    let file = format!("recipient,provider,token\n{bad}c,apns,{}\n", Provider::Apns.token("c"));
    fs::write(world.folder().join("devices.csv"), file).unwrap();

    let run = world.run(&["devices", "import", "devices.csv", "--json"]).await.exited(1);
    let number = |line: &str| line.strip_prefix("line ")?.split_once(':')?.0.parse().ok();
    let listed: Vec<u64> = run.stderr.lines().filter_map(number).collect();
    assert_eq!(listed, (2..=2201).collect::<Vec<_>>());
    assert!(!run.printed().contains("secret-token"));

    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(json!([report["imported"], report["refused"]]), json!([1, 2200]));
    assert_eq!(report["bad_rows"].as_array().unwrap().last().unwrap()["line"], 1001);
    world.run(&["devices", "import", "absent.csv"]).await.exited(1).said(&["absent.csv"]);
}
