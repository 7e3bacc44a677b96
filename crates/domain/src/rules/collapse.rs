//! Superseding: of two notifications with one collapse key, the later event wins.

use std::collections::{BTreeMap, BTreeSet};

use crate::NotificationId;
use crate::records::CollapseMark;

/// What follows when notifications with collapse keys arrive.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Contest {
    /// The marks to store.
    pub marks: Vec<CollapseMark>,
    /// The notifications, old or arriving, that have lost to a later one.
    pub superseded: BTreeSet<NotificationId>,
}

/// Sets the marks of arriving notifications against the stored ones. The order does not matter.
pub fn contest(stored: Vec<CollapseMark>, arriving: Vec<CollapseMark>) -> Contest {
    let (mut winners, mut superseded) = (BTreeMap::new(), BTreeSet::new());
    for mark in stored.into_iter().chain(arriving) {
        let slot = (mark.recipient, mark.key);
        let winner = match winners.remove(&slot) {
            None => mark,
            Some(holder) => {
                let mut pair = [holder, mark];
                pair.sort_by_key(|mark: &CollapseMark| (mark.occurred_at, mark.notification));
                let [loser, winner] = pair;
                superseded.insert(loser.notification);
                winner
            }
        };
        winners.insert(slot, winner);
    }
    Contest { marks: winners.into_values().collect(), superseded }
}
