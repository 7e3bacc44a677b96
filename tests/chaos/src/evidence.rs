//! What a finding rests on. A run of real processes cannot be replayed, so it is shown at once.

use pushwell_checker::{History, Request, Uuid};

/// All that concerns a notification, in order of time: its attempts and pushes, and the faults and
/// its recipient's registrations from shortly before it until its last attempt.
pub(crate) fn timeline(history: &History, id: Uuid) -> Vec<String> {
    let readings = history.notifications.iter().filter(|reading| reading.shown.id == id);
    let Some(last) = readings.max_by_key(|reading| reading.span.began) else { return Vec::new() };
    let notification = &last.shown;
    let mut events = vec![(notification.created_at, "created".to_owned())];
    for delivery in &notification.deliveries {
        let describe = |attempt| format!("{:?} {attempt:?}", delivery.device_id);
        events.extend(delivery.log.iter().map(|attempt| (attempt.started_at, describe(attempt))));
    }
    let pushes = history.pushes.iter().filter(|push| push.notification == id);
    events.extend(pushes.map(|push| (push.at, format!("{:?} to {:?}", push.answer, push.token))));

    let from = notification.created_at - history.settings.lease;
    let until = events.iter().map(|(at, _)| *at).max().unwrap_or(from);
    let faults = history.faults.iter().map(|fault| (fault.span, format!("{:?}", fault.kind)));
    let calls = history.calls.iter().filter(|call| match call.request {
        Request::Register { recipient, .. } => Some(recipient) == notification.recipient,
        Request::Cancel { id: cancelled, .. } => cancelled == id,
        _ => false,
    });
    let calls = calls.map(|call| (call.span, format!("{:?} {:?}", call.outcome, call.request)));
    for (span, what) in faults.chain(calls) {
        if span.ended >= from && span.began <= until {
            events.push((span.began, format!("until {}: {what}", span.ended)));
        }
    }
    events.sort();
    events.into_iter().map(|(at, what)| format!("{at} {what}")).collect()
}
