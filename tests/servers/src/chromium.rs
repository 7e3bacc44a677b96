//! A WebDriver server for a headless Chromium.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;

use crate::programs::{self, Package};

/// A ChromeDriver on loopback. Dropping it ends it and the browsers that it started.
#[derive(Debug)]
pub struct ChromeDriver {
    keeper: Child,
    port: u16,
    browser: PathBuf,
}

/// Runs the driver until its own input ends, as it does when the test is killed too, and then ends
/// its own process group. Browsers leave files in `TMPDIR`, so they get one that is removed.
const KEEPER: &str = r#"
TMPDIR=$(mktemp -d) || exit; export TMPDIR
"$0" --port=0 &
exec >/dev/null; read -r _
trap '' TERM; kill -s TERM 0; wait; rm -rf "$TMPDIR" 2>/dev/null || { sleep 1; rm -rf "$TMPDIR"; }
"#;

impl ChromeDriver {
    /// Starts one on a free port.
    pub fn start() -> Self {
        let browser = Package::Chromium.program("chromium");
        let mut command = Command::new("sh");
        command.args(["-c", KEEPER]).arg(Package::Chromium.program("chromedriver"));
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut keeper = command.spawn().expect("sh starts");
        let mut output = BufReader::new(keeper.stdout.take().expect("the output is piped"));
        let port = output.by_ref().lines().map_while(Result::ok).find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        Self { keeper, port: port.expect("chromedriver starts and names its port"), browser }
    }

    /// Where it listens.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The browser to ask it for.
    pub fn browser(&self) -> &Path {
        &self.browser
    }

    /// Arguments for a browser that shows nothing and reaches only loopback.
    pub fn arguments(&self) -> Vec<&'static str> {
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-dev-shm-usage",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium does not start as root with its sandbox on.
        arguments.extend(programs::is_root().then_some("--no-sandbox"));
        arguments
    }
}

impl Drop for ChromeDriver {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.keeper.wait();
    }
}
