//! The signal that each app's worker in this process waits on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pushwell_domain::records::AppKey;
use tokio::sync::Notify;

#[derive(Default)]
pub(crate) struct Waiters(Mutex<HashMap<AppKey, Arc<Notify>>>);

impl Waiters {
    /// The app's signal. A new one is already set, since anything may have come before it.
    pub(crate) fn of(&self, app: AppKey) -> Arc<Notify> {
        let set_signal = || {
            let signal = Notify::new();
            signal.notify_one();
            Arc::new(signal)
        };
        Arc::clone(self.signals().entry(app).or_insert_with(set_signal))
    }

    pub(crate) fn wake(&self, app: AppKey) {
        if let Some(signal) = self.signals().get(&app) {
            signal.notify_one();
        }
    }

    pub(crate) fn wake_all(&self) {
        self.signals().values().for_each(|signal| signal.notify_one());
    }

    fn signals(&self) -> MutexGuard<'_, HashMap<AppKey, Arc<Notify>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
