//! That one key makes one notification, or one broadcast, for as long as it is held.

use uuid::Uuid;

use crate::ledger::Ledger;
use crate::origin::Origin;
use crate::{Call, Millis, Name, Outcome, Rule, Span, Verdict};

/// A key, with its recipient unless it is a broadcast's.
type Key = (Option<Name>, Name);

struct Holder {
    key: Key,
    id: Uuid,
    created: Span,
    until: Millis,
}

pub(super) fn check(ledger: &Ledger<'_>, verdict: &mut Verdict) {
    let skew = ledger.settings.skew;
    let own = ledger.notifications.values().filter(|story| story.facts.broadcast_id.is_none());
    let own = own.map(|story| (story.facts.id, story.origin, story.facts.deduplicate_until));
    let broadcasts = ledger.broadcasts.iter().map(|(id, (origin, readings))| {
        let shown = &readings[0].shown;
        let start = shown.created_at.max(shown.send_at.unwrap_or(shown.created_at));
        (*id, *origin, start + ledger.settings.keep_keys)
    });
    let mut holders = Vec::new();
    for (id, origin, until) in own.chain(broadcasts) {
        if let Origin::Known(call, created) = origin {
            holders.extend(key_of(call).map(|key| Holder { key, id, created, until }));
        }
    }

    holders.sort_by_key(|holder| (holder.key, holder.created.began));
    for (first, second) in holders.iter().zip(holders.iter().skip(1)) {
        let within = |one: &Holder, other: &Holder| one.created.ended + skew < other.until;
        let either_order = first.created.precedes(second.created) || within(first, second);
        if first.key == second.key && within(second, first) && either_order {
            let detail = format!("{} still held its key {:?}", first.id, first.key.1);
            verdict.report(Rule::KeyBroken, second.id, detail);
        }
    }

    holders.sort_by_key(|holder| holder.id);
    for call in &ledger.history.calls {
        let Outcome::Duplicate(id) = call.outcome else { continue };
        let Ok(at) = holders.binary_search_by_key(&id, |holder| holder.id) else { continue };
        if key_of(call) != Some(holders[at].key) || call.span.began - skew >= holders[at].until {
            let detail = format!("it answered a repeat at {} without its key", call.span.began);
            verdict.report(Rule::KeyBroken, id, detail);
        }
    }
}

fn key_of(call: &Call) -> Option<Key> {
    call.submission().and_then(|(recipient, asked)| Some((recipient, asked.key?)))
}
