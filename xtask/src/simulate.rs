//! `cargo xtask simulate`

use std::ffi::OsString;

use anyhow::Result;

use crate::shell::{Run, cargo};

/// The simulation reads its own arguments, `--help` included.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub(crate) struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let mut simulation = cargo(&["run", "--release", "--package", "pushwell-simulation", "--"]);
    simulation.args(arguments.rest).hand_over()
}
