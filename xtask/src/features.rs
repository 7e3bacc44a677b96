//! `cargo xtask features`

use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo};

/// Features of `pushwell`, and crates that a build with only those must not hold.
const SETS: [(&str, &[&str]); 4] = [
    ("", &["sqlx", "rusqlite", "redis", "a2", "axum"]),
    ("store-sqlite,queue-db,push-fcm", &["sqlx", "redis", "a2", "axum"]),
    ("store-postgres,queue-redis,push-apns,api", &["rusqlite"]),
    ("store-sqlite,queue-db,push-expo,push-web,sandbox", &["sqlx", "redis", "a2"]),
];

pub(crate) fn run() -> Result<()> {
    for (features, unwanted) in SETS {
        let tree =
            on_pushwell("tree", features).args(["--edges=normal,build", "--prefix=none"]).read()?;
        for name in tree.lines().filter_map(|line| line.split(' ').next()) {
            // `sqlx-core` is as unwanted as `sqlx`.
            let family = name.split('-').next().unwrap_or(name);
            ensure!(!unwanted.contains(&family), "a build with only [{features}] holds {name}");
        }
        on_pushwell("check", features).run()?;
    }
    Ok(())
}

fn on_pushwell(task: &str, features: &str) -> Command {
    cargo(&[
        task,
        "--package=pushwell",
        "--locked",
        "--no-default-features",
        &format!("--features={features}"),
    ])
}
