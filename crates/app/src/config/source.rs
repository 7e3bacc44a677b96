//! Text from files and the environment.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use pushwell_domain::InvalidValue;

const MOST_BYTES: u64 = 4 << 20;
/// Every key that could be pasted in place of its file's path is longer.
const LONGEST_PATH_SHOWN: usize = 150;

/// Reads UTF-8 or UTF-16, with or without a byte-order mark.
pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(io::Error::other("it is over 4 MiB"));
    }
    let unless_marked = match bytes[..] {
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ => UTF_8,
    };
    match unless_marked.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(io::Error::other("it is not text in UTF-8 or UTF-16")),
    }
}

/// The contents of the file that a setting names.
pub(super) fn file(folder: &Path, name: &str) -> Result<String, InvalidValue> {
    let path = folder.join(name.trim());
    read_text(&path).map_err(|error| {
        InvalidValue::new(if name.len() > LONGEST_PATH_SHOWN || name.contains(['\n', '{']) {
            "must be the path of a readable file, and not what the file holds".to_owned()
        } else {
            format!("names {}, which cannot be read: {error}", path.display())
        })
    })
}

/// Follows `env:NAME` and `file:PATH`, and drops the space around the result.
pub(super) fn resolve(folder: &Path, written: &str) -> Result<String, InvalidValue> {
    let text = match written.trim().split_once(':') {
        Some((kind, name)) if kind.eq_ignore_ascii_case("env") => variable(name.trim())?,
        Some((kind, name)) if kind.eq_ignore_ascii_case("file") => file(folder, name)?,
        // Taken as it stands, this would be a key that anyone could guess.
        _ if is_placeholder(written.trim()) => {
            return Err(InvalidValue::new(
                "is a placeholder that nothing filled in; write env:NAME",
            ));
        }
        _ => written.to_owned(),
    };
    match text.trim() {
        "" => Err(InvalidValue::new("must not be empty")),
        text => Ok(text.to_owned()),
    }
}

fn is_placeholder(text: &str) -> bool {
    let between = |open, close| text.starts_with(open) && text.ends_with(close);
    between("${", "}")
        || between("{{", "}}")
        || text.strip_prefix('$').is_some_and(is_variable_name)
}

fn is_variable_name(name: &str) -> bool {
    name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'))
}

fn variable(name: &str) -> Result<String, InvalidValue> {
    std::env::var(name).map_err(|_| {
        // Anything else may be the secret itself, put there by a template.
        let which = if is_variable_name(name) { format!(", {name},") } else { String::new() };
        InvalidValue::new(format!("names an environment variable{which} that is not set to text"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_never_taken_for_the_secret() {
        let read = |written| resolve(Path::new("."), written).ok();
        for written in ["${ADMIN_KEY}", " $ADMIN_KEY", "{{ admin_key }}", "ENV:PUSHWELL_NOT_SET"] {
            assert_eq!(read(written), None, "{written}");
        }
        for written in ["$2b$12$abc", r#"{"a":{"b":1}}"#] {
            assert_eq!(read(written).as_deref(), Some(written));
        }
    }
}
