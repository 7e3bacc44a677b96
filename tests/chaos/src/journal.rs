//! What is noted for the checker as a round goes on.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use pushwell_checker::{
    Call, Fault, FaultKind, History, Millis, Notification, Outcome, Reading, Request, Span,
};

/// A store may still commit what a process asked of it just before that was killed.
const AFTERMATH: Millis = 1000;

#[derive(Default)]
pub(crate) struct Journal {
    history: Mutex<History>,
    strikes: Mutex<Vec<Span>>,
}

impl Journal {
    pub(crate) fn call(&self, mut span: Span, request: Request, outcome: Outcome) {
        if outcome == Outcome::Unknown {
            span.ended += AFTERMATH;
        }
        lock(&self.history).calls.push(Call { span, request, outcome });
    }

    pub(crate) fn reading(&self, span: Span, shown: Notification) {
        lock(&self.history).notifications.push(Reading { span, shown });
    }

    /// Notes a fault that has just ended.
    pub(crate) fn fault(&self, began: Millis, kind: FaultKind) {
        lock(&self.history).faults.push(Fault { span: Span::new(began, now()), kind });
    }

    /// Notes that whatever was in flight from `began` until now may have lost its outcome.
    pub(crate) fn strike(&self, began: Millis) {
        lock(&self.strikes).push(Span::new(began, now()));
    }

    /// The history but for its settings and pushes, and the strikes.
    pub(crate) fn take(&self) -> (History, Vec<Span>) {
        (std::mem::take(&mut lock(&self.history)), std::mem::take(&mut lock(&self.strikes)))
    }
}

pub(crate) fn now() -> Millis {
    millis(SystemTime::now())
}

pub(crate) fn millis(time: SystemTime) -> Millis {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
