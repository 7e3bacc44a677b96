//! Time that passes only when it is told to.

use std::collections::BTreeSet;
use std::pin::Pin;
use std::time::Duration;

use pushwell_domain::Timestamp;
use pushwell_domain::ports::clock::Clock;
use tokio::sync::watch;

/// A clock that stands still until it is moved. Its clones are the same clock.
#[derive(Debug, Clone)]
pub struct ManualClock(watch::Sender<State>);

#[derive(Debug)]
struct State {
    now: Timestamp,
    /// The alarms that have not gone off.
    alarms: BTreeSet<Alarm>,
    alarms_made: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Alarm {
    deadline: Timestamp,
    number: u64,
}

impl ManualClock {
    /// A clock that shows `at`.
    pub fn new(at: Timestamp) -> Self {
        Self(watch::Sender::new(State { now: at, alarms: BTreeSet::new(), alarms_made: 0 }))
    }

    /// Moves forward, ending every sleep whose deadline it reaches.
    pub fn advance(&self, by: Duration) {
        self.0.send_modify(|state| state.move_to(state.now + by));
    }

    /// Moves to `at`, forward or back, ending every sleep whose deadline it reaches.
    pub fn set(&self, at: Timestamp) {
        self.0.send_modify(|state| state.move_to(at));
    }

    /// The earliest deadline of anyone who is asleep.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.0.borrow().alarms.first().map(|alarm| alarm.deadline)
    }

    /// Returns once at least `count` sleeps are under way, so that a test moves the clock only
    /// after the code under test has begun to wait. A sleep that has ended no longer counts, even
    /// if its task has yet to run.
    pub async fn until_asleep(&self, count: usize) {
        self.until(|state| state.alarms.len() >= count).await;
    }

    async fn until(&self, condition: impl FnMut(&State) -> bool) {
        // The channel cannot close: `self` is its sender.
        let _ = self.0.subscribe().wait_for(condition).await;
    }
}

impl State {
    fn move_to(&mut self, now: Timestamp) {
        self.now = now;
        self.alarms.retain(|alarm| alarm.deadline > now);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        self.0.borrow().now
    }

    // Not an `async fn`, whose body would first run when it is polled: the deadline counts from
    // the call.
    fn sleep<'clock, 'future>(
        &'clock self,
        duration: Duration,
    ) -> Pin<Box<dyn Future<Output = ()> + Send + 'future>>
    where
        'clock: 'future,
    {
        let sleeper = Sleeper::new(self, duration);
        Box::pin(async move {
            sleeper.clock.until(|state| !state.alarms.contains(&sleeper.alarm)).await;
            drop(sleeper);
        })
    }
}

/// Holds an alarm, and takes it back if the sleep is abandoned.
struct Sleeper<'a> {
    clock: &'a ManualClock,
    alarm: Alarm,
}

impl<'a> Sleeper<'a> {
    fn new(clock: &'a ManualClock, duration: Duration) -> Self {
        // The clock counts whole milliseconds, and a sleep must not end early.
        let rounded_up = duration.saturating_add(Duration::from_nanos(999_999));
        let mut alarm = Alarm { deadline: Timestamp::MIN, number: 0 };
        clock.0.send_modify(|state| {
            state.alarms_made += 1;
            alarm = Alarm { deadline: state.now + rounded_up, number: state.alarms_made };
            if alarm.deadline > state.now {
                state.alarms.insert(alarm);
            }
        });
        Self { clock, alarm }
    }
}

impl Drop for Sleeper<'_> {
    fn drop(&mut self) {
        self.clock.0.send_if_modified(|state| state.alarms.remove(&self.alarm));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn clock() -> ManualClock {
        ManualClock::new(Timestamp::from_millis(5000))
    }

    #[test]
    fn a_sleep_ends_at_its_deadline_counted_from_the_call() {
        let clock = clock();
        let mut sleep = clock.sleep(SECOND * 2);
        clock.advance(SECOND);
        assert!((&mut sleep).now_or_never().is_none());
        clock.advance(SECOND);
        assert!(sleep.now_or_never().is_some());
        assert_eq!(clock.now().millis(), 7000);
    }

    #[test]
    fn a_sleep_that_has_ended_stays_so_when_the_clock_goes_back() {
        let clock = clock();
        let sleep = clock.sleep(SECOND);
        clock.advance(SECOND);
        clock.set(Timestamp::from_millis(0));
        assert!(sleep.now_or_never().is_some());
        assert_eq!(clock.now().millis(), 0);
    }

    #[test]
    fn only_a_sleep_of_nothing_ends_by_itself() {
        assert!(clock().sleep(Duration::ZERO).now_or_never().is_some());
        assert!(clock().sleep(Duration::from_nanos(1)).now_or_never().is_none());
        assert!(clock().sleep(Duration::MAX).now_or_never().is_none());
    }

    #[test]
    fn an_abandoned_sleep_no_longer_counts() {
        let clock = clock();
        let (short, _long) = (clock.sleep(SECOND), clock.sleep(SECOND * 3));
        assert_eq!(clock.next_deadline(), Some(clock.now() + SECOND));
        drop(short);
        assert_eq!(clock.next_deadline(), Some(clock.now() + SECOND * 3));
        assert!(clock.until_asleep(2).now_or_never().is_none());
    }

    #[tokio::test]
    async fn a_test_can_wait_for_a_task_to_fall_asleep() {
        let clock = clock();
        let same = clock.clone();
        let task = tokio::spawn(async move {
            same.sleep(SECOND).await;
            same.now()
        });
        clock.until_asleep(1).await;
        clock.advance(SECOND);
        assert_eq!(task.await.unwrap().millis(), 6000);
    }
}
