use pushwell_checker::*;

use crate::sample::*;

#[test]
fn what_was_acknowledged_must_be_there_unless_it_was_erased() {
    let mut sample = Sample::new();
    sample.saw(200, State::Pending, None);
    sample.0.pushes.clear();
    while !sample.0.notifications.is_empty() {
        sample.0.notifications.remove(0);
        assert!(sample.trips(Rule::Lost).lost > 0);
    }
    sample.call(300, Request::Erase("ann".into()), Outcome::Unknown);
    sample.passes();
}

#[test]
fn each_device_that_was_surely_eligible_has_a_delivery() {
    let with_tablet = |at, outcome| {
        let mut sample = Sample::new();
        sample.call(at, register("ann", "tablet", "second token"), outcome);
        sample
    };
    assert_eq!(with_tablet(50, Outcome::Done).trips(Rule::Lost).lost, 1);
    with_tablet(50, Outcome::Unknown).passes();
    with_tablet(98, Outcome::Done).passes();
}

#[test]
fn a_release_must_show() {
    let mut sample = Sample::new();
    sample.0.pushes.clear();
    sample.shown().deliveries = [].into();
    sample.trips(Rule::Lost);
}

#[test]
fn everything_ends() {
    let mut sample = Sample::new();
    sample.untried(State::Pending, None);
    assert_eq!(sample.trips(Rule::NeverEnded).lost, 1);
}

#[test]
fn an_ending_needs_its_reason() {
    for (state, code) in [
        (State::Accepted, None),
        (State::Failed, Some(Code::Unregistered)),
        (State::Failed, Some(Code::AttemptsExhausted)),
        (State::Failed, Some(Code::ReceiptMissing)),
        (State::Failed, Some(Code::Unreadable)),
        (State::Expired, Some(Code::QuietHours)),
    ] {
        let mut sample = Sample::new();
        sample.untried(state, code);
        sample.trips(Rule::UnjustifiedEnding);
    }
}

#[test]
fn expiry_is_no_excuse_for_ending_early_or_never_trying() {
    let mut sample = Sample::new();
    sample.untried(State::Expired, Some(Code::Expired));
    sample.passes();

    let mut early = sample.clone();
    early.saw(EXPIRES_AT - 1, State::Expired, Some(Code::Expired));
    early.trips(Rule::UnjustifiedEnding);

    sample.0.settings.patience = 5000;
    sample.trips(Rule::UnjustifiedEnding);
    sample.0.faults.push(Fault { span: Span::new(0, 46_000), kind: FaultKind::Provider });
    sample.passes();
}

#[test]
fn a_final_state_and_a_deadline_never_change() {
    let mut sample = Sample::new();
    sample.untried(State::Expired, Some(Code::Expired));
    sample.call(200, Request::MarkRead(NOTIFICATION), Outcome::Unknown);
    sample.saw(300, State::Cancelled, Some(Code::Read));
    sample.trips(Rule::Changed);

    let mut sample = Sample::new();
    sample.saw(300, State::Pending, None);
    sample.shown().expires_at += 1;
    sample.trips(Rule::Changed);
}

#[test]
fn a_notification_comes_from_a_call_whose_answer_may_have_been_lost() {
    let mut sample = Sample::new();
    sample.0.calls[0].outcome = Outcome::Unknown;
    assert_eq!(sample.passes().acknowledged, 0);
    sample.0.calls[0].outcome = Outcome::Refused;
    sample.trips(Rule::Invented);
}

#[test]
fn a_device_gets_one_delivery() {
    let mut sample = Sample::new();
    let first = sample.delivery().clone();
    sample.shown().deliveries = [first.clone(), Delivery { id: OTHER, ..first }].into();
    sample.0.pushes.push(Push::accepted(1001, NOTIFICATION, OTHER, "token".into()));
    sample.trips(Rule::Invented);
}

#[test]
fn one_key_makes_one_notification_even_if_an_answer_was_lost() {
    let mut sample = Sample::new();
    sample.submit(500, OTHER, Uuid::max(), 1000);
    sample.ask(|asked| asked.key = Some("order".into()));
    sample.trips(Rule::KeyBroken);
    sample.0.calls[0].outcome = Outcome::Unknown;
    sample.trips(Rule::KeyBroken);
}

#[test]
fn a_key_is_free_once_it_has_lapsed() {
    let mut sample = Sample::new();
    sample.0.settings.keep_keys = 300;
    sample.shown().deduplicate_until = 400;
    sample.ask(|asked| asked.key = Some("order".into()));
    let repeat = sample.0.calls[0].request.clone();
    sample.call(399, repeat.clone(), Outcome::Duplicate(NOTIFICATION));
    sample.passes();
    sample.call(400, repeat, Outcome::Duplicate(NOTIFICATION));
    sample.trips(Rule::KeyBroken);
}
