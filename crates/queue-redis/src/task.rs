//! What the background tasks have in common.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

/// A task that starts when it is first needed, and ends with its owner.
#[derive(Default)]
pub(crate) struct LazyTask(OnceLock<AbortOnDropHandle<()>>);

impl LazyTask {
    /// Outside a runtime this does nothing, and a later call starts the task.
    pub(crate) fn start<F>(&self, work: impl FnOnce() -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        if self.0.get().is_none()
            && let Ok(runtime) = Handle::try_current()
        {
            self.0.get_or_init(|| AbortOnDropHandle::new(runtime.spawn(work())));
        }
    }
}

/// The pauses between attempts to connect.
#[derive(Default)]
pub(crate) struct Backoff(Duration);

impl Backoff {
    const SHORTEST: Duration = Duration::from_millis(50);
    const LONGEST: Duration = Duration::from_secs(1);

    pub(crate) async fn pause(&mut self) {
        self.0 = (self.0 * 2).clamp(Self::SHORTEST, Self::LONGEST);
        tokio::time::sleep(self.0).await;
    }
}
