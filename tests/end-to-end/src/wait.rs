//! Bounded polling.

use std::time::{Duration, Instant};

/// How long anything is waited for. Only a failure takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Looks until it gets an `Ok`. After [`PATIENCE`] it panics with what was last seen instead.
pub async fn until<T, Look>(what: &str, mut look: impl FnMut() -> Look) -> T
where
    Look: Future<Output = Result<T, String>>,
{
    let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
    loop {
        match look().await {
            Ok(found) => return found,
            Err(seen) => assert!(started.elapsed() < PATIENCE, "waited in vain for {what}: {seen}"),
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
