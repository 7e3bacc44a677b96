//! From the bytes of a body or a query to a request.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde_json::value::{RawValue, to_raw_value};

use super::{Fields, Members, Read, Refusal};
use crate::problem::{Answer, Problem, ProblemCode};

const MAX_DEPTH: usize = 32;

/// Reads a JSON body. One that is empty or `null` is an object with no members.
pub(crate) fn read_body<T: Read>(bytes: &[u8]) -> Answer<T> {
    let text = str::from_utf8(bytes).map_err(|_| malformed("is not UTF-8"))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let text = if matches!(text.trim_ascii(), "" | "null") { "{}" } else { text };
    if nests_too_deeply(text) {
        return Err(malformed(&format!("is nested more than {MAX_DEPTH} deep")));
    }
    // Taking a value raw fails only on syntax, and those messages hold nothing of the input.
    let raw: &RawValue =
        serde_json::from_str(text).map_err(|error| malformed(&format!("is not JSON: {error}")))?;
    Ok(T::read(raw)?)
}

fn malformed(complaint: &str) -> Problem {
    ProblemCode::MalformedJson.because(format!("the body {complaint}"))
}

fn nests_too_deeply(text: &str) -> bool {
    let (mut bytes, mut depth, mut in_string) = (text.bytes(), 0_usize, false);
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{' | b'[', false) if depth == MAX_DEPTH => return true,
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Reads a query as an object of strings. `name=`, which a blank form field sends, is absent.
pub(crate) fn read_query<T: Fields>(query: &str) -> Answer<T> {
    let mut parameters = Vec::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = match parameter.split_once('=') {
            Some((name, value)) => (name, Some(value).filter(|value| !value.is_empty())),
            None => (parameter, Some("")),
        };
        let name = decode(name)?;
        let value = value.map(decode).transpose().map_err(|refusal| refusal.in_member(&name))?;
        parameters.push((name, to_raw_value(&value).map_err(|_| not_text())?));
    }
    let members = parameters.iter().map(|(name, value)| (Cow::from(name), &**value));
    Ok(members.collect::<Members<'_>>().into_request()?)
}

fn decode(encoded: &str) -> Result<String, Refusal> {
    let spaced = encoded.replace('+', " ");
    percent_decode_str(&spaced).decode_utf8().map(Cow::into_owned).map_err(|_| not_text())
}

fn not_text() -> Refusal {
    Refusal::new("must be percent-encoded UTF-8")
}
