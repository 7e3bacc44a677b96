//! Pushwell's delivery rules inside a service that has its own storage, clock and push client.
//!
//! `cargo run -p pushwell-domain --example domain_alone`

use pushwell_domain::delivery::{
    Context, Effect, Event, Fault, Jitter, Lifecycle, Report, State, TokenStanding, step,
};
use pushwell_domain::{DeliveryPolicy, InvalidValue, ProviderTraits, Timestamp};

/// Stands in for your push client, which has a bad start.
fn send(attempt: u32) -> Report {
    match attempt {
        1 => Report::retry(Fault::Unavailable).with_status(503),
        2 => Report::retry(Fault::Timeout),
        _ => Report::accepted().with_status(200),
    }
}

fn main() -> Result<(), InvalidValue> {
    let (policy, traits) = (DeliveryPolicy::default(), ProviderTraits::default());
    let start: Timestamp = "2030-01-31T09:00:00Z".parse()?;
    let mut delivery = Lifecycle::new(start, start + policy.ttl);

    while !delivery.state.is_final() {
        // A service would sleep until then, read its clock, and draw a random jitter.
        let now = delivery.due_at;
        let context = Context::new(&policy, &traits, now, Jitter::NONE);

        let claimed = step(delivery, Event::Claim { quiet_until: None }, &context);
        // Store this before acting on the effect, so that a crash cannot forget the attempt.
        delivery = claimed.next;
        if claimed.effect == Some(Effect::Send) {
            let attempt = delivery.attempts;
            let reply = Event::Reply { attempt, report: send(attempt), token: TokenStanding::Same };
            delivery = step(delivery, reply, &context).next;
        }
        println!("{now}  after attempt {}: {}", delivery.attempts, delivery.state);
    }
    assert_eq!(delivery.state, State::Accepted);
    Ok(())
}
