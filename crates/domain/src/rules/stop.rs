//! What can happen to a notification once it is accepted: cancelled, read, deleted, resolved,
//! withdrawn or erased. The caller passes [`Notification::stopped`] on to its open deliveries.

use std::time::Duration;

use super::accept::{Accepted, holds_key};
use crate::delivery::{State, Stop};
use crate::records::{Delivery, Inbox, Notification, Phase, Resolution};
use crate::time::DAY;
use crate::{Category, Content, Priority, Timestamp};

/// A phone that is offline still shows the notification, so a withdrawal is worth a longer wait.
const WITHDRAWAL_TTL: Duration = DAY;

/// Stops it. The first reason stands.
pub fn stop(notification: &mut Notification, reason: Stop, now: Timestamp) {
    notification.stopped.get_or_insert((reason, now));
}

/// Cancels it. If it was still scheduled, it never enters history.
pub fn cancel(notification: &mut Notification, now: Timestamp) {
    stop(notification, Stop::Cancelled, now);
    if notification.phase == Phase::Scheduled {
        notification.phase = Phase::Released;
    }
}

/// Marks its history entry read, which stops it.
pub fn mark_read(notification: &mut Notification, now: Timestamp) {
    if notification.inbox == Inbox::Unread {
        (notification.inbox, notification.read_at) = (Inbox::Read, Some(now));
        stop(notification, Stop::Read, now);
    }
}

/// Marks its history entry unread. It stays stopped.
pub fn mark_unread(notification: &mut Notification) {
    if notification.inbox == Inbox::Read {
        (notification.inbox, notification.read_at) = (Inbox::Unread, None);
    }
}

/// Deletes its history entry and gives up its content. The tombstone stays.
pub fn delete(notification: &mut Notification, now: Timestamp) {
    (notification.inbox, notification.has_content) = (Inbox::Absent, false);
    stop(notification, Stop::Deleted, now);
}

/// Records that its event is over, which stops it. History stays.
pub fn resolve(notification: &mut Notification, now: Timestamp) {
    notification.resolved_at.get_or_insert(now);
    stop(notification, Stop::Resolved, now);
}

/// Writes a resolution to a notification that has its key, and says whether to withdraw it too.
pub fn apply_resolution(
    notification: &mut Notification,
    mark: &Resolution,
    now: Timestamp,
) -> bool {
    if notification.occurred_at <= mark.occurred_at {
        resolve(notification, now);
    }
    mark.withdraw_until >= Some(notification.occurred_at) && begin_withdrawal(notification)
}

/// Notes that the notification is being withdrawn, and says whether this is the first time.
pub fn begin_withdrawal(notification: &mut Notification) -> bool {
    !std::mem::replace(&mut notification.withdrawn, true)
}

/// Whether the delivery's phone may be showing its notification. Expo has usually passed a push on
/// long before its receipt is read.
pub fn may_be_shown(delivery: &Delivery) -> bool {
    matches!(delivery.life.state, State::Accepted | State::Ticketed)
}

/// The background push that asks an app to take `original` off the screen.
pub fn withdrawal(original: &Notification, now: Timestamp) -> (Accepted, Content) {
    let content = Content {
        category: original.category.clone(),
        background: true,
        priority: Priority::Normal,
        withdraws: Some(original.id),
        ..Content::default()
    };
    let accepted = Accepted {
        category: original.category.clone(),
        wants_history: false,
        created_at: now,
        occurred_at: now,
        send_at: None,
        expires_at: now + WITHDRAWAL_TTL,
        deduplicate_until: now,
    };
    (accepted, content)
}

/// What is left of a notification when its recipient is erased: a tombstone that says nothing of
/// them, if it still holds a key, and otherwise nothing.
pub fn erase(mut notification: Notification, now: Timestamp) -> Option<Notification> {
    notification.key.filter(|_| holds_key(notification.deduplicate_until, now))?;
    delete(&mut notification, now);
    Some(Notification {
        recipient: None,
        only_device: None,
        category: Category::default(),
        phase: Phase::Trimmed,
        resolution: None,
        read_at: None,
        resolved_at: None,
        skipped: Vec::new(),
        ..notification
    })
}
