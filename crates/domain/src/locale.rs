//! Language tags, and choosing among translations.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::InvalidValue;
use crate::named::serde_as_text;

/// A language tag in its usual spelling. `pt_br`, `PT-br` and `pt_BR.UTF-8` all read as `pt-BR`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Locale(String);

impl Locale {
    /// The tag.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The closest of `choices`: `zh-Hant-TW`, else `zh-Hant`, else `zh` (the lookup of RFC 4647).
    pub fn choose<'a, T>(&self, choices: &'a BTreeMap<Self, T>) -> Option<&'a T> {
        std::iter::successors(Some(self.as_str()), |tag| Some(tag.rsplit_once('-')?.0))
            .find_map(|tag| choices.get(tag))
    }
}

impl std::borrow::Borrow<str> for Locale {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl FromStr for Locale {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // POSIX and Apple add an encoding or keywords, which say nothing of the language.
        let tag = text.trim().split(['.', '@']).next().unwrap_or_default();
        let subtags: Option<Vec<String>> = tag.split(['-', '_']).enumerate().map(spell).collect();
        match subtags {
            Some(subtags) if tag.len() <= 64 => Ok(Self(subtags.join("-"))),
            _ => Err(InvalidValue::new("must be a language tag, such as de or pt-BR")),
        }
    }
}

fn spell((position, subtag): (usize, &str)) -> Option<String> {
    let letters = subtag.bytes().all(|byte| byte.is_ascii_alphabetic());
    let alphanumeric = subtag.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let lower = subtag.to_ascii_lowercase();
    match (position, subtag.len()) {
        (0, 2..=3) if letters => Some(lower),
        (0, _) => None,
        (_, 2) if letters => Some(subtag.to_ascii_uppercase()),
        (_, 4) if letters => Some(subtag[..1].to_ascii_uppercase() + &lower[1..]),
        (_, 1..=8) if alphanumeric => Some(lower),
        _ => None,
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

serde_as_text!(Locale);
