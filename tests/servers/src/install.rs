//! Installs the servers through the machine's package manager.

use std::fmt;
use std::process::{Command, Stdio};

use crate::programs::{self, Package};

struct Manager {
    program: &'static str,
    /// What must run before `install`, on a machine that has never installed anything.
    refresh: Option<&'static str>,
    install: &'static str,
    postgres: &'static str,
    redis: &'static str,
    chromium: &'static str,
    needs_root: bool,
}

const MANAGERS: [Manager; 5] = [
    Manager {
        program: "apt-get",
        refresh: Some("apt-get update"),
        install: "env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends",
        postgres: "postgresql postgresql-client",
        redis: "redis-server",
        chromium: "chromium chromium-driver",
        needs_root: true,
    },
    Manager {
        program: "dnf",
        refresh: None,
        install: "dnf install -y",
        postgres: "postgresql-server postgresql",
        redis: "redis",
        chromium: "chromium chromedriver",
        needs_root: true,
    },
    Manager {
        program: "apk",
        refresh: None,
        install: "apk add --no-cache",
        postgres: "postgresql postgresql-client",
        redis: "redis",
        chromium: "chromium chromium-chromedriver",
        needs_root: true,
    },
    Manager {
        program: "pacman",
        refresh: None,
        install: "pacman -S --needed --noconfirm",
        postgres: "postgresql",
        redis: "valkey",
        chromium: "chromium",
        needs_root: true,
    },
    Manager {
        program: "brew",
        refresh: None,
        install: "brew install",
        postgres: "postgresql@17",
        redis: "redis",
        chromium: "google-chrome chromedriver",
        needs_root: false,
    },
];

impl Manager {
    fn of_this_machine() -> Option<&'static Self> {
        MANAGERS.iter().find(|manager| programs::find(manager.program).is_some())
    }

    /// The command lines that install `packages`, each after `sudo` where that is needed.
    fn commands(&self, packages: &[Package], sudo: &str) -> Vec<String> {
        let names = packages.iter().map(|package| match package {
            Package::Postgres => self.postgres,
            Package::PgBouncer => "pgbouncer",
            Package::Redis => self.redis,
            Package::Chromium => self.chromium,
        });
        let install = format!("{} {}", self.install, names.collect::<Vec<_>>().join(" "));
        let sudo = if self.needs_root && !programs::is_root() { sudo } else { "" };
        self.refresh.into_iter().chain([&*install]).map(|line| format!("{sudo}{line}")).collect()
    }
}

/// What a person should do to get `packages`.
pub(crate) fn advice(packages: &[Package]) -> String {
    match Manager::of_this_machine() {
        Some(manager) => format!("Run: {}", manager.commands(packages, "sudo ").join(" && ")),
        None => format!("Install {packages:?}, and put the programs on the PATH."),
    }
}

/// Servers are missing and could not be installed. The message has the command to run.
#[derive(Debug)]
pub struct InstallError(Vec<Package>);

impl fmt::Display for InstallError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the tests need {:?}, and installing failed. {}", self.0, advice(&self.0))
    }
}

impl std::error::Error for InstallError {}

/// Installs whichever of Postgres, PgBouncer, Redis and Chromium is missing. It never asks for a
/// password.
pub fn install_missing() -> Result<(), InstallError> {
    let wanted = missing();
    if wanted.is_empty() {
        return Ok(());
    }
    let manager = Manager::of_this_machine();
    for line in manager.map(|manager| manager.commands(&wanted, "sudo -n ")).unwrap_or_default() {
        eprintln!("$ {line}");
        // What counts is whether the programs are there afterwards: one unreachable source fails
        // a refresh, and a service that cannot start fails an installation that is good enough.
        let _ = Command::new("sh").args(["-c", &line]).stdin(Stdio::null()).status();
    }
    let still_missing = missing();
    if still_missing.is_empty() { Ok(()) } else { Err(InstallError(still_missing)) }
}

fn missing() -> Vec<Package> {
    Package::ALL.into_iter().filter(|package| !package.is_installed()).collect()
}
