//! Holds the reader to its promises, and `docs/configuration.md` to the reader.

use std::fs;
use std::time::Duration;

use pushwell_domain::Token;
use pushwell_sandbox::Sandbox;
use secrecy::ExposeSecret;
use tempfile::TempDir;
use toml::{Table, Value};

use super::Config;
use super::names::SECTIONS;
use crate::{StartError, generate_encryption_key};

const SECRET: &str = "SECRET-0123456789-SECRET";

fn docs() -> String {
    fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md")).unwrap()
}

/// The rows of the table under a section's heading: each setting, and its default.
fn documented(section: &str) -> Vec<(String, String)> {
    let docs = docs();
    let (_, text) = docs.split_once(&format!("## `[{section}]`\n")).expect(section);
    let rows = text.split("\n## ").next().unwrap().lines().filter(|line| line.starts_with("| `"));
    let cells = |row: &str| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        (cells[1].trim_matches('`').to_owned(), cells[2].to_owned())
    };
    rows.map(cells).collect()
}

/// The example of the docs, in a folder with the files that it names.
struct Example {
    folder: TempDir,
    table: Table,
}

impl Example {
    async fn new() -> Self {
        let (sandbox, folder) = (Sandbox::start().await.unwrap(), tempfile::tempdir().unwrap());
        let credentials = sandbox.credentials();
        for (name, text) in [
            ("AuthKey.p8", credentials.apns_key.pem.clone()),
            ("service-account.json", credentials.fcm_service_account.clone()),
            ("vapid.key", credentials.vapid_private_key.clone()),
            ("encryption.key", generate_encryption_key() + "\r\n"),
            ("webhook.key", format!("whsec_{}", generate_encryption_key())),
            ("shop.key", "shop-0123456789abcdef\n".to_owned()),
            ("admin.key", "admin-0123456789abcdef\n".to_owned()),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let docs = docs();
        let (text, _) = docs.split_once("```toml\n").unwrap().1.split_once("```").unwrap();
        Self { folder, table: text.parse().unwrap() }
    }

    /// Reads it with each setting changed to a TOML value, or with `""` left out.
    fn with(&self, changes: &[(&str, &str)]) -> Result<Config, StartError> {
        let mut root = self.table.clone();
        for (path, value) in changes {
            let mut steps: Vec<_> = path.split('.').collect();
            let key = steps.pop().unwrap();
            let table = steps.into_iter().fold(&mut root, |table, step| {
                table.entry(step).or_insert(Table::new().into()).as_table_mut().unwrap()
            });
            match *value {
                "" => table.remove(key),
                value => table.insert(key.to_owned(), value.parse::<Value>().unwrap()),
            };
        }
        Config::parse(&root.to_string(), &self.folder.path().join("pushwell.toml"))
    }

    fn refusal(&self, changes: &[(&str, &str)]) -> String {
        self.with(changes).expect_err(changes[0].0).to_string()
    }
}

fn full_name(section: &str, setting: &str) -> String {
    format!("{section}.{setting}").replacen("NAME", "shop", 1).replace("NAME", "orders")
}

/// All that a configuration's defaults decide.
fn effect(config: &Config) -> String {
    let app = &config.builder.apps.values().next().unwrap().setup;
    let adapters = app.adapters.iter();
    let adapters: Vec<_> =
        adapters.map(|each| (each.traits(), each.environment(&Token::new("00"), None))).collect();
    let urls =
        [&config.builder.store.url, &config.builder.queue.url].map(|url| url.expose_secret());
    let events = &app.webhook.as_ref().unwrap().events;
    format!("{config:?} {urls:?} {:?} {adapters:?} {events:?}", app.policy)
}

#[test]
fn the_docs_list_every_setting_and_no_other() {
    for (section, settings) in SECTIONS {
        let listed: Vec<_> = documented(section).into_iter().map(|(name, _)| name).collect();
        assert_eq!(listed.join(" "), *settings, "[{section}]");
    }
    assert_eq!(docs().matches("\n## `[").count(), SECTIONS.len());
}

#[tokio::test]
async fn the_defaults_are_as_the_docs_say() {
    let example = Example::new().await;
    let mut compared = 0;
    for (section, _) in SECTIONS {
        for (setting, default) in documented(section) {
            let Some(value) = default.strip_prefix('`') else { continue };
            let name = full_name(section, &setting);
            let stated = example.with(&[(&name, value.trim_end_matches('`'))]).unwrap();
            assert_eq!(effect(&stated), effect(&example.with(&[(&name, "")]).unwrap()), "{name}");
            compared += 1;
        }
    }
    assert!(compared > 30, "only {compared} defaults were found");
}

#[tokio::test]
async fn every_setting_is_read_and_its_error_names_it_without_its_value() {
    let example = Example::new().await;
    for (section, settings) in SECTIONS {
        for name in settings.split(' ').map(|setting| full_name(section, setting)) {
            let refusal = example.refusal(&[(&name, &format!("{{ value = '{SECRET}' }}"))]);
            assert!(refusal.starts_with(&format!("{name} must be ")), "{name}: {refusal}");
            assert!(!refusal.contains(SECRET), "{refusal}");
            if let Err(error) = example.with(&[(&name, &format!("'{SECRET}'"))]) {
                // A path is shown, so that a slip in it can be seen.
                assert!(name.ends_with("_file") || !error.to_string().contains(SECRET), "{error}");
            }
        }
    }
}

#[tokio::test]
async fn mistakes_are_named_in_full() {
    let example = Example::new().await;
    let pasted = format!("'{}'", SECRET.repeat(10));
    for (name, value, problem) in [
        ("apps.shop.apns.keyfile", "'x'", "is not a setting; those here are team_id, key_id,"),
        ("apps.shop.categories.orders.sound", "'x'", "is not a setting"),
        ("stor", "{}", "is not a setting"),
        ("store", "'sqlite://x.db'", "must be a section"),
        ("apps", "", "must hold an app"),
        ("encryption.keys", "", "is required"),
        ("encryption.keys", "['c2hvcnQ=']", "has a key, number 1"),
        ("apps.shop.apns.key_file", "'missing.p8'", "names "),
        ("apps.shop.apns.key_file", "'vapid.key'", ""),
        ("apps.shop.apns.key_file", &pasted, "must be the path of a readable file"),
        ("apps.shop.apns.key", "'x'", "cannot be given beside key_file"),
        ("apps.shop.apns.team_id", "'short'", "must be 10 letters"),
        ("apps.shop.fcm.rate_limit", "0", "must be more than zero"),
        ("apps.shop.expo.endpoint", "'ftp://x'", "must "),
        ("apps.shop.webhook.events", "['delivery.lost']", "must be one of"),
        ("apps.shop.ttl", "'29d'", "must be between"),
        ("apps.shop.api_keys", "['fifteen-letters']", "takes only keys of 16 or more"),
        ("server.admin_key", "'file:shop.key'", "must not also be in apps.shop.api_keys"),
        ("server.admin_key", "'env:PUSHWELL_UNSET'", "names an environment variable, PUSHWELL_"),
        ("server.listen", "'8480'", "must be a host and a port"),
        ("server.cors_origins", "['https://example.com/app']", "must hold origins"),
        ("apps.staging.api_keys", "['file:shop.key']", "shares a key with apps.shop.api_keys"),
        ("store.url", "'mysql://x'", "must start with"),
        ("queue.url", "'redis://:p/w@x'", "must look like"),
        ("queue.ca_file", "'vapid.key'", "needs a queue.url"),
        ("delivery.lease", "'30s'", "must be at least twice"),
        ("delivery.ttl", "900", "must be a number with a unit"),
        ("delivery.hold_for", "'99999999d'", "must be at most"),
        ("maintenance.recover_every", "'0s'", "must be more than zero"),
    ] {
        let refusal = example.refusal(&[(name, value)]);
        assert!(refusal.starts_with(&format!("{name} {problem}")), "{name}: {refusal}");
        assert!(!refusal.contains(SECRET), "{refusal}");
    }
    let inline = [("apps.shop.fcm.credentials_file", ""), ("apps.shop.fcm.credentials", "'{}'")];
    assert!(example.refusal(&inline).starts_with("apps.shop.fcm.credentials "));
}

#[tokio::test]
async fn values_are_taken_as_people_write_them() {
    let config = Example::new().await.with(&[
        ("server.cors_origins", "['HTTPS://Example.com:443/', 'capacitor://localhost', '*']"),
        ("server.listen", "'[::1]:80'"),
        ("store.url", "' PostgreSQL://localhost/shop '"),
        ("maintenance.cleanup_every", "'Off'"),
        ("delivery.backoff", "'1m 30s'"),
    ]);
    let Config { server, builder, .. } = config.unwrap();
    assert_eq!(server.cors_origins, ["https://example.com", "capacitor://localhost", "*"]);
    assert_eq!(server.admin_key.unwrap().expose_secret(), "admin-0123456789abcdef");
    assert_eq!(builder.settings.maintenance.cleanup_every, None);
    assert_eq!(builder.settings.delivery.backoff, [Duration::from_secs(90)]);
}

#[test]
fn files_are_taken_as_editors_save_them() {
    let text =
        format!("[encryption]\r\nkeys = ['{}']\r\n[apps.'café']\r\n", generate_encryption_key());
    let marked = format!("\u{feff}{text}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pushwell.toml");
    for text in [&text, &marked] {
        let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            fs::write(&path, bytes).unwrap();
            let apps = Config::load(&path).unwrap().builder.apps;
            assert_eq!(apps.keys().next().unwrap().as_str(), "café");
        }
    }
}

#[test]
fn a_syntax_error_gives_its_place_and_not_its_line() {
    for value in [SECRET.to_owned(), format!("\"{SECRET}"), format!("'{SECRET}' '{SECRET}'")] {
        let error = Config::parse(&format!("[server]\nadmin_key = {value}"), "a.toml".as_ref());
        let error = error.unwrap_err().to_string();
        assert!(error.starts_with("a.toml is not valid TOML at line 2, column "), "{error}");
        assert!(!error.contains("SECRET"), "{error}");
    }
}
