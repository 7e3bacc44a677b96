//! Quiet hours, across midnight and when the clocks change.

use proptest::prelude::*;
use proptest::sample::select;
use pushwell_domain::{QuietHours, Timestamp};

use crate::support::*;

/// A zone, an instant, and its offsets in minutes before and from then on.
const CHANGES: &[(&str, &str, i64, i64)] = &[
    ("Europe/Berlin", "2024-03-31T01:00:00Z", 60, 120),
    ("Europe/Berlin", "2024-10-27T01:00:00Z", 120, 60),
    ("America/New_York", "2024-03-10T07:00:00Z", -300, -240),
    ("America/New_York", "2024-11-03T06:00:00Z", -240, -300),
    ("America/Santiago", "2024-04-07T03:00:00Z", -180, -240),
    ("America/Santiago", "2024-09-08T04:00:00Z", -240, -180),
    ("Australia/Lord_Howe", "2024-04-06T15:00:00Z", 660, 630),
    ("Asia/Kathmandu", "2024-06-01T18:00:00Z", 345, 345),
];

fn hours(start: &str, end: &str) -> QuietHours {
    QuietHours::new(parse(start), parse(end))
}

#[test]
fn quiet_lasts_from_the_start_until_the_wall_clock_leaves_it() {
    for (start, end, now, until) in [
        ("22:00", "07:00", "2024-01-01T21:59:59.999+01:00", None),
        ("22:00", "07:00", "2024-01-01T22:00:00+01:00", Some("2024-01-02T07:00:00+01:00")),
        ("22:00", "07:00", "2024-01-02T06:59:59.999+01:00", Some("2024-01-02T07:00:00+01:00")),
        ("22:00", "07:00", "2024-01-02T07:00:00+01:00", None),
        ("22:00", "07:00", "2024-03-30T23:00:00+01:00", Some("2024-03-31T07:00:00+02:00")),
        ("22:00", "07:00", "2024-10-26T23:00:00+02:00", Some("2024-10-27T07:00:00+01:00")),
        ("22:00", "02:30", "2024-03-30T23:00:00+01:00", Some("2024-03-31T03:00:00+02:00")),
        ("22:00", "02:30", "2024-10-26T23:00:00+02:00", Some("2024-10-27T02:30:00+02:00")),
        ("22:00", "02:30", "2024-10-27T02:10:00+01:00", Some("2024-10-27T02:30:00+01:00")),
        ("09:00", "09:00", "2024-01-01T09:00:00+01:00", None),
    ] {
        let got = hours(start, end).until(&parse("Europe/Berlin"), parse(now));
        assert_eq!(got, until.map(parse), "{start} to {end} at {now}");
    }
}

#[test]
fn quiet_hours_end_at_both_ends_of_time() {
    let until = |now| hours("22:00", "07:00").until(&parse("UTC"), now);
    assert_eq!(until(Timestamp::MIN), Some(Timestamp::MIN + span(7 * HOUR)));
    assert_eq!(until(Timestamp::MAX - span(HOUR)), Some(Timestamp::MAX));
    assert_eq!(until(Timestamp::MAX), None);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_end_is_the_first_minute_that_a_wall_clock_shows_as_not_quiet(
        (zone, change, before, after) in select(CHANGES),
        (start, end) in (-16..16_i64, -16..32_i64),
        from_change in -5 * HOUR..2 * HOUR,
    ) {
        // Quarters of an hour around midnight, which is when clocks change.
        let [start, end] = [start, end].map(|quarter| (quarter * 15).rem_euclid(1440));
        let change = parse::<Timestamp>(change).millis();
        let is_quiet = |minute: &i64| {
            let wall = (minute + if minute * MINUTE < change { before } else { after }) % 1440;
            if start <= end { start <= wall && wall < end } else { start <= wall || wall < end }
        };
        let now = change + from_change;
        let first_free = (now / MINUTE..).find(|minute| !is_quiet(minute)).unwrap() * MINUTE;

        let [start, end] = [start, end].map(|minute| format!("{}:{:02}", minute / 60, minute % 60));
        let until = hours(&start, &end).until(&parse(zone), Timestamp::from_millis(now));
        prop_assert_eq!(until.map(Timestamp::millis), (first_free > now).then_some(first_free));
    }
}
