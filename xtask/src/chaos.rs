//! `cargo xtask chaos`

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, cargo, target};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Arguments {
    /// Passed on to the chaos run; try --help
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    pushwell_test_servers::install_missing()?;
    let (profile, what): (_, &[_]) = if arguments.rest.iter().any(|word| word == "--debug") {
        // Naming a test gives every crate the features that `cargo xtask test` has built it with.
        ("debug", &["--workspace", "--bins", "--test", "end_to_end"])
    } else {
        ("release", &["--release", "-p", "pushwell", "-p", "pushwell-chaos"])
    };
    cargo(&["build", "--locked"]).args(what).run()?;
    let built = target()?.join(profile);
    let mut chaos = Command::new(built.join("pushwell-chaos"));
    chaos.arg("--binary").arg(built.join("pushwell")).args(arguments.rest).hand_over()
}
