//! The port to an app's webhook receiver. Outside the stability promise.

use async_trait::async_trait;

use crate::Timestamp;
use crate::records::Webhook;

/// Signs and posts one app's webhooks.
#[cfg_attr(feature = "mocks", mockall::automock)]
#[async_trait]
pub trait WebhookSender: Send + Sync + 'static {
    /// Posts the webhook as of `now`. The engine bounds the time that this may take.
    async fn post(&self, webhook: &Webhook, now: Timestamp) -> Result<(), WebhookError>;
}

/// Why a receiver did not take a webhook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    /// It answered, but not with a 2xx.
    #[error("the receiver answered {0}")]
    Refused(u16),
    /// It did not answer.
    #[error("the receiver did not answer")]
    Unreachable,
}
