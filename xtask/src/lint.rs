//! `cargo xtask lint`

use anyhow::Result;

use crate::shell::{Run, cargo};

pub(crate) fn run() -> Result<()> {
    cargo(&["fmt", "--all", "--check"]).run()?;
    cargo(&["clippy", "--workspace", "--locked", "--all-targets", "--", "-D", "warnings"]).run()?;
    // Without the tests, whose features could make up for one that a crate forgot to ask for.
    cargo(&["check", "--workspace", "--locked"]).run()?;
    cargo(&["doc", "--workspace", "--locked", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings").run()
}
