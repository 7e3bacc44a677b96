//! Recording how attempts ended. Doing so twice changes nothing, so a commit whose fate is unknown
//! is simply repeated.

use pushwell_domain::delivery::{Effect, Event, Failure, Outcome, Report, State, TokenStanding};
use pushwell_domain::ports::store::distinct;
use pushwell_domain::records::{Delivery, RevokedReason, Route, RouteHealth, RouteKey};
use pushwell_domain::rules::devices::{self, Registry};
use pushwell_domain::rules::health;

use super::attempt::{Answer, Ended};
use crate::error::Attempted;
use crate::unit::Unit;

/// Applies the results, and returns the replies that were news, for their routes to be judged by.
pub(super) async fn settle<'e>(
    unit: &mut Unit<'_>,
    ended: &'e [Ended],
) -> Attempted<Vec<(RouteKey, &'e Report)>> {
    // A dead token may revoke its device, and recipients are locked before deliveries.
    let is_verdict = |each: &&Ended| {
        each.answer
            .report()
            .is_some_and(|report| report.outcome == Outcome::Failed(Failure::Unregistered))
    };
    let owners = distinct(ended.iter().filter(is_verdict).map(|each| each.lease.recipient));
    unit.rows.lock_recipients(&owners).await?;
    let mut registry = Registry::new(unit.rows.lock_devices_of(&owners).await?);

    let mut open =
        unit.rows.lock_open(&distinct(ended.iter().map(|each| each.lease.delivery))).await?;
    open.sort_unstable_by_key(Delivery::reference);
    let (gate, moment) = (unit.gate_for(&open).await?, unit.moment());
    let mut news = Vec::with_capacity(ended.len());
    for Ended { lease, answer } in ended {
        let Ok(at) = open.binary_search_by_key(&lease.delivery, Delivery::reference) else {
            continue;
        };
        let delivery = &mut open[at];
        let verdict = registry.get(delivery.device).zip(answer.report());
        let token = verdict.map_or(TokenStanding::Same, |(device, report)| {
            devices::standing(device, lease.generation, report)
        });
        let event = match answer {
            Answer::Reply(report) => {
                let holds_lease = delivery.life.state == State::Sending
                    && delivery.life.attempts == lease.attempt;
                news.extend(holds_lease.then_some((lease.route, report)));
                Event::Reply { attempt: lease.attempt, report: report.clone(), token }
            }
            Answer::Receipt(report) => {
                Event::Receipt { attempt: lease.attempt, report: report.clone(), token }
            }
            Answer::GivenUp => Event::Reply {
                attempt: lease.attempt,
                report: Report::new(Outcome::NotSent),
                token,
            },
        };
        gate.apply(delivery, &moment);
        if moment.step(delivery, event) == Some(Effect::RevokeDevice) {
            registry.revoke(delivery.device, RevokedReason::Unregistered, moment.now);
        }
    }
    unit.save_open(&open).await?;
    unit.save_devices(registry).await?;
    Ok(news)
}

/// Brings a route's health up to date. A healthy route that stays so is neither locked nor written.
pub(super) async fn judge_route(
    unit: &mut Unit<'_>,
    route: &mut Route,
    news: &[(RouteKey, &Report)],
) -> Attempted<()> {
    let (key, policy, now) = (route.key, &unit.app.policies().delivery, unit.now);
    let observe = |health: &mut RouteHealth| {
        for (_, report) in news.iter().filter(|(route, _)| *route == key) {
            health::observe(health, report, policy, now);
        }
    };
    let mut expected = route.health.clone();
    observe(&mut expected);
    if expected == route.health { Ok(()) } else { unit.change_route(route, observe).await }
}
