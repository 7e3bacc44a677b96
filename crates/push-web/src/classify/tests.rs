use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pushwell_domain::delivery::Outcome;

use super::*;

const THROTTLED: Outcome = Retry(Fault::Throttled);
const UNAVAILABLE: Outcome = Retry(Fault::Unavailable);

fn report(status: u16, body: impl Into<Vec<u8>>) -> Report {
    classify(&Reply::new(status, body), Timestamp::from_millis(0))
}

/// Mozilla adds an `errno`, Google plain text and Microsoft nothing, and none changes the outcome.
#[test]
fn every_status_with_every_services_body() {
    for (status, errnos, outcome) in [
        (200, &[][..], Accepted),
        (201, &[], Accepted),
        (202, &[], Accepted),
        (307, &[], Failed(Rejected)),
        (400, &[101, 108, 110, 111, 112, 113], Failed(BadPayload)),
        (401, &[109], Failed(BadCredentials)),
        (403, &[], Failed(BadCredentials)),
        (404, &[102], Failed(Unregistered)),
        (406, &[], THROTTLED),
        (410, &[103, 105, 106], Failed(Unregistered)),
        (413, &[104], Failed(BadPayload)),
        (429, &[201], THROTTLED),
        (500, &[999], UNAVAILABLE),
        (502, &[900, 901, 902, 903], UNAVAILABLE),
        (503, &[201, 202], UNAVAILABLE),
    ] {
        let mozilla = errnos.iter().map(|errno| format!(r#"{{"code":{status},"errno":{errno}}}"#));
        for body in mozilla.chain(["", "plain text", r#"{"errno":null}"#].map(String::from)) {
            let report = report(status, body);
            assert_eq!((&report.outcome, report.reason), (&outcome, None), "{status}");
        }
    }
}

#[test]
fn every_reason_of_apples() {
    let rows = [
        (400, "BadTtl", Failed(BadPayload)),
        (400, "BadUrgency", Failed(BadPayload)),
        (400, "BadWebPushRequest", Failed(BadPayload)),
        (400, "BadWebPushTopic", Failed(BadPayload)),
        (400, "IdleTimeout", Retry(Fault::Connection)),
        (400, "VapidPkHashMismatch", Failed(SenderMismatch)),
        (403, "BadJwtToken", Failed(BadCredentials)),
        (403, "BadAuthorizationHeader", Failed(BadCredentials)),
        (403, "BadVapidPublicKey", Failed(BadCredentials)),
        (404, "BadPath", Failed(Unregistered)),
        (405, "MethodNotAllowed", Failed(Rejected)),
        (413, "PayloadTooLarge", Failed(BadPayload)),
        (429, "TooManyRequests", THROTTLED),
        (500, "InternalServerError", UNAVAILABLE),
        (503, "ServiceUnavailable", UNAVAILABLE),
        (503, "Shutdown", UNAVAILABLE),
    ];
    assert_eq!(rows.len(), APPLE_REASONS.len());
    for (status, reason, outcome) in rows {
        let report = report(status, format!(r#"{{"reason":"{reason}"}}"#));
        assert_eq!((report.outcome, report.reason), (outcome, Some(reason)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn only_a_404_or_410_revokes(status in prop_oneof![400..415_u16, 100..600_u16], body: Vec<u8>) {
        let revokes = report(status, body).outcome == Failed(Unregistered);
        prop_assert_eq!(revokes, status == 404 || status == 410);
    }
}
