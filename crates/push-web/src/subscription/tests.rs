use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const POINT: &str =
    "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
const AUTH: &str = "BTBZMqHH6r4Tts7J_aSIgg";
const CHROME: &str = "https://fcm.googleapis.com/fcm/send/a";

fn services() -> Services {
    Services::new(&["https://Push.Example.com:8443/".to_owned()]).unwrap()
}

fn normal(endpoint: &str, p256dh: &str, auth: &str) -> Result<Token, InvalidValue> {
    let keys = json!({"p256dh": p256dh, "auth": auth});
    let document = json!({"endpoint": endpoint, "expirationTime": null, "keys": keys});
    normalize(&Token::new(format!(" {document:#}\n")), &services())
}

#[test]
fn each_push_service_is_one_route() {
    for (given, route) in [
        (CHROME, "https://fcm.googleapis.com"),
        ("HTTPS://FCM.googleapis.com:443", "https://fcm.googleapis.com"),
        ("https://web.push.apple.com/a", "https://web.push.apple.com"),
        ("https://other.push.apple.com/a", "https://web.push.apple.com"),
        ("https://wns2-db5p.notify.windows.com/w/?token=a%2b", "https://notify.windows.com"),
        ("https://push.example.com:8443/a", "https://push.example.com:8443"),
    ] {
        let endpoint = endpoint(&normal(given, POINT, AUTH).unwrap()).unwrap();
        assert_eq!(services().name_of(origin_of(&endpoint).unwrap()).unwrap(), route);
    }
}

#[test]
fn an_endpoint_anywhere_else_is_refused() {
    for endpoint in [
        "http://fcm.googleapis.com/a",
        "https://user@fcm.googleapis.com/a",
        "https://fcm.googleapis.com:8443/a",
        "https://fcm.googleapis.com.example.com/a",
        "https://example.com/.push.apple.com",
        "https://example.com\\@web.push.apple.com/",
        "https://notpush.apple.com/a",
        "https://web.push.apple.com:8443/a",
        "https://push.example.com/a",
        "https://permanently-removed.invalid/fcm/send/a",
        "",
    ] {
        let problem = normal(endpoint, POINT, AUTH).unwrap_err().to_string();
        assert!(problem.contains("endpoint"), "{endpoint}");
    }
}

#[test]
fn bad_keys_are_named() {
    let off_the_curve = POINT.replace("BCVx", "BCVy");
    for (p256dh, auth, named) in [
        (off_the_curve.as_str(), AUTH, "keys.p256dh"),
        (AUTH, AUTH, "keys.p256dh"),
        (POINT, "AAAA", "keys.auth"),
    ] {
        assert!(normal(CHROME, p256dh, auth).unwrap_err().to_string().contains(named));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_subscription_survives_whatever_its_base64(
        auth: [u8; 16],
        given in r"https://[a-z0-9]{1,8}\.notify\.windows\.com/w/\?token=([A-Za-z0-9=+/]|%2[bf]){1,60}",
    ) {
        let point = pem::decode_base64(POINT).unwrap();
        let token = normal(&given, &STANDARD.encode(&point), &STANDARD.encode(auth)).unwrap();
        let plain = normal(&given, POINT, &URL_SAFE_NO_PAD.encode(auth)).unwrap();
        prop_assert_eq!(token.expose(), plain.expose());
        let read = Subscription::parse(&token, &services()).unwrap();
        prop_assert_eq!((read.endpoint.as_str(), read.auth), (given.as_str(), auth));
    }

    #[test]
    fn junk_is_refused(text in "\\PC*") {
        prop_assert!(normalize(&Token::new(&text), &services()).is_err());
        prop_assert!(normal(&text, POINT, AUTH).is_err());
        prop_assert!(normal(CHROME, &text, AUTH).is_err());
    }
}
