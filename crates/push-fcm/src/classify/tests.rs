use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pushwell_domain::delivery::Outcome;
use serde_json::json;

use super::*;

const THROTTLED: Outcome = Retry(Fault::Throttled);
const UNAVAILABLE: Outcome = Retry(Fault::Unavailable);

fn report(status: u16, body: impl Into<Vec<u8>>) -> Report {
    classify(&Reply::new(status, body), Timestamp::from_millis(0))
}

fn refusal(http: u16, status: &str, details: &[Value]) -> Report {
    let error = json!({"code": http, "status": status, "message": "text", "details": details});
    report(http, json!({"error": error}).to_string())
}

fn detail(kind: &str, mut fields: Value) -> Value {
    fields["@type"] = format!("type.googleapis.com/google.{kind}").into();
    fields
}

fn code(code: &str) -> Value {
    detail("firebase.fcm.v1.FcmError", json!({"errorCode": code}))
}

#[test]
fn every_error_code() {
    for (http, status, error_code, outcome, isolated) in [
        (400, "INVALID_ARGUMENT", "INVALID_ARGUMENT", Failed(BadPayload), false),
        (401, "UNAUTHENTICATED", "THIRD_PARTY_AUTH_ERROR", Failed(BadCredentials), true),
        (401, "UNAUTHENTICATED", "APNS_AUTH_ERROR", Failed(BadCredentials), true),
        (403, "PERMISSION_DENIED", "SENDER_ID_MISMATCH", Failed(SenderMismatch), false),
        (404, "NOT_FOUND", "UNREGISTERED", Failed(Unregistered), false),
        (429, "RESOURCE_EXHAUSTED", "QUOTA_EXCEEDED", THROTTLED, false),
        (500, "INTERNAL", "INTERNAL", UNAVAILABLE, false),
        (503, "UNAVAILABLE", "UNAVAILABLE", UNAVAILABLE, false),
        (400, "", "UNSPECIFIED_ERROR", Failed(BadPayload), false),
        (409, "", "UNSPECIFIED_ERROR", Failed(Rejected), false),
        (500, "", "UNSPECIFIED_ERROR", UNAVAILABLE, false),
        (200, "NOT_FOUND", "UNREGISTERED", Failed(Unregistered), false),
    ] {
        // The entry is found by its type, not its place.
        let report = refusal(http, status, &[detail("rpc.Help", json!({})), code(error_code)]);
        assert!(!wants_new_access_token(&report), "{error_code}");
        assert_eq!(
            (report.outcome, report.reason, report.isolated),
            (outcome, Some(error_code), isolated)
        );
    }
}

#[test]
fn every_error_without_a_code() {
    for (http, status, info, outcome) in [
        (400, "INVALID_ARGUMENT", None, Failed(BadPayload)),
        (401, "UNAUTHENTICATED", None, Failed(BadCredentials)),
        (401, "UNAUTHENTICATED", Some("ACCESS_TOKEN_EXPIRED"), Failed(BadCredentials)),
        (403, "PERMISSION_DENIED", None, Failed(BadCredentials)),
        (403, "PERMISSION_DENIED", Some("SERVICE_DISABLED"), Failed(BadCredentials)),
        (404, "NOT_FOUND", None, Failed(Rejected)),
        (429, "RESOURCE_EXHAUSTED", Some("RATE_LIMIT_EXCEEDED"), THROTTLED),
    ] {
        let details = info.map(|reason| detail("rpc.ErrorInfo", json!({"reason": reason})));
        let report = refusal(http, status, details.as_slice());
        assert_eq!(wants_new_access_token(&report), http == 401);
        assert_eq!((report.outcome, report.reason), (outcome, info.or(Some(status))));
    }
}

#[test]
fn a_token_is_blamed_only_on_evidence() {
    let field = |name| detail("rpc.BadRequest", json!({"fieldViolations": [{"field": name}]}));
    let apns = |reason| detail("firebase.fcm.v1.ApnsError", json!({"reason": reason}));
    for (evidence, failure) in [
        (field("message.token"), BadToken),
        (apns("BadDeviceToken"), BadToken),
        (field("message.data[0].value"), BadPayload),
        (apns("PayloadTooLarge"), BadPayload),
    ] {
        let report = refusal(400, "INVALID_ARGUMENT", &[code("INVALID_ARGUMENT"), evidence]);
        assert_eq!(report.outcome, Failed(failure));
    }
    let text = "The registration token is not a valid FCM registration token";
    let body = json!({"error": {"status": "INVALID_ARGUMENT", "message": text}});
    assert_eq!(report(400, body.to_string()).outcome, Failed(BadToken));
}

#[test]
fn replies_without_an_error_document() {
    for (status, body, outcome) in [
        (200, r#"{"name":"projects/p/messages/1"}"#, Accepted),
        (200, "<html>", Failed(Rejected)),
        (302, "", Failed(Rejected)),
        (400, "<html>", Failed(Rejected)),
        (404, "<html>", Failed(Rejected)),
        (429, "", THROTTLED),
        (502, "<html>", UNAVAILABLE),
    ] {
        let report = report(status, body);
        assert_eq!((report.outcome, report.reason), (outcome, None), "{status} {body}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_odd_reply_revokes_and_a_5xx_always_retries(
        status in 100..600_u16,
        body in r#"\PC*|\{"error":(null|7|"x"|\[\]|\{"details":(7|\[(7|null|\{"@type":7\})\])\})\}"#,
    ) {
        let outcome = report(status, body).outcome;
        prop_assert_ne!(&outcome, &Failed(Unregistered));
        prop_assert_eq!(outcome == UNAVAILABLE, status >= 500);
    }
}
