//! P3: `Debug` output and errors hold no token, key or content.

use std::sync::Arc;

use pushwell_domain::ports::push::Push;
use pushwell_domain::records::Sealed;
use pushwell_domain::*;

use crate::support::*;

const MARKED: &str = r#"{"title":"MARK","body":"MARK","image":"MARK","link":"MARK","thread":"MARK",
    "sound":{"named":"MARK"},"data":{"MARK":"MARK"},"action_category":"MARK","collapse_key":"MARK",
    "android_channel":"MARK","localized":{"de":{"title":"MARK"}},"private_data":{"MARK":"MARK"},
    "overrides":{"apns":{"MARK":"MARK"}}}"#;

#[test]
fn p3_debug_output_holds_no_secret_or_content() {
    let mut submission = Submission::default().with_idempotency_key(parse("MARK"));
    (submission.content, submission.resolution_key) = (content(MARKED), Some(parse("MARK")));
    let mut message = Message::new(id(1), Arc::new(content(MARKED)));
    (message.ack, message.sealed) = ("MARK".to_owned(), Some("MARK".to_owned()));
    let push = Push::new(id(2), Token::new("MARK"), message, at(0));
    let registration = Registration::new(Provider::FCM, Token::new("MARK"));
    let shown = format!("{:?}", (submission, push, registration, Resolve::new(parse("MARK"))));
    assert!(!shown.contains("MARK"), "{shown}");
}

#[test]
fn p3_debug_output_still_says_what_a_value_is() {
    let (content, key) = (content(MARKED), EnvelopeKey::new([7; 32]));
    let shown = (&content, content.text(None), &content.data["MARK"], &key, Sealed(vec![7; 3]));
    assert_eq!(
        format!("{shown:?}"),
        r#"(Content { category: Category("general"), .. }, Text { .. }, Json(..), EnvelopeKey(..), Sealed(3 bytes))"#
    );
    assert_eq!(
        format!("{:?}", Message::new(id(1), Arc::new(content))),
        "Message { id: NotificationId(00000000-0000-0000-0000-000000000001), .. }"
    );
    assert_eq!(key.expose(), &[7; 32]);
}

#[test]
fn p3_no_parser_repeats_what_it_refuses() {
    let text = "MARK\0!";
    let errors = [
        text.parse::<CallerKey>().unwrap_err(),
        text.parse::<DeliveryId>().unwrap_err(),
        text.parse::<Json>().unwrap_err(),
        text.parse::<Locale>().unwrap_err(),
        text.parse::<Provider>().unwrap_err(),
        text.parse::<Render>().unwrap_err(),
        text.parse::<TimeOfDay>().unwrap_err(),
        text.parse::<TimeZone>().unwrap_err(),
        text.parse::<Timestamp>().unwrap_err(),
        parse_duration(text).unwrap_err(),
    ];
    for message in errors.map(|error| error.at("field").to_string()) {
        assert!(message.starts_with("field must ") && !message.contains("MARK"), "{message}");
    }
}
