//! Signals for a server's processes, and the watchdog that outlives a test.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Sends a signal, by its name. A process that has ended meanwhile is no error.
pub(crate) fn signal(name: &str, processes: &[u32]) {
    let _ = Command::new("sh")
        .args(["-c", r#"kill -s "$0" "$@""#, name])
        .args(processes.iter().map(u32::to_string))
        .stderr(Stdio::null())
        .status();
}

/// `parent` and its children. Postgres puts each in a session of its own, so no group holds them.
pub(crate) fn family(parent: u32) -> Vec<u32> {
    let mut family = vec![parent];
    if let Ok(entries) = fs::read_dir("/proc") {
        let processes =
            entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        family.extend(processes.filter(|&process| parent_of(process) == Some(parent)));
    } else if let Ok(found) = Command::new("pgrep").args(["-P", &parent.to_string()]).output() {
        let lines = String::from_utf8_lossy(&found.stdout);
        family.extend(lines.lines().filter_map(|line| line.parse::<u32>().ok()));
    }
    family
}

fn parent_of(process: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    status.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

/// Ends a server and removes its folder once this process is gone. That covers what no `Drop`
/// does: a shared server in a static, and a test that is interrupted or killed.
#[derive(Debug)]
pub(crate) struct Watchdog(Child);

/// Remembers the last line of its input, a process id or nothing, and acts when the input ends.
const WATCHDOG: &str = r#"
while read -r line; do server=$line; done
if [ -n "$server" ]; then
    kill -s "$0" "$server"; kill -s CONT "$server"
    for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "$server" || break; sleep 1; done
fi
rm -rf "$1"
"#;

impl Watchdog {
    pub(crate) fn new(signal: &str, folder: &Path) -> Self {
        let mut command = Command::new("sh");
        command.args(["-c", WATCHDOG, signal]).arg(folder);
        // In its own group, so that Ctrl-C does not end it together with the test.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(command.spawn().expect("sh starts"))
    }

    /// Names the process to end, or says that there is none.
    pub(crate) fn watch(&mut self, process: Option<u32>) {
        if let Some(input) = &mut self.0.stdin {
            let _ = writeln!(input, "{}", process.map(|id| id.to_string()).unwrap_or_default());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}
