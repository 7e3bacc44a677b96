//! All that was seen of one run.

use uuid::Uuid;

use crate::{Broadcast, Call, Code, Millis, Name, Notification, Reading, Span};

/// All that was seen of one app in one run. The lists may be in any order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct History {
    /// How Pushwell was configured.
    pub settings: Settings,
    /// What callers asked. A batch is one call for each item.
    pub calls: Vec<Call>,
    /// What providers saw.
    pub pushes: Vec<Push>,
    /// What the API showed of notifications.
    pub notifications: Vec<Reading<Notification>>,
    /// What it showed of broadcasts.
    pub broadcasts: Vec<Reading<Broadcast>>,
    /// What was done to the system.
    pub faults: Vec<Fault>,
    /// By when everything should have ended. Readings that began at this time or later are the
    /// final ones, and what has none is taken to be gone.
    pub settled_at: Millis,
}

/// Pushwell's settings, and the limits of the recorder's own knowledge. The default has Pushwell's
/// defaults, for processes on the recorder's machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Settings {
    /// `delivery.max_attempts`.
    pub max_attempts: u32,
    /// `delivery.backoff`.
    pub backoff: Vec<Millis>,
    /// `delivery.provider_timeout`.
    pub provider_timeout: Millis,
    /// `delivery.lease`.
    pub lease: Millis,
    /// `retention.deliveries`.
    pub keep_deliveries: Millis,
    /// `retention.deduplication`.
    pub keep_keys: Millis,
    /// The categories with `push = false`.
    pub history_only: Vec<Name>,
    /// The most by which any process's clock differs from the recorder's.
    pub skew: Millis,
    /// The longest that a request takes from a worker that is not frozen to a provider's record.
    pub transit: Millis,
    /// The longest that a due delivery may wait for its first attempt once the faults have stopped.
    pub patience: Millis,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_attempts: 10,
            backoff: vec![30_000, 120_000, 600_000, 1_800_000],
            provider_timeout: 20_000,
            lease: 60_000,
            keep_deliveries: 7 * DAY,
            keep_keys: 30 * DAY,
            history_only: Vec::new(),
            skew: 1,
            transit: 20_000,
            patience: 120_000,
        }
    }
}

pub(crate) const DAY: Millis = 86_400_000;

impl Settings {
    /// The step that follows this attempt. The last one repeats.
    pub(crate) fn backoff_after(&self, attempt: u32) -> Millis {
        let step = self.backoff.get((attempt as usize).saturating_sub(1));
        step.or(self.backoff.last()).copied().unwrap_or(0)
    }
}

/// One message that a provider processed. Leave out one that it surely did not, as on a refused
/// stream or with a stale bearer token, since that is resent within its attempt.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Push {
    /// When it arrived.
    pub at: Millis,
    /// Its `pushwell_id`.
    pub notification: Uuid,
    /// Its delivery: the `apns-id`, or else the one that the notification has for the token's device.
    pub delivery: Uuid,
    /// Where it went, as in [`Request::Register`](crate::Request::Register).
    pub token: Name,
    /// Which of [`Submission::languages`](crate::Submission::languages) it was in, if any.
    pub language: Option<Name>,
    /// Its `pushwell_withdraw`.
    pub withdraws: Option<Uuid>,
    /// Whether the provider passed it on to the phone, whatever it answered.
    pub taken: bool,
    /// What the provider answered, if it did.
    pub answer: Option<Code>,
    /// What its receipt says, if it got a ticket that has one.
    pub receipt: Option<Code>,
    /// The least wait that the answer or receipt asks for: its `Retry-After`, or the provider's floor.
    pub wait: Millis,
}

impl Push {
    /// A push that the provider took, and said so.
    pub fn accepted(at: Millis, notification: Uuid, delivery: Uuid, token: Name) -> Self {
        Self {
            at,
            notification,
            delivery,
            token,
            language: None,
            withdraws: None,
            taken: true,
            answer: Some(Code::Accepted),
            receipt: None,
            wait: 0,
        }
    }

    pub(crate) fn says(&self, code: Code) -> bool {
        self.answer == Some(code) || self.receipt == Some(code)
    }

    pub(crate) fn was_welcomed(&self) -> bool {
        matches!(self.answer, Some(Code::Accepted | Code::Ticketed))
    }
}

/// Something that was done to the system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fault {
    /// From its start until the part was back in service.
    pub span: Span,
    /// What it was.
    pub kind: FaultKind,
}

/// What a [`Fault`] was.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FaultKind {
    /// A process was killed.
    Crash,
    /// A process stood still.
    Freeze,
    /// The store was down, full or failing.
    Store,
    /// Clocks were so far apart that a lease could lapse during its attempt.
    Clock,
    /// The queue was down, or lost entries. That excuses no repeat.
    Queue,
    /// A provider was failing, so that its route may have been held. That excuses no repeat either.
    Provider,
}
