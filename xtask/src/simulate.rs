//! `cargo xtask simulate`

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, cargo, target};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Arguments {
    /// Passed on to the simulation; try --help
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(mut arguments: Arguments) -> Result<()> {
    let debug = arguments.rest.extract_if(.., |word| word == "--debug").count() > 0;
    let (profile, what): (_, &[_]) = if debug {
        // Naming a test gives every crate the features that `cargo xtask test` has built it with.
        ("debug", &["--workspace", "--bin", "simulate", "--test", "simulation"])
    } else {
        ("release", &["--release", "--package", "pushwell-simulation"])
    };
    cargo(&["build", "--locked"]).args(what).run()?;
    Command::new(target()?.join(profile).join("simulate")).args(arguments.rest).hand_over()
}
