//! A bounded channel from tasks to threads. Tasks wait for room without blocking, and threads wait
//! for jobs without a runtime, with a timeout if they like.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::job::Job;

const CAPACITY: usize = 256;

pub(crate) struct Mailbox {
    room: Semaphore,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    idle_threads: usize,
    nudged: bool,
    closed: bool,
}

/// What a thread finds.
pub(super) enum Mail {
    Job(Job),
    /// The time ran out, or there was a nudge.
    Nothing,
    /// There will be no more.
    Closed,
}

/// Whether a thread was free for a job.
#[derive(PartialEq, Eq)]
pub(super) enum Posted {
    Taken,
    Queued,
}

impl Mailbox {
    pub(super) fn new() -> Self {
        Self { room: Semaphore::new(CAPACITY), state: Mutex::default(), changed: Condvar::new() }
    }

    pub(super) async fn post(&self, job: Job) -> Posted {
        // The semaphore is never closed. `take` gives the permit back.
        if let Ok(permit) = self.room.acquire().await {
            permit.forget();
        }
        let mut state = self.state();
        state.jobs.push_back(job);
        let free = state.jobs.len() <= state.idle_threads;
        drop(state);
        self.changed.notify_one();
        if free { Posted::Taken } else { Posted::Queued }
    }

    /// Waits for the next job. Those posted before closing are still handed out.
    pub(super) fn take(&self, timeout: Option<Duration>) -> Mail {
        let is_quiet = |state: &mut State| {
            state.jobs.is_empty() && !state.closed && !mem::take(&mut state.nudged)
        };
        let mut state = self.state();
        state.idle_threads += 1;
        let mut state = match timeout {
            Some(timeout) => {
                let woken = self.changed.wait_timeout_while(state, timeout, is_quiet);
                woken.unwrap_or_else(PoisonError::into_inner).0
            }
            None => {
                self.changed.wait_while(state, is_quiet).unwrap_or_else(PoisonError::into_inner)
            }
        };
        state.idle_threads -= 1;
        match state.jobs.pop_front() {
            Some(job) => {
                drop(state);
                self.room.add_permits(1);
                Mail::Job(job)
            }
            None if state.closed => Mail::Closed,
            None => Mail::Nothing,
        }
    }

    /// Ends a thread's present or next wait, so that it chooses its timeout again.
    pub(crate) fn nudge(&self) {
        self.state().nudged = true;
        self.changed.notify_one();
    }

    pub(super) fn close(&self) {
        self.state().closed = true;
        self.changed.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
