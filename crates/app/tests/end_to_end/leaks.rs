//! No secret is shown or stored in the clear, even at the most talkative log level.

use std::fs;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use pushwell_end_to_end::{ADMIN_KEY, API_KEY, Api, ENCRYPTION_KEY, Server, WebhookReceiver, text};
use pushwell_sandbox::{Provider, Reply, Sandbox};
use pushwell_test_servers::{PASSWORD, Postgres, Redis};
use serde_json::{Value, json};

use crate::world::{World, id};

/// In all content, in callers' keys, and in the providers' free text.
const MARK: &str = "Marked7Secret";
const WEBHOOK_SECRET: &str = "c2lnbnMtdGhlLWxlYWstdGVzdHMtd2ViaG9va3M=";
const ENVELOPE_KEY: &str = "b25seS10aGUtcGhvbmUtbWF5LWtub3ctdGhpcy1rZXk=";

#[tokio::test]
async fn not_on_sqlite() {
    let mut world = World::new().await;
    let (mut search, server) = Search::after_a_busy_day(&mut world).await;
    let file = |name| fs::read(world.folder().join(name)).unwrap_or_default();
    let stored = [file("pushwell.db"), file("pushwell.db-wal"), file("pushwell.db-shm")].concat();
    search.look_in("the SQLite files", "case-apns-0", String::from_utf8_lossy(&stored));
    search.finish(server).await;
}

#[tokio::test]
async fn not_on_postgres_with_redis() {
    let (postgres, redis) = (Postgres::start_with_tls(), Redis::start_with_password());
    let mut world = World::new().await;
    let schema = world.use_postgres(&postgres);
    world.use_redis(&redis);
    // Entries come and go, so Redis keeps a record of every command that it is given.
    redis.cli(&["CONFIG", "SET", "slowlog-log-slower-than", "0", "slowlog-max-len", "1000000"]);

    let (mut search, server) = Search::after_a_busy_day(&mut world).await;
    search.look_in("the Postgres dump", "case-apns-0", postgres.dump(&schema));
    search.look_in("Redis's commands", "ZADD", redis.cli(&["SLOWLOG", "GET", "-1"]));

    // Errors about a connection are where its URL would show.
    redis.crash();
    server.notify("case-apns-0", MARK).await;
    postgres.crash();
    search.look_in("a 503", "store_unavailable", server.ask("GET", "/v1/status").await.text);
    search.look_in("a failed start", "store", world.run(&["check"]).await.exited(1).printed());
    postgres.restart();
    server.drained().await;
    search.finish(server).await;
}

#[test]
fn the_search_finds_a_secret_in_each_encoding() {
    let finds = |place: &str| spellings(MARK.as_bytes()).iter().any(|form| place.contains(form));
    for before in ["", "a", "ab"] {
        assert!(finds(&BASE64_STANDARD.encode(format!("{before}{MARK}, and more"))));
    }
    assert!(finds(r"\x004d61726b65643753656372657400"));
    assert!(finds(&format!("{:?}", format!("a{MARK}b").as_bytes())));
    assert!(!finds("Marked Secret"));
}

#[derive(Default)]
struct Search {
    secrets: Vec<String>,
    places: Vec<(&'static str, String)>,
}

impl Search {
    /// Puts each provider through successes and failures, and collects all that is shown.
    async fn after_a_busy_day(world: &mut World) -> (Self, Server) {
        let (mut search, receiver) = (Self::default(), WebhookReceiver::start().await);
        world.set_variable("RUST_LOG", "trace");
        world.set(json!({ "apps": { "shop": { "webhook": {
            "url": receiver.url(),
            "secret": format!("whsec_{WEBHOOK_SECRET}"),
            "events": ["delivery.accepted", "delivery.failed", "device.revoked"],
        } } } }));
        let server = world.serve().await;

        let mut shown = String::new();
        for &provider in Provider::ALL {
            for (number, replies) in scripts().into_iter().enumerate() {
                let recipient = format!("case-{provider}-{number}");
                let token = provider.token(&format!("{MARK}-{recipient}"));
                let mut device =
                    pushwell_end_to_end::registration(&world.sandbox, provider, &token);
                device["envelope_key"] = json!(ENVELOPE_KEY);
                server.register(&recipient, "phone", device.clone()).await;
                world.sandbox.script(&token, replies);
                let sent = server.submit(marked_submission(&recipient)).await;
                server.drained().await;

                shown += &server.get(&format!("/v1/notifications/{}", id(&sent))).await.to_string();
                shown += &json!(server.devices(&recipient).await).to_string();
                search.secrets.push(token);
                let browser_keys = device["subscription"]["keys"].as_object().into_iter().flatten();
                search.secrets.extend(browser_keys.map(|(_, key)| text(key).to_owned()));
            }
        }
        search.look_in("the API's answers", "unregistered", shown);
        search.note_credentials(&world.sandbox);
        search.look_at_refusals(&server).await;
        search.look_at_reports(world, &server).await;
        // Sixteen deliveries ended, four devices were revoked, and the first call was failed.
        let webhooks = receiver.wait_for(21).await;
        search.look_in("the webhooks", "device.revoked", format!("{webhooks:?}"));
        (search, server)
    }

    fn note_credentials(&mut self, sandbox: &Sandbox) {
        let credentials = sandbox.credentials();
        let account: Value = serde_json::from_str(&credentials.fcm_service_account).unwrap();
        let apple = [&credentials.apns_key.pem, &credentials.apns_development_key.pem];
        for pem in [apple[0], apple[1], text(&account["private_key"])] {
            let lines = pem.lines().filter(|line| line.len() == 64);
            self.secrets.extend(lines.map(str::to_owned));
        }
        let ours =
            [MARK, API_KEY, ADMIN_KEY, ENCRYPTION_KEY, WEBHOOK_SECRET, ENVELOPE_KEY, PASSWORD];
        self.secrets.extend(ours.map(str::to_owned));
        self.secrets.push(credentials.vapid_private_key.clone());
        for push in sandbox.pushes() {
            // `bearer TOKEN`, or `vapid t=TOKEN, k=PUBLIC_KEY`.
            let token = push.header("authorization").unwrap().split([' ', ',']).nth(1).unwrap();
            self.secrets.push(token.trim_start_matches("t=").to_owned());
            self.secrets.push(text(&push.data["pushwell_ack"]).to_owned());
        }
    }

    async fn look_at_refusals(&mut self, api: &Api) {
        let (submit, register) = ("/v1/notifications", "/v1/recipients/mia/devices/phone");
        let mistakes = [
            ("POST", submit, json!(MARK)),
            ("POST", submit, json!({ "recipient": "mia", "title": [MARK] })),
            ("POST", submit, json!({ "recipient": "mia", "title": "Hi", "data": MARK })),
            ("POST", submit, json!({ "recipient": "mia", "body": MARK.repeat(2000) })),
            ("PUT", register, json!({ "provider": "apns", "token": MARK })),
            ("PUT", register, json!({ "provider": "web", "subscription": MARK })),
            ("PUT", register, json!({ "provider": "web", "subscription": { "endpoint": MARK } })),
            ("POST", "/v1/acks", json!({ "ack": MARK, "event": "opened" })),
        ];
        for (method, path, body) in mistakes {
            self.look_in("an error answer", "code", api.call(method, path, body).await.text);
        }
        let stranger = api.with_key(MARK).ask("GET", "/v1/status").await;
        self.look_in("an error answer", "unauthorized", stranger.text);

        let grant = api.ask("POST", "/v1/recipients/mia/access-tokens").await.expect(201);
        api.with_key(text(&grant["token"])).devices("mia").await;
        self.secrets.push(text(&grant["token"]).to_owned());
        api.get(&format!("/v1/notifications?recipient=mia&idempotency_key={MARK}")).await;
    }

    async fn look_at_reports(&mut self, world: &World, api: &Api) {
        let metrics = api.with_key(ADMIN_KEY).ask("GET", "/metrics").await;
        self.look_in("the metrics", "pushwell_deliveries_total", metrics.text);
        self.look_in("the status", "routes", api.ask("GET", "/v1/status").await.text);
        let commands: [&[&str]; 4] =
            [&["check", "--online"], &["status"], &["failed"], &["explain", "case-apns-2"]];
        for command in commands {
            self.look_in(
                "a command's output",
                "apns",
                world.run(command).await.succeeded().printed(),
            );
        }
    }

    /// `landmark` is something that must be there, which shows that the place was really read.
    fn look_in(&mut self, place: &'static str, landmark: &str, text: impl Into<String>) {
        let text = text.into();
        assert!(text.contains(landmark), "{place} lacks `{landmark}`: {text:.2000}");
        self.places.push((place, text));
    }

    async fn finish(mut self, server: Server) {
        let delivery = &server.list("/v1/deliveries?state=failed").await[0];
        server.process.stop().await;
        self.look_in("the log", &id(delivery), server.process.log() + &server.process.stdout());

        self.secrets.sort();
        self.secrets.dedup();
        for secret in &self.secrets {
            // A key may also leak as the bytes that its text stands for.
            let keys = [BASE64_STANDARD.decode(secret), BASE64_URL_SAFE_NO_PAD.decode(secret)];
            let meanings = keys.into_iter().flatten().chain([secret.clone().into_bytes()]);
            for form in meanings.flat_map(|bytes| spellings(&bytes)) {
                let leak = self.places.iter().find(|(_, text)| text.contains(&form));
                if let Some((place, text)) = leak {
                    let line = text.lines().find(|line| line.contains(&form)).unwrap_or_default();
                    panic!("`{secret}` is in {place}, as `{form}`: {line:.500}");
                }
            }
        }
    }
}

fn scripts() -> [Vec<Reply>; 4] {
    let free_text = |status| {
        let error = json!({ "code": MARK, "status": MARK, "message": MARK });
        Reply::raw(status, json!({ "reason": MARK, "error": error, "errors": [error] }).to_string())
    };
    [
        vec![Reply::accept()],
        vec![free_text(500), Reply::hang_up(), Reply::accept()],
        vec![Reply::dead_token()],
        vec![Reply::error(MARK)],
    ]
}

fn marked_submission(recipient: &str) -> Value {
    json!({
        "recipient": recipient, "title": MARK, "body": MARK, "thread": MARK,
        "link": format!("shop://{MARK}"), "image": format!("https://shop.example/{MARK}.png"),
        "data": { MARK: MARK }, "private_data": { "note": MARK },
        "localized": { "de": { "title": MARK } },
        "idempotency_key": MARK, "collapse_key": MARK, "resolution_key": MARK,
    })
}

/// The ways in which bytes may turn up inside other text.
fn spellings(secret: &[u8]) -> Vec<String> {
    let hex: String = secret.iter().map(|byte| format!("{byte:02x}")).collect();
    let as_debug = format!("{secret:?}").replace(['[', ']'], "");
    let raw = String::from_utf8_lossy(secret).into_owned();
    let mut forms = vec![raw, hex.to_uppercase(), hex, as_debug];
    // Base64 goes by groups of three bytes, and a secret may start anywhere in one.
    for rest in [secret, &secret[1..], &secret[2..]] {
        let groups = &rest[..rest.len() / 3 * 3];
        forms
            .extend([BASE64_STANDARD_NO_PAD.encode(groups), BASE64_URL_SAFE_NO_PAD.encode(groups)]);
    }
    forms
}
