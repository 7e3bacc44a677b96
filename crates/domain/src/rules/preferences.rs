//! Changing preferences, and their stored form.

use super::content::check_category;
use crate::{AppPolicy, Invalid, Json, Preferences, Switches};

const MAX_CATEGORIES: usize = 200;

/// `current` with a JSON merge patch applied, if the result makes sense.
pub fn patch(current: &Preferences, patch: &Json, app: &AppPolicy) -> Result<Preferences, Invalid> {
    let Some(changes) = patch.as_object() else {
        return Err(Invalid::new("preferences", "must be an object"));
    };
    let known = Json::of(current).map_err(|problem| problem.at("preferences"))?;
    // A merge patch would drop an unknown field that is set to null, and so hide the misspelling.
    let fields = known.as_object().unwrap_or_default();
    if let Some(unknown) = changes.keys().find(|name| !fields.contains_key(*name)) {
        return Err(Invalid::new(unknown, "is not a preference"));
    }
    let mut next = read_strictly(&known.patched(patch))?;
    next.categories.retain(|_, switches| *switches != Switches::default());
    for category in
        next.categories.keys().filter(|category| !current.categories.contains_key(category))
    {
        check_category(category, app)
            .map_err(|problem| problem.at(format!("categories.{category}")))?;
    }
    match next.quiet_hours {
        _ if next.categories.len() > MAX_CATEGORIES => {
            Err(Invalid::new("categories", format!("must have at most {MAX_CATEGORIES} entries")))
        }
        Some(_) if next.timezone.is_none() => {
            Err(Invalid::new("timezone", "is needed for quiet_hours"))
        }
        Some(hours) if hours.start == hours.end => {
            Err(Invalid::new("quiet_hours.end", "must differ from the start"))
        }
        _ => Ok(next),
    }
}

fn read_strictly(json: &Json) -> Result<Preferences, Invalid> {
    let (mut text, mut unknown) = (serde_json::Deserializer::from_str(json.text()), None);
    // In a path, `?` stands for the inside of an `Option`.
    let mut note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert(path.to_string().replace(".?.", "."));
    };
    let read =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut text, &mut note));
    match unknown {
        Some(field) => Err(Invalid::new(field, "is not a preference")),
        None => {
            read.map_err(|error| Invalid::new(error.path().to_string(), problem(error.inner())))
        }
    }
}

/// What serde found, without the value or its place in a text that the caller never saw.
fn problem(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
    match message.rsplit_once(", expected ") {
        _ if message.starts_with("must") => message.to_owned(),
        Some((_, "a boolean")) => "must be true or false".to_owned(),
        Some((_, "a string")) => "must be a string".to_owned(),
        Some(_) => "must be an object".to_owned(),
        None => format!("is wrong: {message}"),
    }
}

/// The stored form: JSON, or nothing for a recipient who has asked for nothing.
pub fn encode(preferences: &Preferences) -> Option<String> {
    serde_json::to_string(preferences).ok().filter(|_| *preferences != Preferences::DEFAULT)
}

/// Reads the stored form, passing over what a later version has added. A damaged one may have held
/// a mute, so it reads as push switched off.
pub fn decode(stored: &str) -> Preferences {
    serde_json::from_str(stored).unwrap_or(Preferences { push: false, ..Preferences::DEFAULT })
}
