//! `cargo xtask bench`

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, cargo, target};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Arguments {
    /// Passed on to the benchmark; try --help
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    pushwell_test_servers::install_missing()?;
    cargo(&["build", "--release", "--locked", "-p", "pushwell", "-p", "pushwell-bench"]).run()?;
    let built = target()?.join("release");
    let mut bench = Command::new(built.join("pushwell-bench"));
    bench.arg("--binary").arg(built.join("pushwell")).args(arguments.rest).hand_over()
}
