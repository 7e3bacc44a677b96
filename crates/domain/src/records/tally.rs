use crate::delivery::{Code, State};
use crate::{BroadcastId, Provider, Timestamp};

/// How many deliveries ended alike in one stretch of time. Charts and a broadcast's counts read
/// these, so they cost the same on a store of any size.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tally {
    /// The start of the stretch.
    pub period: Timestamp,
    /// Their broadcast.
    pub broadcast: Option<BroadcastId>,
    /// Their provider.
    pub provider: Provider,
    /// Their final state.
    pub state: State,
    /// Its code.
    pub code: Option<Code>,
    /// How many.
    pub count: u64,
}
