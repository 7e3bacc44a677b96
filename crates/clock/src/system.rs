//! Real time.

use std::time::Duration;

use async_trait::async_trait;
use pushwell_domain::Timestamp;
use pushwell_domain::ports::clock::Clock;
use time::OffsetDateTime;

/// The system's time of day. It waits on Tokio's timer, which a step of that time does not disturb.
#[derive(Debug, Clone, Copy, Default)]
pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        OffsetDateTime::now_utc().into()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

#[cfg(test)]
mod tests {
    use std::time::UNIX_EPOCH;

    use super::*;

    #[test]
    fn tells_the_time_of_the_system() {
        let system = || i64::try_from(UNIX_EPOCH.elapsed().unwrap().as_millis()).unwrap();
        let (before, now, after) = (system(), SystemClock.now(), system());
        assert!((before..=after).contains(&now.millis()));
    }

    #[tokio::test(start_paused = true)]
    async fn sleeps_on_the_timer_of_the_runtime() {
        let start = tokio::time::Instant::now();
        SystemClock.sleep(Duration::from_secs(90)).await;
        assert_eq!(start.elapsed().as_secs(), 90);
    }
}
