//! One life of one process: its clock, its ids, and its crash or freeze.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use pushwell_checker::{FaultKind, Millis, Uuid};
use pushwell_domain::Timestamp;
use pushwell_domain::delivery::Jitter;
use pushwell_domain::ports::clock::{Clock, Entropy};
use tokio_util::sync::CancellationToken;

use crate::world::{World, lock};

/// The chance of a crash, and of a freeze, at an ordinary await.
pub(super) const ORDINARY: f64 = 0.0008;
/// Their chance on either side of a provider call, where they matter most.
pub(super) const CRITICAL: f64 = 0.025;

pub(crate) struct Process {
    pub(crate) world: Arc<World>,
    /// Cancelled when it crashes.
    pub(crate) death: CancellationToken,
    /// Whether it is spared every fault and delay, so that it sees the store at an exact instant.
    pub(super) is_observer: bool,
    skew: Millis,
    frozen_until: AtomicI64,
    /// The time and the count of its last id.
    last_id: Mutex<(Millis, u128)>,
}

impl Process {
    pub(crate) fn new(world: &Arc<World>) -> Self {
        let most = world.plan.settings.skew;
        Self {
            world: world.clone(),
            death: CancellationToken::new(),
            is_observer: false,
            skew: world.dice.pick(&[-most, 0, most]),
            frozen_until: AtomicI64::new(0),
            last_id: Mutex::default(),
        }
    }

    pub(crate) fn observer(world: &Arc<World>) -> Self {
        Self { is_observer: true, skew: 0, ..Self::new(world) }
    }

    /// A place where the process may crash or freeze. A dead one never gets past it.
    pub(super) async fn checkpoint(&self, risk: f64) {
        let (world, rates) = (&self.world, self.world.plan.rates);
        if !self.death.is_cancelled() && self.frozen_until.load(Relaxed) <= world.now() {
            if world.strikes(risk * rates.crash) {
                world.fault(FaultKind::Crash, "crash", 0);
                self.death.cancel();
            } else if world.strikes(risk * rates.freeze) {
                let lasts = world.dice.within(1..2 * world.plan.settings.lease);
                world.fault(FaultKind::Freeze, "freeze", lasts);
                self.frozen_until.store(world.now() + lasts, Relaxed);
            }
        }
        while let left @ 1.. = self.frozen_until.load(Relaxed) - world.now() {
            world.sleep(left).await;
        }
        if self.death.is_cancelled() {
            std::future::pending::<()>().await;
        }
    }

    /// Runs `work`, unless the process dies first.
    pub(crate) async fn unless_dead<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! { biased; () = self.death.cancelled() => None, done = work => Some(done) }
    }
}

#[async_trait]
impl Clock for Process {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.world.now() + self.skew)
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
        self.checkpoint(ORDINARY).await;
    }
}

impl Entropy for Process {
    fn id(&self, now: Timestamp) -> Uuid {
        let mut last = lock(&self.last_id);
        *last = (last.0.max(now.millis()), last.1 + 1);
        let time = u128::from(last.0.unsigned_abs());
        let random = u128::from(self.world.dice.bits() >> 16);
        Uuid::from_u128(time << 80 | 7 << 76 | 0b10 << 62 | last.1 << 48 | random)
    }

    fn jitter(&self) -> Jitter {
        Jitter::new(self.world.dice.bits() as u16)
    }
}
