use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Remedy::{Reconnect, RenewAndResend, Resend};
use super::*;

const THROTTLED: Outcome = Retry(Fault::Throttled);
const UNAVAILABLE: Outcome = Retry(Fault::Unavailable);

fn report(status: u16, body: impl Into<Vec<u8>>) -> Report {
    classify(&Reply::new(status, body), Timestamp::from_millis(0))
}

#[test]
fn every_documented_reason() {
    let rows = [
        (400, "BadCollapseId", Failed(BadPayload), None),
        (400, "BadDeviceToken", Failed(BadToken), None),
        (400, "BadExpirationDate", Failed(BadPayload), None),
        (400, "BadMessageId", Failed(BadPayload), None),
        (400, "BadPriority", Failed(BadPayload), None),
        (400, "BadTopic", Failed(BadCredentials), None),
        (400, "DeviceTokenNotForTopic", Failed(SenderMismatch), None),
        (400, "DuplicateHeaders", Failed(BadPayload), None),
        (400, "IdleTimeout", Retry(Fault::Connection), Some(Resend)),
        (400, "InvalidPushType", Failed(BadPayload), None),
        (400, "MissingDeviceToken", Failed(BadToken), None),
        (400, "MissingTopic", Failed(BadCredentials), None),
        (400, "PayloadEmpty", Failed(BadPayload), None),
        (400, "TopicDisallowed", Failed(BadCredentials), None),
        (403, "BadCertificate", Failed(BadCredentials), None),
        (403, "BadCertificateEnvironment", Failed(BadCredentials), None),
        (403, "ExpiredProviderToken", Failed(BadCredentials), Some(RenewAndResend)),
        (403, "Forbidden", Failed(BadCredentials), None),
        (403, "InvalidProviderToken", Failed(BadCredentials), None),
        (403, "MissingProviderToken", Failed(BadCredentials), None),
        (403, "UnrelatedKeyIdInToken", Failed(BadCredentials), Some(Resend)),
        (403, "BadEnvironmentKeyIdInToken", Failed(BadCredentials), None),
        (403, "BadEnvironmentKeyInToken", Failed(BadCredentials), None),
        (404, "BadPath", Failed(Rejected), None),
        (405, "MethodNotAllowed", Failed(Rejected), None),
        (410, "ExpiredToken", Failed(Unregistered), None),
        (410, "Unregistered", Failed(Unregistered), None),
        (413, "PayloadTooLarge", Failed(BadPayload), None),
        (429, "TooManyProviderTokenUpdates", THROTTLED, Some(Resend)),
        (429, "TooManyRequests", THROTTLED, None),
        (500, "InternalServerError", UNAVAILABLE, None),
        (503, "ServiceUnavailable", UNAVAILABLE, None),
        (503, "Shutdown", UNAVAILABLE, Some(Reconnect)),
    ];
    assert_eq!(rows.len(), REASONS.len());
    for (status, reason, outcome, cure) in rows {
        let report = report(status, format!(r#"{{"reason":"{reason}"}}"#));
        assert_eq!((remedy(&report), report.isolated), (cure, reason == "TooManyRequests"));
        assert_eq!(
            (report.outcome, report.http_status, report.reason),
            (outcome, Some(status), Some(reason))
        );
    }
}

#[test]
fn replies_without_a_documented_reason() {
    for (status, body, outcome) in [
        (200, "", Accepted),
        (200, r#"{"reason":"SomethingNew"}"#, Failed(Rejected)),
        (302, "", Failed(Rejected)),
        (400, r#"{"reason":"SomethingNew"}"#, Failed(Rejected)),
        (403, "<html>", Failed(Rejected)),
        (410, "", Failed(Unregistered)),
        (413, "<html>", Failed(BadPayload)),
        (429, "", THROTTLED),
        (502, "<html>", UNAVAILABLE),
    ] {
        let report = report(status, body);
        assert_eq!((report.outcome, report.reason), (outcome, None), "{status} {body}");
    }
}

#[test]
fn a_dead_token_says_since_when() {
    let report = report(410, r#"{"reason":"Unregistered","timestamp":1700000000123}"#);
    assert_eq!(report.dead_since, Some(Timestamp::from_millis(1_700_000_000_123)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn only_a_410_revokes_and_a_5xx_always_retries(
        status in prop_oneof![Just(410), 100..600_u16],
        body in r#"\PC*|\{"reason":"(Unregistered|BadTopic|\w*)","timestamp":-?[0-9]{1,25}\}"#,
    ) {
        let outcome = report(status, body).outcome;
        prop_assert_eq!(outcome == Failed(Unregistered), status == 410);
        prop_assert_eq!(outcome == UNAVAILABLE, status >= 500);
    }
}
