//! Tidying up that happens even if this program is interrupted or killed.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// A shell that runs a script when this is dropped, or else when this program is gone.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// The script finds `argument` in `$0`.
    pub(crate) fn new(script: &str, argument: impl AsRef<OsStr>) -> Self {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("read -r dismissed || {{ {script}; }}")).arg(argument);
        // In its own group, so that Ctrl-C does not end it too.
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(shell.spawn().expect("sh starts"))
    }

    /// Says that there is nothing left to do.
    pub(crate) fn dismiss(&mut self) {
        if let Some(mut input) = self.0.stdin.take() {
            let _ = writeln!(input);
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
