//! Why Redis did not do what it was asked, in words that are safe to log.

use std::time::Duration;

use pushwell_domain::ports::queue::QueueError;
use redis::{ErrorKind, RedisError, RedisResult};

pub(crate) enum Failure {
    /// The connection is of no more use.
    Broken(QueueError),
    /// Redis refused this command, and may well take the next.
    Refused(QueueError),
}

impl Failure {
    pub(crate) fn into_error(self) -> QueueError {
        let (Self::Broken(error) | Self::Refused(error)) = self;
        error
    }
}

impl From<RedisError> for Failure {
    fn from(error: RedisError) -> Self {
        // A reply's text can quote the command, and so the password. Only its code is kept.
        let reason = match (error.kind(), error.code()) {
            (ErrorKind::AuthenticationFailed, _) | (_, Some("NOAUTH" | "WRONGPASS")) => {
                "Redis did not accept the user and password in queue.url".to_owned()
            }
            (_, Some(code)) => format!("Redis answered {code}"),
            (ErrorKind::Io, None) => format!("Redis cannot be reached: {error}"),
            (_, None) => "Redis gave a reply that makes no sense".to_owned(),
        };
        match error.code() {
            // A full Redis must go on serving `take`, which is what empties it.
            Some("OOM" | "NOPERM" | "WRONGTYPE" | "ERR") => Self::Refused(QueueError(reason)),
            _ => Self::Broken(QueueError(reason)),
        }
    }
}

/// Gives an exchange with Redis so long to finish.
pub(crate) async fn within<T>(
    limit: Duration,
    exchange: impl Future<Output = RedisResult<T>>,
) -> Result<T, Failure> {
    let late = |_| Failure::Broken(QueueError(format!("Redis did not answer within {limit:?}")));
    Ok(tokio::time::timeout(limit, exchange).await.map_err(late)??)
}
