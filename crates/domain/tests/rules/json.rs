//! A caller's JSON, and merge patches.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use pushwell_domain::Json;
use serde_json::{Value, json};

use crate::support::*;

pub(crate) fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        vec(any::<char>(), 0..3).prop_map(|text| String::from_iter(text).into()),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let name = proptest::sample::select(&["a", "b", "\"é"]);
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => btree_map(name, inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn merged(target: &Value, patch: &Value) -> Value {
    let Value::Object(changes) = patch else { return patch.clone() };
    let mut members = target.as_object().cloned().unwrap_or_default();
    for (name, change) in changes {
        match change {
            Value::Null => members.remove(name),
            _ => members.insert(name.clone(), merged(&target[name], change)),
        };
    }
    members.into()
}

#[test]
fn numbers_keep_their_digits_and_all_else_is_made_uniform() {
    let typed =
        r#" { "b" : [ 1.50, 1e400, 123456789012345678901234567890 ], "\u0061": "\u00e9\/\n" } "#;
    let uniform = r#"{"a":"é/\n","b":[1.50,1e400,123456789012345678901234567890]}"#;
    assert_eq!(parse::<Json>(typed).text(), uniform);
    assert_eq!(parse::<Json>(typed), parse(uniform));
    assert_ne!(parse::<Json>("1.0"), parse("1"));
}

#[test]
fn what_is_not_json_is_refused() {
    for text in ["", "{", "[1,]", "1 2", r#""\ud800""#, "NaN"] {
        let error = text.parse::<Json>().unwrap_err();
        assert_eq!(error.to_string(), "must be valid JSON, nested at most 32 deep");
    }
}

#[test]
fn nesting_stops_at_32_even_if_the_innermost_is_empty() {
    for (open, inner, close) in [("[", "[]", "]"), ("[", "[1]", "]"), (r#"{"a":"#, "{}", "}")] {
        let nested = |depth: usize| [open.repeat(depth - 1), close.repeat(depth - 1)].join(inner);
        assert_eq!(
            [32, 33, 1000].map(|depth| nested(depth).parse::<Json>().is_ok()),
            [true, false, false]
        );
    }
}

#[test]
fn a_merge_patch_joins_objects_and_replaces_all_else() {
    for (target, patch, expected) in [
        (r#"{"x":1.10,"y":2}"#, r#"{"y":null,"z":3}"#, r#"{"x":1.10,"z":3}"#),
        (r#"{"x":{"p":1,"q":2}}"#, r#"{"x":{"q":[null]}}"#, r#"{"x":{"p":1,"q":[null]}}"#),
        ("[1]", r#"{"x":{"gone":null}}"#, r#"{"x":{}}"#),
        (r#"{"x":1}"#, "null", "null"),
    ] {
        assert_eq!(parse::<Json>(target).patched(&parse(patch)).text(), expected);
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_value_survives_a_round_trip_however_it_is_spaced(value in values()) {
        let json: Json = parse(&format!("{value:#}"));
        prop_assert_eq!(&json!(json), &value);
        prop_assert_eq!(&json, &Json::of(&value).unwrap());
        prop_assert_eq!(json.is_null(), value.is_null());
        prop_assert_eq!(json.as_string(), value.as_str().map(str::to_owned));
        prop_assert_eq!(json.as_object().is_some(), value.is_object());
    }

    #[test]
    fn a_patch_does_what_it_would_do_to_a_tree_and_twice_is_once(target in values(), patch in values()) {
        let json_patch = Json::of(&patch).unwrap();
        let once = Json::of(&target).unwrap().patched(&json_patch);
        prop_assert_eq!(&once, &Json::of(&merged(&target, &patch)).unwrap());
        prop_assert_eq!(once.patched(&json_patch), once);
    }
}
