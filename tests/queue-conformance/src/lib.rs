//! What every queue must do, written once. An adapter implements [`Deployment`] and calls
//! [`conformance!`].

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "these are tests")]

pub mod entries;
pub mod support;
pub mod waking;

use pushwell_domain::ports::queue::Queue;

/// One installation of Pushwell, which shares nothing with any other.
pub trait Deployment {
    /// The adapter under test.
    type Queue: Queue;

    /// A new installation.
    fn new() -> Self;

    /// The queue as one more of its processes has it.
    fn process(&self) -> Self::Queue;
}

/// Declares a test for each case of the suite, against a [`Deployment`].
#[macro_export]
macro_rules! conformance {
    ($deployment:ty) => {
        $crate::conformance!($deployment:
            entries::due_entries_come_out_once_and_earliest_first
            entries::an_entry_stays_until_its_time
            entries::a_repeated_entry_moves_to_its_new_time
            entries::routes_lanes_and_deployments_are_apart
            entries::announcements_reach_other_processes_in_order
            entries::racing_takers_share_out_a_backlog
            entries::each_app_gets_its_recovery_turn
            waking::an_announcement_wakes_this_process_at_once
            waking::an_announcement_wakes_every_other_process
            waking::a_refill_wakes_other_processes
            waking::every_app_of_a_process_is_woken
            waking::a_wake_outlasts_an_abandoned_wait
            waking::an_announcement_before_the_first_wait_is_not_missed
        );
    };
    ($deployment:ty: $($module:ident::$case:ident)+) => {$(
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $case() {
            $crate::support::bounded($crate::$module::$case::<$deployment>()).await;
        }
    )+};
}
