use async_trait::async_trait;

use super::StoreResult;
use crate::records::{AppKey, Broadcast, Fingerprint, Recipient, RecipientKey};
use crate::{BroadcastId, Topic};

/// Broadcasts.
#[async_trait]
pub trait BroadcastRows {
    /// Writes a broadcast, new or not. A `key` that another has is a [`Conflict`](super::StoreError::Conflict).
    async fn save_broadcast(&mut self, broadcast: &Broadcast) -> StoreResult<()>;

    /// The broadcasts with these ids, of any app.
    async fn broadcasts(&mut self, ids: &[BroadcastId]) -> StoreResult<Vec<Broadcast>>;

    /// Locks a broadcast.
    async fn lock_broadcast(&mut self, id: BroadcastId) -> StoreResult<Option<Broadcast>>;

    /// Locks the broadcast that holds this idempotency key.
    async fn lock_broadcast_by_key(&mut self, key: Fingerprint) -> StoreResult<Option<Broadcast>>;

    /// Up to `limit` of the app's broadcasts, by falling id, from just before `before`.
    async fn list_broadcasts(
        &mut self,
        app: AppKey,
        before: Option<BroadcastId>,
        limit: usize,
    ) -> StoreResult<Vec<Broadcast>>;

    /// Up to `limit` of the app's scheduled and running broadcasts, by rising `due_at` and id.
    async fn open_broadcasts(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Broadcast>>;

    /// Whether any of a broadcast's notifications still has content.
    async fn broadcast_content_in_use(&mut self, id: BroadcastId) -> StoreResult<bool>;

    /// Deletes a broadcast and its tallies.
    async fn delete_broadcast(&mut self, id: BroadcastId) -> StoreResult<()>;
}

/// Who belongs to which topic.
#[async_trait]
pub trait TopicRows {
    /// Adds recipients to a topic. One who is there already stays.
    async fn subscribe(
        &mut self,
        app: AppKey,
        topic: &Topic,
        recipients: &[RecipientKey],
    ) -> StoreResult<()>;

    /// Takes recipients out of a topic.
    async fn unsubscribe(
        &mut self,
        app: AppKey,
        topic: &Topic,
        recipients: &[RecipientKey],
    ) -> StoreResult<()>;

    /// Up to `limit` recipients of a topic, or with `None` of all who have an active device, by
    /// rising key, from just after `after`.
    async fn audience(
        &mut self,
        app: AppKey,
        topic: Option<&Topic>,
        after: Option<RecipientKey>,
        limit: usize,
    ) -> StoreResult<Vec<Recipient>>;

    /// Up to `limit` of a recipient's topics, in the order of their bytes, from just after `after`.
    async fn topics_of(
        &mut self,
        recipient: RecipientKey,
        after: Option<&Topic>,
        limit: usize,
    ) -> StoreResult<Vec<Topic>>;
}
