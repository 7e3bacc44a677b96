//! `cargo xtask worker`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, target};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Builds with these features and no others, such as store-sqlite,queue-db,push-fcm
    #[arg(long, short = 'F', value_name = "LIST")]
    features: Vec<String>,
    /// Passed on to `pushwell worker`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let configuration = match given_configuration() {
        Some(path) => path,
        None => development_configuration(&arguments.features)?,
    };
    eprintln!("The worker's configuration is {}", configuration.display());
    pushwell(&arguments.features, &configuration).arg("worker").args(arguments.rest).hand_over()
}

/// A path in the environment counts even if nothing is there, so that a slip is reported.
fn given_configuration() -> Option<PathBuf> {
    let named = env::var_os("PUSHWELL_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(PathBuf::from("pushwell.toml")).filter(|path| path.exists()))
}

fn development_configuration(features: &[String]) -> Result<PathBuf> {
    let folder = target()?.join("dev");
    let path = folder.join("pushwell.toml");
    if !path.exists() {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        pushwell(features, &path).arg("init").run()?;
    }
    Ok(path)
}

fn pushwell(features: &[String], configuration: &Path) -> Command {
    let mut command = cargo(&["run", "--package", "pushwell"]);
    if !features.is_empty() {
        command.args(["--no-default-features", "--features", &features.join(",")]);
    }
    command.args(["--", "--config"]).arg(configuration);
    command
}
