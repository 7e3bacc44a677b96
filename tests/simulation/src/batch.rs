//! Many seeds, on several threads.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;

use crate::{Coverage, run};

/// What came of many seeds. It does not depend on the number of threads.
#[derive(Debug, Default)]
pub struct Batch {
    /// The problems of each seed that had any.
    pub failures: BTreeMap<u64, Vec<String>>,
    /// What they exercised together.
    pub coverage: Coverage,
}

/// Runs each of `seeds`.
pub fn run_batch(seeds: Range<u64>, threads: NonZeroUsize) -> Batch {
    let (seeds, batch) = (Mutex::new(seeds), Mutex::new(Batch::default()));
    let next = || seeds.lock().expect("no thread panics with the seeds").next();
    thread::scope(|scope| {
        for _ in 0..threads.get() {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let outcome = std::panic::catch_unwind(|| run(seed));
                    let mut batch = batch.lock().expect("no thread panics with the results");
                    let problems = outcome.map_or(vec!["it panicked".to_owned()], |run| {
                        batch.coverage.merge(run.coverage());
                        run.problems()
                    });
                    if !problems.is_empty() {
                        batch.failures.insert(seed, problems);
                    }
                }
            });
        }
    });
    batch.into_inner().expect("no thread panics with the results")
}
