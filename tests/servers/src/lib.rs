//! Throwaway Postgres, PgBouncer and Redis servers on loopback.
//!
//! A test that only needs a server calls [`Postgres::shared`] or [`Redis::shared`], and keeps to a
//! [`unique_name`]. One that disturbs its server starts its own. Every call blocks, and may be
//! made from an async test. Whatever goes wrong panics with the reason: no test is ever skipped.
//!
//! | Variable | Gives |
//! |---|---|
//! | `PUSHWELL_TEST_POSTGRES_URL` | the shared Postgres, in place of a throwaway one |
//! | `PUSHWELL_TEST_REDIS_URL` | the shared Redis, likewise |
//! | `PUSHWELL_TEST_REDIS_SERVER` | the program to run as Redis, such as `valkey-server` |
//! | `PUSHWELL_TEST_CHROMIUM`, `PUSHWELL_TEST_CHROMEDRIVER` | the paths of the browser and its driver |
//!
//! This crate serves Pushwell's own tests, and is outside the stability promise.

#![allow(clippy::expect_used, clippy::panic, reason = "a test without its server must fail")]

mod chromium;
mod folder;
mod install;
mod pgbouncer;
mod postgres;
mod process;
mod programs;
mod redis;
mod server;
#[cfg(feature = "tls")]
mod tls;

use std::hash::{BuildHasher, RandomState};

pub use chromium::ChromeDriver;
pub use install::{InstallError, install_missing};
pub use pgbouncer::PgBouncer;
pub use postgres::Postgres;
pub use redis::Redis;
pub use server::Server;

/// The password of the servers that ask for one.
pub const PASSWORD: &str = "throwaway-Pa55word";

/// A name that no other test uses, fit for a schema or a queue.
pub fn unique_name() -> String {
    format!("test_{:016x}", random())
}

fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// The value of an environment variable, unless it is blank.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
