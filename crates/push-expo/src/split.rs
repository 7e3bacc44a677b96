//! How a refused batch is divided, so that one message does not sink the rest.

use std::collections::{BTreeMap, HashMap};

use pushwell_domain::delivery::Report;
use serde_json::Value;

/// Divides the places of `tokens` into smaller groups, if `refusal` shows that Expo took none of
/// them for the sake of some. `error` is the first entry of the reply's `errors`.
///
/// A validation error names its message only in free text. With `trust_hint` that is tried, which
/// saves the dozen requests of halving when it is right and costs two when it is wrong.
pub(crate) fn split(
    refusal: &Report,
    error: &Value,
    tokens: &[&str],
    trust_hint: bool,
) -> Option<Vec<Vec<usize>>> {
    let count = tokens.len();
    let informed = match (refusal.http_status?, refusal.reason) {
        (408 | 429 | 500.., _) => return None,
        (_, Some("PUSH_TOO_MANY_EXPERIENCE_IDS")) => by_project(&error["details"], tokens),
        (_, Some("VALIDATION_ERROR")) => {
            let hint = blamed_place(error).filter(|_| trust_hint);
            group_by(count, |place| Some(place) == hint)
        }
        (_, Some("PUSH_TOO_MANY_NOTIFICATIONS")) | (413, _) => Vec::new(),
        _ => return None,
    };
    let halves = || group_by(count, |place| place >= count / 2);
    [informed, halves()].into_iter().find(|groups| groups.len() > 1)
}

/// `details` lists the tokens of each project. Any that it leaves out form a group too.
fn by_project(details: &Value, tokens: &[&str]) -> Vec<Vec<usize>> {
    let mut project_of = HashMap::new();
    for (project, listed) in details.as_object().into_iter().flatten() {
        let listed = listed.as_array().into_iter().flatten().filter_map(Value::as_str);
        project_of.extend(listed.map(|token| (token, project)));
    }
    group_by(tokens.len(), |place| project_of.get(tokens[place]))
}

/// The number in a text that starts like `"[3].badge" must be` or `"3.badge": Expected`.
fn blamed_place(error: &Value) -> Option<usize> {
    let text = error["message"].as_str()?.trim_start_matches(['"', '[']);
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

fn group_by<K: Ord>(count: usize, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for place in 0..count {
        groups.entry(key(place)).or_default().push(place);
    }
    groups.into_values().collect()
}

#[cfg(test)]
mod tests {
    use pushwell_domain::delivery::Failure;
    use serde_json::json;

    use super::*;

    fn groups(status: u16, code: &'static str, error: &Value, count: usize) -> Value {
        let refusal = Report::failed(Failure::Rejected).with_status(status).with_reason(code);
        json!(split(&refusal, error, &["a", "b", "c", "d"][..count], true))
    }

    #[test]
    fn every_split_makes_progress() {
        let (projects, invalid) = ("PUSH_TOO_MANY_EXPERIENCE_IDS", "VALIDATION_ERROR");
        let halves = json!([[0, 1], [2, 3]]);
        for (code, error, expected) in [
            (
                projects,
                json!({"details": {"p": ["a", "c"], "q": ["b"]}}),
                json!([[3], [0, 2], [1]]),
            ),
            (projects, json!({"details": {"p": ["a", "b", "c", "d"]}}), halves.clone()),
            (projects, json!({"details": 7}), halves.clone()),
            (invalid, json!({"message": "\"[2].badge\" must be"}), json!([[0, 1, 3], [2]])),
            (invalid, json!({"message": "\"[9].badge\" must be"}), halves.clone()),
            (invalid, json!({"message": "no"}), halves.clone()),
            ("PUSH_TOO_MANY_NOTIFICATIONS", json!({}), halves.clone()),
        ] {
            assert_eq!(groups(400, code, &error, 4), expected, "{error}");
            assert_eq!(groups(400, code, &error, 1), Value::Null, "{error}");
        }
    }

    #[test]
    fn what_may_have_gone_out_or_concerns_all_is_not_split() {
        assert_eq!(groups(504, "VALIDATION_ERROR", &json!({}), 4), Value::Null);
        assert_eq!(groups(403, "UNAUTHORIZED", &json!({}), 4), Value::Null);
    }
}
