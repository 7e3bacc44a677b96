//! What can go wrong.

/// A failure of the sandbox itself.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The port could not be opened, or a file could not be written.
    #[error("the sandbox could not open its port or write its files: {0}")]
    Io(#[from] std::io::Error),
    /// A key or certificate could not be made.
    #[error("the sandbox could not make its credentials: {0}")]
    Credentials(String),
    /// What was waited for did not happen within [`Builder::patience`](crate::Builder::patience).
    #[error("gave up waiting after {pushes} pushes; the last refusal was: {}", last_refusal.as_deref().unwrap_or("none"))]
    #[non_exhaustive]
    TimedOut {
        /// How many pushes had arrived.
        pushes: u64,
        /// The newest refusal, which is often the reason.
        last_refusal: Option<String>,
    },
}

impl Error {
    pub(crate) fn credentials(cause: impl ToString) -> Self {
        Self::Credentials(cause.to_string())
    }
}
