use async_trait::async_trait;

use super::StoreResult;
use crate::RecipientId;
use crate::records::{AppKey, Recipient, RecipientKey};

/// Recipients and their preferences.
#[async_trait]
pub trait RecipientRows {
    /// Those of `ids` that exist.
    async fn find_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>>;

    /// The recipients with these keys.
    async fn recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>>;

    /// Locks every one of `ids`, making those that are new. It returns them all or fails.
    async fn lock_named_recipients(
        &mut self,
        app: AppKey,
        ids: &[RecipientId],
    ) -> StoreResult<Vec<Recipient>>;

    /// Locks the recipients with these keys.
    async fn lock_recipients(&mut self, keys: &[RecipientKey]) -> StoreResult<Vec<Recipient>>;

    /// The preferences, as JSON, of those who have any. It is cheap when few do.
    async fn preferences(
        &mut self,
        keys: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, String)>>;

    /// Writes a recipient's preferences, or with `None` removes them.
    async fn save_preferences(&mut self, key: RecipientKey, json: Option<&str>) -> StoreResult<()>;

    /// Deletes a recipient with their devices, preferences, topics, marks and waiting webhooks.
    /// The caller has dealt with their notifications and deliveries.
    async fn delete_recipient(&mut self, key: RecipientKey) -> StoreResult<()>;
}
