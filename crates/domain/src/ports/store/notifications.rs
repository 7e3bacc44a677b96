use async_trait::async_trait;

use super::StoreResult;
use crate::records::{AppKey, Fingerprint, Notification, Position, RecipientKey, Resolution};
use crate::{Category, NotificationId, Timestamp};

/// Notifications, which are also history entries and tombstones.
#[async_trait]
pub trait NotificationRows {
    /// Writes new notifications. A `key` that another has is a [`Conflict`](super::StoreError::Conflict).
    async fn insert_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()>;

    /// Writes what can change: `recipient`, `only_device`, `category`, `phase`, `inbox`,
    /// `has_content`, `key`, `resolution`, `read_at`, `resolved_at`, `stopped`, `withdrawn` and
    /// `skipped`. Each comes at most once.
    async fn save_notifications(&mut self, notifications: &[Notification]) -> StoreResult<()>;

    /// Deletes these notifications, and nothing that refers to them.
    async fn delete_notifications(&mut self, ids: &[NotificationId]) -> StoreResult<()>;

    /// The notifications with these ids, of any app.
    async fn notifications(&mut self, ids: &[NotificationId]) -> StoreResult<Vec<Notification>>;

    /// The notifications that hold these idempotency keys.
    async fn notifications_by_key(
        &mut self,
        keys: &[Fingerprint],
    ) -> StoreResult<Vec<Notification>>;

    /// A page of one recipient's notifications, by falling [`Notification::position`]. Without a
    /// category its cost does not grow with their number.
    async fn notifications_of(&mut self, listing: &Listing) -> StoreResult<Vec<Notification>>;

    /// How many unread entries each has. Those with none may be left out.
    async fn unread_counts(
        &mut self,
        recipients: &[RecipientKey],
    ) -> StoreResult<Vec<(RecipientKey, u64)>>;

    /// The positions of the app's first `limit` scheduled notifications, earliest first.
    async fn scheduled(&mut self, app: AppKey, limit: usize) -> StoreResult<Vec<Position>>;

    /// Up to `limit` notifications that `mark` has yet to be written to, by rising recipient and
    /// id, from just after `after`. They have its key, its recipient if it has one, and either no
    /// `resolved_at` and an `occurred_at` no later than its own, or no `withdrawn` and an
    /// `occurred_at` no later than its `withdraw_until`.
    async fn unresolved(
        &mut self,
        mark: &Resolution,
        after: Option<(RecipientKey, NotificationId)>,
        limit: usize,
    ) -> StoreResult<Vec<Notification>>;

    /// Up to `limit` candidates for cleanup whose time, as `what` names it, is no later than
    /// `until`, by rising time and id, from just after `after`. Each comes with its recipient.
    async fn expiring(
        &mut self,
        app: AppKey,
        what: Expiring,
        until: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> StoreResult<Vec<(Position, Option<RecipientKey>)>>;
}

/// Which of a recipient's notifications to list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listing {
    /// Whose.
    pub recipient: RecipientKey,
    /// Which.
    pub shelf: Shelf,
    /// Only of this category.
    pub category: Option<Category>,
    /// Only those at a lower position.
    pub before: Option<Position>,
    /// How many at most.
    pub limit: usize,
}

/// A part of a recipient's notifications.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shelf {
    /// All of them.
    All,
    /// Those in history.
    History,
    /// Those in history and unread.
    Unread,
}

/// What cleanup is looking to remove.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiring {
    /// Released notifications, by `release_at`.
    Deliveries,
    /// Notifications in history, by `release_at`.
    History,
    /// Trimmed notifications, by `deduplicate_until`.
    Tombstones,
}
