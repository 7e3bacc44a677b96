//! Holds a caller's `overrides` to the form of a provider's message.

use pushwell_domain::{Invalid, InvalidValue, Json, JsonObject, Message, Provider};

/// What a place in a provider's message may hold.
#[derive(Debug, Clone, Copy)]
pub enum Shape {
    /// It decides the target, the credentials or the deadline, so no patch may touch it.
    Guarded,
    /// Any value.
    Any,
    /// A string.
    Text,
    /// A list of strings.
    Texts,
    /// `true` or `false`.
    Flag,
    /// A whole number that is not negative.
    Count,
    /// One of these strings, in any letter case. A number is taken as its digits.
    OneOf(&'static [&'static str]),
    /// What this function takes.
    Checked(fn(&Json) -> Result<(), InvalidValue>),
    /// An object with none but these members.
    Closed(&'static [(&'static str, Shape)]),
    /// An object with these members, and any others.
    Open(&'static [(&'static str, Shape)]),
    /// An object whose values are strings, and whose keys this function takes.
    TextMap(fn(&str) -> Result<(), InvalidValue>),
    /// This shape, which may not be removed with `null`.
    Required(&'static Shape),
}

/// The patch that `message` has for `provider`, if any, with every known name in the spelling of
/// `shape`, so that it merges with what the adapter wrote.
pub fn patch_for(
    message: &Message,
    provider: &Provider,
    shape: Shape,
) -> Result<Option<Json>, Invalid> {
    let patch = message.content.overrides.get(provider);
    patch.map(|patch| shape.conform(patch, &format!("overrides.{provider}"))).transpose()
}

/// The JSON text `rendered` with `patch` applied.
pub fn apply(rendered: &[u8], patch: &Json) -> Result<Vec<u8>, Invalid> {
    let rendered: Json = serde_json::from_slice(rendered)
        .map_err(|_| Invalid::new("data", "is nested too deeply to be used with overrides"))?;
    Ok(rendered.patched(patch).text().into())
}

/// The value at `path` within nested objects.
pub fn value_at(json: &Json, path: &[&str]) -> Option<Json> {
    path.iter().try_fold(json.clone(), |json, name| json.as_object()?.remove(*name))
}

impl Shape {
    fn conform(self, value: &Json, path: &str) -> Result<Json, Invalid> {
        let refuse = |problem: &'static str| Err(Invalid::new(path, problem));
        let unless = |fits: bool, problem| if fits { Ok(value.clone()) } else { refuse(problem) };
        let text = value.text();
        match self {
            Self::Guarded => refuse("must not be set: it is the target, credentials or deadline"),
            Self::Required(_) if value.is_null() => refuse("must not be removed"),
            Self::Required(shape) => shape.conform(value, path),
            _ if value.is_null() => {
                unless(!self.guards(), "must not be removed: it holds the target or deadline")
            }
            Self::Any => Ok(value.clone()),
            Self::Text => unless(text.starts_with('"'), "must be a string"),
            Self::Texts => unless(
                serde_json::from_str::<Vec<String>>(text).is_ok(),
                "must be a list of strings",
            ),
            Self::Flag => unless(matches!(text, "true" | "false"), "must be true or false"),
            Self::Count => unless(
                text.parse::<i32>().is_ok_and(|count| count >= 0),
                "must be a whole number from 0 to 2147483647",
            ),
            Self::OneOf(choices) => {
                let given = text.trim_matches('"');
                match choices.iter().find(|choice| choice.eq_ignore_ascii_case(given)) {
                    Some(choice) => Json::of(choice).map_err(|error| error.at(path)),
                    None => {
                        Err(Invalid::new(path, format!("must be one of {}", choices.join(", "))))
                    }
                }
            }
            Self::Checked(check) => check(value).map(|()| value.clone()).map_err(|e| e.at(path)),
            Self::Closed(known) => conform_members(value, path, |name| {
                find(known, name).ok_or(InvalidValue::new("is not a field that can be overridden"))
            }),
            Self::Open(known) => conform_members(value, path, |name| {
                // Other names are the caller's own, so only a guard is matched loosely.
                let known = find(known, name).filter(|known| known.0 == name || known.1.guards());
                Ok(known.unwrap_or((name, Self::Any)))
            }),
            Self::TextMap(check) => {
                conform_members(value, path, |name| check(name).map(|()| (name, Self::Text)))
            }
        }
    }

    fn guards(self) -> bool {
        match self {
            Self::Guarded => true,
            Self::Required(shape) => shape.guards(),
            Self::Closed(known) | Self::Open(known) => {
                known.iter().any(|(_, shape)| shape.guards())
            }
            _ => false,
        }
    }
}

fn conform_members(
    value: &Json,
    path: &str,
    place_of: impl Fn(&str) -> Result<(&str, Shape), InvalidValue>,
) -> Result<Json, Invalid> {
    let members = value.as_object().ok_or_else(|| Invalid::new(path, "must be an object"))?;
    let mut conformed = JsonObject::new();
    for (given, value) in &members {
        let path = format!("{path}.{given}");
        let (name, shape) = place_of(given).map_err(|error| error.at(&path))?;
        if conformed.insert(name.to_owned(), shape.conform(value, &path)?).is_some() {
            return Err(Invalid::new(path, "is given twice, in different spellings"));
        }
    }
    Json::of(&conformed).map_err(|error| error.at(path))
}

/// Finds a name whether it is written `channel_id`, `channelId` or `Channel-ID`.
fn find(known: &[(&'static str, Shape)], name: &str) -> Option<(&'static str, Shape)> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    known.iter().copied().find(|(known, _)| letters(known).eq(letters(name)))
}
