//! Finds the servers' programs, wherever a package manager has put them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::install;

/// The names that Chromium and Chrome go by.
const BROWSERS: [&str; 4] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// What a package manager installs as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Package {
    Postgres,
    PgBouncer,
    Redis,
    Chromium,
}

impl Package {
    pub(crate) const ALL: [Self; 4] =
        [Self::Postgres, Self::PgBouncer, Self::Redis, Self::Chromium];

    pub(crate) fn is_installed(self) -> bool {
        let programs: &[&str] = match self {
            Self::Postgres => &["postgres", "initdb", "psql", "pg_dump"],
            Self::PgBouncer => &["pgbouncer"],
            Self::Redis => &["redis-server", "redis-cli"],
            Self::Chromium => &["chromium", "chromedriver"],
        };
        programs.iter().all(|name| self.find(name).is_some())
    }

    /// The path of one of the package's programs. Panics with the command that installs it.
    pub(crate) fn program(self, name: &str) -> PathBuf {
        self.find(name).unwrap_or_else(|| panic!("{name} is missing. {}", install::advice(&[self])))
    }

    fn find(self, name: &str) -> Option<PathBuf> {
        match self {
            // Programs of different versions do not work together, so the server's own come first.
            Self::Postgres => find("postgres")
                .and_then(|server| fs::canonicalize(server).ok())
                .map(|server| server.with_file_name(name))
                .filter(|program| program.is_file())
                .or_else(|| find(name)),
            Self::PgBouncer => find(name),
            // Some systems ship Valkey in place of Redis.
            Self::Redis => find(name).or_else(|| find(&name.replace("redis", "valkey"))),
            Self::Chromium => match crate::setting(&format!("PUSHWELL_TEST_{name}").to_uppercase())
            {
                Some(path) => Some(path.into()),
                None if name == "chromium" => BROWSERS.into_iter().find_map(find),
                None => find(name),
            },
        }
    }
}

/// Looks on the `PATH`, then where packages keep what they leave off it.
pub(crate) fn find(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let usual = ["/usr/sbin", "/sbin", "/usr/local/sbin", "/opt/homebrew/bin"].map(PathBuf::from);
    let versioned = [
        ("/usr/lib/postgresql", ""),
        ("/usr", "pgsql-"),
        ("/opt/homebrew/opt", "postgresql"),
        ("/usr/local/opt", "postgresql"),
        ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ];
    env::split_paths(&path)
        .chain(usual)
        .chain(versioned.into_iter().flat_map(|(parent, prefix)| newest_first(parent, prefix)))
        .map(|folder| folder.join(name))
        .find(|program| program.is_file())
}

fn newest_first(parent: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path().join("bin"))
        .collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

/// Runs a command to its end and returns what it printed. Panics if it fails.
pub(crate) fn output(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let output = command
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("{program} did not start: {error}"));
    let printed = String::from_utf8_lossy(&output.stdout);
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program} failed: {printed}{complaint}");
    printed.trim_end().to_owned()
}

pub(crate) fn is_root() -> bool {
    output(Command::new("id").arg("-u")) == "0"
}
