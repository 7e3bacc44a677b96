//! Running other programs, and where things are.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The workspace's folder.
pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo's target folder, however that is configured: this program is `TARGET/PROFILE/xtask`.
pub(crate) fn target() -> Result<PathBuf> {
    let program = env::current_exe()?;
    Ok(program.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

/// The Cargo that runs this program, with these arguments.
pub(crate) fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes xtask in the environment. Some build scripts watch those variables,
    // and would rebuild at every change between a task and plain Cargo.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo.args(arguments);
    cargo
}

/// Three ways to run a command. Each fails with the command's line.
pub(crate) trait Run {
    /// Shows the line, and runs it to its end.
    fn run(&mut self) -> Result<()>;

    /// Runs it to its end, and returns what it printed.
    fn read(&mut self) -> Result<String>;

    /// Becomes the command, so that signals reach it and its exit status is this program's.
    fn hand_over(&mut self) -> Result<()>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", line(self));
        let status = self.status().with_context(|| not_started(self))?;
        ensure!(status.success(), "`{}` failed ({status})", line(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output().with_context(|| not_started(self))?;
        ensure!(output.status.success(), "`{}` failed ({})", line(self), output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
    }

    fn hand_over(&mut self) -> Result<()> {
        Err(self.exec()).with_context(|| not_started(self))
    }
}

fn not_started(command: &Command) -> String {
    format!("`{}` did not start", line(command))
}

fn line(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().into_iter();
    let words: Vec<_> =
        program.chain(command.get_args()).map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
