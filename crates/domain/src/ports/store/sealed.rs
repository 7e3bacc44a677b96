use async_trait::async_trait;

use super::StoreResult;
use crate::records::{ContentId, Place, Sealed};

/// Content rows, the store's secret, and the walk over every sealed value that rotation needs.
#[async_trait]
pub trait SealedRows {
    /// The store's secret. If it has none yet, `candidate` becomes it.
    async fn ensure_secret(&mut self, candidate: &Sealed) -> StoreResult<Sealed>;

    /// Writes new content rows.
    async fn insert_contents(&mut self, contents: &[(ContentId, Sealed)]) -> StoreResult<()>;

    /// The content rows with these ids.
    async fn contents(&mut self, ids: &[ContentId]) -> StoreResult<Vec<(ContentId, Sealed)>>;

    /// Deletes these content rows.
    async fn delete_contents(&mut self, ids: &[ContentId]) -> StoreResult<()>;

    /// How many sealed values there are, in all apps.
    async fn count_sealed(&mut self) -> StoreResult<u64>;

    /// The next sealed values after `after`, of all apps, by rising [`Place`]: at most `limit`,
    /// and none only at the end.
    async fn sealed_after(
        &mut self,
        after: Option<Place>,
        limit: usize,
    ) -> StoreResult<Vec<(Place, Sealed)>>;

    /// Writes each new value only where the old one still is, and says how many that was.
    async fn reseal(&mut self, changes: &[Reseal]) -> StoreResult<u64>;
}

/// A sealed value to be replaced, unless it has changed or gone meanwhile.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reseal {
    /// Where it is.
    pub place: Place,
    /// What was read there.
    pub old: Sealed,
    /// What to put there.
    pub new: Sealed,
}
