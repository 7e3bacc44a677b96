use async_trait::async_trait;

use super::StoreResult;
use crate::Timestamp;
use crate::records::{AppKey, CollapseMark, Fingerprint, RecipientKey, Resolution};

/// Resolutions and collapse marks.
#[async_trait]
pub trait MarkRows {
    /// For each pair, the key's resolution for the whole app, and that for the recipient if one is given.
    async fn resolutions(
        &mut self,
        keys: &[(Fingerprint, Option<RecipientKey>)],
    ) -> StoreResult<Vec<Resolution>>;

    /// Writes a resolution, in place of any with the same key and recipient.
    async fn save_resolution(&mut self, resolution: &Resolution) -> StoreResult<()>;

    /// Up to `limit` of the app's resolutions that are not swept.
    async fn unswept_resolutions(
        &mut self,
        app: AppKey,
        limit: usize,
    ) -> StoreResult<Vec<Resolution>>;

    /// Sets `swept`, unless `occurred_at` or `withdraw_until` has changed meanwhile.
    async fn finish_sweep(&mut self, resolution: &Resolution) -> StoreResult<()>;

    /// The collapse marks of these recipients and keys.
    async fn collapse_marks(
        &mut self,
        keys: &[(RecipientKey, Fingerprint)],
    ) -> StoreResult<Vec<CollapseMark>>;

    /// Writes collapse marks, each at most once, in place of any with the same recipient and key.
    async fn save_collapse_marks(&mut self, marks: &[CollapseMark]) -> StoreResult<()>;

    /// Deletes up to `limit` collapse marks, and as many swept resolutions, whose `keep_until` is
    /// no later than `now`. It says how many went.
    async fn delete_marks(
        &mut self,
        app: AppKey,
        now: Timestamp,
        limit: usize,
    ) -> StoreResult<usize>;
}
