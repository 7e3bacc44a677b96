//! How much one worker may have in flight on one route: slow start, and the rate limit.

use std::time::Duration;

use crate::delivery::Outcome;
use crate::{DeliveryPolicy, ProviderTraits, Timestamp};

/// The requests that a worker starts a route with.
const FIRST_REQUESTS: usize = 20;
/// Enough for one commit of many callers. A larger batch is in no hurry.
const MOST_SPARE: usize = 100;
/// How much of a rate limit may be saved up and spent at once.
const BURST: Duration = Duration::from_millis(100);
const NANOS_IN_A_MILLI: i128 = 1_000_000;

/// One worker's use of one route.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Throttle {
    in_flight: usize,
    /// Each success lets one more push be in flight, so the window doubles with every round trip.
    successes: usize,
    /// The time, in nanoseconds, up to which the rate limit has been spent.
    spent_until: Option<i128>,
}

impl Throttle {
    /// How many pushes may start at `now`.
    pub fn allowance(
        &self,
        policy: &DeliveryPolicy,
        traits: &ProviderTraits,
        now: Timestamp,
    ) -> usize {
        let Some(pace) = Pace::of(traits) else { return self.room(policy, traits) };
        let saved = (nanos(now) - self.spent_from(&pace, now)) / pace.interval;
        if saved < pace.least {
            0
        } else {
            self.room(policy, traits).min(usize::try_from(saved).unwrap_or(0))
        }
    }

    /// How much of the allowance may be set aside for notifications that are yet to come. The
    /// rest is for whatever else falls due meanwhile.
    pub fn spare(&self, policy: &DeliveryPolicy, traits: &ProviderTraits, now: Timestamp) -> usize {
        (self.allowance(policy, traits, now) / 2).min(MOST_SPARE)
    }

    /// When more pushes may start, or `None` if that must wait for one to end.
    pub fn ready_at(
        &self,
        policy: &DeliveryPolicy,
        traits: &ProviderTraits,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let paced = Pace::of(traits).map_or(now, |pace| {
            let ready = self.spent_from(&pace, now) + pace.least * pace.interval;
            let millis = (ready + NANOS_IN_A_MILLI - 1).div_euclid(NANOS_IN_A_MILLI);
            Timestamp::from_millis(i64::try_from(millis).unwrap_or(i64::MAX))
        });
        (self.room(policy, traits) > 0).then_some(paced.max(now))
    }

    /// Records that `count` pushes have started.
    pub fn start(&mut self, count: usize, traits: &ProviderTraits, now: Timestamp) {
        self.in_flight += count;
        self.spent_until = Pace::of(traits)
            .map(|pace| self.spent_from(&pace, now) + count as i128 * pace.interval);
    }

    /// Records that one has ended.
    pub fn finish(&mut self, outcome: &Outcome) {
        self.in_flight = self.in_flight.saturating_sub(1);
        let succeeded = matches!(outcome, Outcome::Accepted | Outcome::Ticketed(_));
        self.successes = self.successes.saturating_add(succeeded.into());
    }

    /// Starts slowly again, as after a hold.
    pub fn restart(&mut self) {
        self.successes = 0;
    }

    fn room(&self, policy: &DeliveryPolicy, traits: &ProviderTraits) -> usize {
        let window =
            FIRST_REQUESTS.saturating_mul(traits.batch_size.get()).saturating_add(self.successes);
        window.min(policy.concurrency).saturating_sub(self.in_flight)
    }

    /// At most one burst before `now`. What lies more than a burst after it is forgotten: the clock
    /// has stepped back, and the route must not wait for it to catch up.
    fn spent_from(&self, pace: &Pace, now: Timestamp) -> i128 {
        let burst = pace.burst * pace.interval;
        let full = nanos(now) - burst;
        let spent = self.spent_until.filter(|spent| *spent <= nanos(now) + burst);
        spent.map_or(full, |spent| spent.max(full))
    }
}

/// The time at which pushes that start `now` count against a rate limit. It is when they were
/// claimed, so that a route loses none of its rate to a slow store, but at most one burst ago.
pub fn charged_at(claimed_at: Timestamp, now: Timestamp) -> Timestamp {
    claimed_at.max(now - BURST)
}

struct Pace {
    /// Nanoseconds for each push.
    interval: i128,
    /// The most pushes at once.
    burst: i128,
    /// The fewest at once, so that a provider that takes batches gets them.
    least: i128,
}

impl Pace {
    fn of(traits: &ProviderTraits) -> Option<Self> {
        let interval = i128::from(1_000_000_000_u32.div_ceil(traits.rate_limit?.get()));
        let burst = (BURST.as_nanos() as i128 / interval).max(1);
        Some(Self { interval, burst, least: (burst / 2).clamp(1, traits.batch_size.get() as i128) })
    }
}

fn nanos(time: Timestamp) -> i128 {
    i128::from(time.millis()) * NANOS_IN_A_MILLI
}
