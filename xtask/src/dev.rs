//! `cargo xtask dev`

use std::ffi::OsString;

use anyhow::Result;

use crate::shell::{Run, cargo};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Passed on to `pushwell dev`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    cargo(&["run", "--package", "pushwell", "--", "dev"]).args(arguments.rest).hand_over()
}
