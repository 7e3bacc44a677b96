//! The project's tasks: `cargo xtask --help` lists them.

mod bench;
mod chaos;
mod dev;
mod dist;
mod features;
mod lint;
mod shell;
mod simulate;
mod test;
mod worker;

use std::process::ExitCode;

use clap::Parser;

/// Builds, runs and checks Pushwell.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Runs the service with no set-up, against stand-ins for the providers
    Dev(dev::Arguments),
    /// Builds and runs a worker
    Worker(worker::Arguments),
    /// Runs every test, with real Postgres and Redis servers
    Test(test::Arguments),
    /// Checks formatting, lints and documentation
    Lint,
    /// Checks that adapters can be left out, and take their dependencies with them
    Features,
    /// Runs the engine through seeded faults in virtual time, and checks the guarantees
    Simulate(simulate::Arguments),
    /// Crashes real processes under load, and checks that nothing is lost
    Chaos(chaos::Arguments),
    /// Measures speed and size on each store and queue
    Bench(bench::Arguments),
    /// Packs a release under target/dist
    Dist,
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Dev(arguments) => dev::run(arguments),
        Task::Worker(arguments) => worker::run(arguments),
        Task::Test(arguments) => test::run(arguments),
        Task::Lint => lint::run(),
        Task::Features => features::run(),
        Task::Simulate(arguments) => simulate::run(arguments),
        Task::Chaos(arguments) => chaos::run(arguments),
        Task::Bench(arguments) => bench::run(arguments),
        Task::Dist => dist::run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
