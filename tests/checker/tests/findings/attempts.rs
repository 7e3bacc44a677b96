use pushwell_checker::*;

use crate::sample::*;

fn retried(code: Code, finished_at: Millis, again_at: Millis) -> Sample {
    let mut sample = Sample::new();
    sample.retried(code, finished_at, again_at);
    sample
}

#[test]
fn the_instant_of_expiry_is_too_late_to_claim_and_to_send() {
    for expires_at in [1000, 1001] {
        let mut sample = Sample::new();
        sample.shown().expires_at = expires_at;
        sample.trips(Rule::AfterExpiry);
    }
}

#[test]
fn a_retry_waits_for_the_backoff_and_for_retry_after() {
    retried(Code::Throttled, 1010, 1509).trips(Rule::TooEarly);
    let mut sample = retried(Code::Throttled, 1010, 1510);
    sample.passes();
    sample.0.pushes[0].wait = 501;
    sample.trips(Rule::TooEarly);
}

#[test]
fn a_retry_waits_for_the_time_that_was_shown() {
    let mut sample = retried(Code::Throttled, 1010, 1510);
    sample.saw(1100, State::Retrying, Some(Code::Throttled));
    let waiting = &mut sample.0.notifications[1].shown.deliveries[0];
    (waiting.attempts, waiting.next_attempt_at) = (1, Some(1550));
    waiting.log = [attempt(1, 1000, 1010, Code::Throttled)].into();
    sample.trips(Rule::TooEarly);
}

#[test]
fn nothing_goes_before_send_at() {
    let mut sample = Sample::new();
    sample.ask(|asked| asked.send_at = Some(1001));
    sample.shown().send_at = Some(1001);
    sample.shown().deduplicate_until += 901;
    sample.trips(Rule::TooEarly);
}

#[test]
fn quiet_hours_go_by_the_zone_of_the_device_and_spare_what_is_urgent() {
    let mut sample = Sample::new();
    sample
        .done(20, prefer(Preference::Quiet(Some(QuietHours { start: 1320, end: 420, zone: 60 }))));
    sample.trips(Rule::TooEarly);

    let mut abroad = sample.clone();
    let settings = DeviceSettings { zone: Some(Some(540)), ..DeviceSettings::default() };
    let (recipient, device) = ("ann".into(), "phone".into());
    abroad.done(30, Request::ChangeDevice { recipient, device, settings });
    abroad.passes();

    sample.ask(|asked| asked.urgent = true);
    sample.passes();
}

#[test]
fn attempts_are_bounded() {
    let mut sample = retried(Code::Throttled, 1010, 1510);
    sample.0.settings.max_attempts = 1;
    sample.trips(Rule::TooManyAttempts);
}

#[test]
fn a_refusal_is_not_retried() {
    let mut sample = retried(Code::BadPayload, 1010, 1510);
    (sample.0.pushes[0].taken, sample.0.pushes[0].answer) = (false, Some(Code::BadPayload));
    sample.trips(Rule::TooManyAttempts);
}

#[test]
fn a_push_needs_a_lease() {
    for at in [999, 1201] {
        let mut sample = retried(Code::Timeout, 1300, 2000);
        (sample.0.pushes[0].at, sample.0.pushes[0].taken) = (at, false);
        sample.trips(Rule::LeaseBroken);
    }
}

#[test]
fn an_attempt_must_not_take_the_result_of_an_older_one() {
    let mut sample = retried(Code::LeaseLost, 1300, 1300);
    (sample.0.pushes[0].taken, sample.0.pushes[0].answer) = (false, Some(Code::BadToken));
    sample.passes();
    let delivery = sample.delivery();
    (delivery.state, delivery.code) = (State::Failed, Some(Code::BadToken));
    delivery.log[1].code = Some(Code::BadToken);
    sample.trips(Rule::LeaseBroken);
}

#[test]
fn only_a_submission_in_doubt_gives_up_its_lease_early_and_only_unsent() {
    let mut sample = retried(Code::LeaseLost, 120, 1000);
    sample.delivery().log[0].started_at = 100;
    let mut sent = sample.0.pushes.remove(0);
    sample.trips(Rule::LeaseBroken);
    sample.0.calls[0].outcome = Outcome::Unknown;
    sample.passes();
    (sent.at, sent.taken, sent.answer) = (101, false, Some(Code::Throttled));
    sample.0.pushes.insert(0, sent);
    sample.trips(Rule::LeaseBroken);
}

#[test]
fn a_repeat_needs_an_unknown_outcome() {
    assert_eq!(retried(Code::Timeout, 1100, 1600).passes().repeated, 1);

    let mut sample = retried(Code::LeaseLost, 1300, 1300);
    sample.0.faults.push(Fault { span: Span::new(1005, 1005), kind: FaultKind::Queue });
    sample.0.faults.push(Fault { span: Span::new(500, 999), kind: FaultKind::Crash });
    sample.trips(Rule::UnexplainedRepeat);
    sample.0.faults.push(Fault { span: Span::new(1005, 1005), kind: FaultKind::Crash });
    assert_eq!(sample.passes().repeated, 1);
}
