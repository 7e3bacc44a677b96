//! `cargo xtask test`

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use pushwell_test_servers::{Postgres, Redis, install_missing};

use crate::shell::{Run, cargo};

#[derive(clap::Args)]
#[command(after_help = "\
Missing servers, and Chromium, are installed through the package manager. Tests that disturb a server
start their own. The rest share throwaway ones, or those at PUSHWELL_TEST_POSTGRES_URL and
PUSHWELL_TEST_REDIS_URL.")]
pub(crate) struct Arguments {
    /// Passed on to `cargo test`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<OsString>,
}

pub(crate) fn run(_: Arguments) -> Result<()> {
    install_missing()?;
    let mut tests = cargo(&["test", "--workspace", "--locked"]);
    // The words are taken as typed, since clap swallows a leading `--`, which matters to Cargo.
    tests.args(env::args_os().skip(2));

    // The servers end when these are dropped, or failing that when this process is gone.
    let postgres = is_unset(Postgres::URL_VARIABLE).then(Postgres::start);
    let redis = is_unset(Redis::URL_VARIABLE).then(Redis::start);
    tests.envs(postgres.iter().map(|postgres| (Postgres::URL_VARIABLE, postgres.url())));
    tests.envs(redis.iter().map(|redis| (Redis::URL_VARIABLE, redis.url())));
    tests.run()
}

fn is_unset(variable: &str) -> bool {
    env::var(variable).unwrap_or_default().trim().is_empty()
}
