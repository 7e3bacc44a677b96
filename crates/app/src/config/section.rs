//! Typed values from one table of the file. Each error names the setting in full, and none repeats
//! its value.

use std::num::NonZeroU32;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use pushwell_domain::{Invalid, InvalidValue, parse_duration};
use secrecy::SecretString;
use toml::{Table, Value};

use super::source;

/// Keeps every deadline within what a clock can hold.
const LONGEST: Duration = Duration::from_secs(36_500 * 86_400);

/// A setting's value, if it is there.
type Found<T> = Result<Option<T>, Invalid>;

/// One table of the file. One that was left out reads as empty.
pub(crate) struct Section<'f> {
    /// Its full name and a dot, or nothing for the root.
    prefix: String,
    table: Option<&'f Table>,
    folder: &'f Path,
}

impl<'f> Section<'f> {
    pub(super) fn root(table: &'f Table, folder: &'f Path) -> Self {
        Self { prefix: String::new(), table: Some(table), folder }
    }

    /// Where relative paths start.
    pub(super) fn folder(&self) -> &Path {
        self.folder
    }

    /// The full name of one of its settings.
    pub(crate) fn name(&self, key: &str) -> String {
        format!("{}{}", self.prefix, key.escape_debug())
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.table.is_some_and(|table| table.contains_key(key))
    }

    pub(super) fn section(&self, key: &str) -> Result<Self, Invalid> {
        let table = self.get(key, |value| value.as_table().ok_or(must_be("a section")))?;
        Ok(Self { prefix: self.name(key) + ".", table, folder: self.folder })
    }

    /// The sections in it, where the user chooses their names.
    pub(super) fn named_sections<N>(&self) -> Result<Vec<(N, Self)>, Invalid>
    where
        N: FromStr<Err = InvalidValue>,
    {
        let named = |key: &String| {
            let name = N::from_str(key).map_err(|error| error.at(self.name(key)))?;
            Ok((name, self.section(key)?))
        };
        self.table.into_iter().flat_map(Table::keys).map(named).collect()
    }

    pub(crate) fn required<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Self, &str) -> Found<T>,
    ) -> Result<T, Invalid> {
        read(self, key)?.ok_or_else(|| Invalid::new(self.name(key), "is required"))
    }

    pub(crate) fn flag(&self, key: &str) -> Found<bool> {
        self.get(key, |value| value.as_bool().ok_or(must_be("true or false, without quotes")))
    }

    /// A whole number above zero.
    pub(crate) fn count(&self, key: &str) -> Found<NonZeroU32> {
        self.get(key, |value| {
            let number = value.as_integer().ok_or(must_be("a whole number, without quotes"))?;
            let number = u32::try_from(number.max(0)).map_err(|_| must_be("smaller"))?;
            NonZeroU32::new(number).ok_or(must_be("more than zero"))
        })
    }

    pub(crate) fn duration(&self, key: &str) -> Found<Duration> {
        self.get(key, duration)
    }

    pub(super) fn durations(&self, key: &str) -> Found<Vec<Duration>> {
        self.list(key, duration)
    }

    /// A duration, or `"off"`.
    pub(super) fn interval(&self, key: &str) -> Found<Option<Duration>> {
        self.get(key, |value| match value.as_str() {
            Some(text) if text.trim().eq_ignore_ascii_case("off") => Ok(None),
            _ => duration(value)
                .map(Some)
                .map_err(|error| InvalidValue::new(format!("{error}, or \"off\""))),
        })
    }

    /// Text as it is written.
    pub(super) fn literal(&self, key: &str) -> Found<String> {
        self.get(key, |value| string(value).map(str::to_owned))
    }

    /// Text, which may be written `env:NAME` or `file:PATH`.
    pub(crate) fn text(&self, key: &str) -> Found<String> {
        self.get(key, |value| self.resolve(value))
    }

    pub(crate) fn texts(&self, key: &str) -> Found<Vec<String>> {
        self.list(key, |value| self.resolve(value))
    }

    pub(super) fn parsed<T: FromStr<Err = InvalidValue>>(&self, key: &str) -> Found<T> {
        self.get(key, |value| self.resolve(value)?.parse())
    }

    pub(crate) fn parsed_list<T: FromStr<Err = InvalidValue>>(&self, key: &str) -> Found<Vec<T>> {
        self.list(key, |value| self.resolve(value)?.parse())
    }

    pub(crate) fn secret(&self, key: &str) -> Found<SecretString> {
        Ok(self.text(key)?.map(SecretString::from))
    }

    /// The secret in `key`, or in the file that `key_file` names.
    pub(crate) fn secret_or_file(&self, key: &str) -> Found<SecretString> {
        let file_key = format!("{key}_file");
        match (self.secret(key)?, self.has(&file_key)) {
            (Some(_), true) => {
                Err(Invalid::new(self.name(key), format!("cannot be given beside {file_key}")))
            }
            (None, true) => Ok(self.file(&file_key)?.map(SecretString::from)),
            (secret, false) => Ok(secret),
        }
    }

    /// Adapters blame `key_file` for a secret, even where the user gave it as `key`.
    pub(crate) fn as_written(&self, invalid: Invalid) -> Invalid {
        crate::error::renamed(invalid, |field| {
            let key = field.strip_prefix(&self.prefix).and_then(|key| key.strip_suffix("_file"));
            key.filter(|key| self.has(key)).map_or_else(|| field.to_owned(), |key| self.name(key))
        })
    }

    /// The contents of `ca_file`.
    pub(crate) fn extra_roots(&self) -> Found<Vec<u8>> {
        Ok(self.file("ca_file")?.map(String::into_bytes))
    }

    fn file(&self, key: &str) -> Found<String> {
        self.get(key, |value| {
            let path = string(value)?;
            match path.strip_prefix("file:") {
                Some(path) => source::file(self.folder, path),
                None => source::file(self.folder, &source::resolve(self.folder, path)?),
            }
        })
    }

    fn resolve(&self, value: &Value) -> Result<String, InvalidValue> {
        source::resolve(self.folder, string(value)?)
    }

    /// A single value stands for a list of one.
    fn list<T>(
        &self,
        key: &str,
        read: impl Fn(&Value) -> Result<T, InvalidValue>,
    ) -> Found<Vec<T>> {
        self.get(key, |value| match value {
            Value::Array(values) => values.iter().map(read).collect(),
            value => Ok(vec![read(value)?]),
        })
    }

    fn get<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'f Value) -> Result<T, InvalidValue>,
    ) -> Found<T> {
        let value = self.table.and_then(|table| table.get(key));
        value.map(read).transpose().map_err(|error| error.at(self.name(key)))
    }
}

fn must_be(what: &str) -> InvalidValue {
    InvalidValue::new(format!("must be {what}"))
}

fn string(value: &Value) -> Result<&str, InvalidValue> {
    value.as_str().ok_or_else(|| must_be("text in quotes"))
}

fn duration(value: &Value) -> Result<Duration, InvalidValue> {
    // What is not text lacks a unit, and gets the parser's advice on that.
    let duration = parse_duration(value.as_str().unwrap_or_default())?;
    if duration > LONGEST { Err(must_be("at most 100 years")) } else { Ok(duration) }
}
