//! The configuration file.
//!
//! It is read by hand from a TOML table, because `serde` and `toml` quote what they refuse, and
//! that may be a secret.

mod apps;
mod names;
mod section;
mod server;
mod shared;
mod source;
#[cfg(test)]
#[cfg(feature = "default")]
mod tests;

use std::path::Path;

use pushwell_domain::Invalid;
use toml::Table;

pub(crate) use self::section::Section;
pub(crate) use self::server::{Address, Server};
use crate::process::LogFormat;
use crate::{Builder, StartError};

/// A configuration that has been checked as far as it can be without a store.
#[derive(Debug)]
pub(crate) struct Config {
    pub(crate) builder: Builder,
    pub(crate) server: Server,
    pub(crate) log_format: LogFormat,
}

impl Config {
    pub(crate) fn load(path: &Path) -> Result<Self, StartError> {
        let refuse = |problem| StartError::File { path: path.to_owned(), problem };
        let text = source::read_text(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                refuse("does not exist; `pushwell init` writes one".to_owned())
            }
            _ => refuse(format!("cannot be read: {error}")),
        })?;
        Self::parse(&text, path)
    }

    /// Reads `text` as if it were in a file at `path`.
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self, StartError> {
        let refuse = |problem| StartError::File { path: path.to_owned(), problem };
        let table = text.parse().map_err(|error| refuse(syntax_problem(text, &error)))?;
        let file = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
        Ok(Self::read(&table, file.parent().unwrap_or(&file))?)
    }

    fn read(table: &Table, folder: &Path) -> Result<Self, Invalid> {
        names::refuse_unknown(table)?;
        let root = Section::root(table, folder);
        let mut builder = shared::read(&root)?;
        let mut server = Server::read(&root.section("server")?)?;
        for (name, section) in root.section("apps")?.named_sections()? {
            server.read_api_keys(&name, &section)?;
            builder = builder.app(apps::read(name, &section)?);
        }
        builder.check()?;
        let log_format = root.section("log")?.parsed("format")?.unwrap_or_default();
        Ok(Self { builder, server, log_format })
    }
}

/// Where the syntax is wrong, without the line itself.
fn syntax_problem(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or(text);
    let line = before.split('\n').count();
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    format!("is not valid TOML at line {line}, column {column}: {}", error.message().trim_end())
}
