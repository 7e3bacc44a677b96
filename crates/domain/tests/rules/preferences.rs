//! Changing preferences, and what their switches mean.

use pushwell_domain::rules::preferences::patch;
use pushwell_domain::*;

use crate::support::*;

fn patched(current: &str, change: &str) -> Result<Preferences, Invalid> {
    patch(&preferences(current), &parse(change), &AppPolicy::default())
}

#[test]
fn s6_any_switch_that_is_off_wins() {
    for (json, history, push) in [
        ("{}", true, true),
        (r#"{"push":false,"categories":{"orders":{"push":true}}}"#, true, false),
        (r#"{"history":false,"categories":{"orders":{"history":true}}}"#, false, true),
        (r#"{"categories":{"orders":{"push":false}}}"#, true, false),
        (r#"{"categories":{"orders":{"history":false},"news":{"push":false}}}"#, false, true),
    ] {
        let (got, orders) = (preferences(json), parse("orders"));
        assert_eq!((got.keeps_history(&orders), got.pushes(&orders)), (history, push), "{json}");
    }
}

#[test]
fn a_patch_sets_keeps_and_resets() {
    let current = r#"{"push":false,"locale":"de","timezone":"UTC","categories":{"a":{"push":false}},
        "quiet_hours":{"start":"22:00","end":"07:00"}}"#;
    let change = r#"{"push":null,"categories":{"a":{"push":null},"b":{"history":false}},
        "quiet_hours":{"end":"8:00"}}"#;
    let expected = r#"{"locale":"de","timezone":"UTC","categories":{"b":{"history":false}},
        "quiet_hours":{"start":"22:00","end":"08:00"}}"#;
    assert_eq!(patched(current, change), Ok(preferences(expected)));
}

#[test]
fn a_bad_patch_is_refused_with_its_field() {
    for (change, message) in [
        ("[]", "preferences must be an object"),
        (r#"{"psuh":null}"#, "psuh is not a preference"),
        (r#"{"push":1}"#, "push must be true or false"),
        (r#"{"locale":7}"#, "locale must be a string"),
        (r#"{"categories":"secret"}"#, "categories must be an object"),
        (r#"{"categories":{"a":{"psuh":true}}}"#, "categories.a.psuh is not a preference"),
        (r#"{"quiet_hours":{"from":"22:00"}}"#, "quiet_hours.from is not a preference"),
        (r#"{"categories":{"a":{"psuh":null}}}"#, "categories.a.psuh is not a preference"),
        (r#"{"quiet_hours":{"strat":null}}"#, "quiet_hours.strat is not a preference"),
        (r#"{"categories":{"a":[false,true]}}"#, "categories.a must be an object"),
        (r#"{"quiet_hours":["22:00","07:00"]}"#, "quiet_hours must be an object"),
        (r#"{"locale":"german!"}"#, "locale must be a language tag, such as de or pt-BR"),
        (r#"{"timezone":"Mars"}"#, "timezone must be an IANA time zone, such as Europe/Lisbon"),
        (r#"{"quiet_hours":{"start":"22:00"}}"#, "quiet_hours is wrong: missing field `end`"),
        (
            r#"{"quiet_hours":{"start":"22:00","end":"07:00"}}"#,
            "timezone is needed for quiet_hours",
        ),
        (
            r#"{"timezone":"UTC","quiet_hours":{"start":"00:00","end":"24:00"}}"#,
            "quiet_hours.end must differ from the start",
        ),
    ] {
        assert_eq!(patched("{}", change).unwrap_err().to_string(), message);
    }
}

#[test]
fn what_a_later_version_stored_mutes_nobody() {
    let later = r#"{"email":false,"categories":{"news":{"history":false,"email":true}},
        "timezone":"UTC","quiet_hours":{"start":"22:00","end":"07:00","days":[1]}}"#;
    let known = r#"{"categories":{"news":{"history":false}},
        "timezone":"UTC","quiet_hours":{"start":"22:00","end":"07:00"}}"#;
    let read = pushwell_domain::rules::preferences::decode(later);
    assert!(read.push);
    assert_eq!(read, preferences(known));
}

#[test]
fn a_recipient_has_at_most_200_categories() {
    for (count, field) in [(200, None), (201, Some("categories"))] {
        let categories = Vec::from_iter((0..count).map(|n| format!(r#""{n}":{{"push":false}}"#)));
        let change = format!(r#"{{"categories":{{{}}}}}"#, categories.join(","));
        assert_eq!(refused(patched("{}", &change)).as_deref(), field);
    }
}

#[test]
fn a_strict_app_refuses_only_new_unlisted_categories() {
    let app = with(|app: &mut AppPolicy| app.strict_categories = true);
    let (old, change) =
        (r#"{"categories":{"old":{"push":false}}}"#, r#"{"categories":{"old":{"push":true}}}"#);
    assert_eq!(patch(&preferences(old), &parse(change), &app), Ok(preferences(change)));
    assert_eq!(
        refused(patch(&Preferences::DEFAULT, &parse(change), &app)).unwrap(),
        "categories.old"
    );
}
