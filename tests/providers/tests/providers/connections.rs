//! The HTTP/2 pool behind APNs and FCM, on a bad day.

use std::time::Duration;

use pushwell_domain::delivery::{Fault, Outcome};
use pushwell_sandbox::{Gate, Provider, Reply, Sandbox, Stats};

use crate::world::{TTL, World, hello};

async fn until(world: &World, wanted: impl Fn(&Stats) -> bool) -> Stats {
    world.sandbox.wait_for_stats(wanted).await.unwrap()
}

/// Holds back every reply until the gate is opened.
fn hold_replies(world: &World) -> Gate {
    let gate = Gate::new();
    let held = Reply::accept().held_by(&gate);
    world.sandbox.respond(move |_| held.clone());
    gate
}

#[tokio::test]
async fn apples_initial_limit_of_one_is_honoured() {
    let world = World::with(Sandbox::builder().one_stream_at_first()).await;
    assert_eq!(world.sender(Provider::Apns).burst(300).await, 300);
    let stats = world.sandbox.stats();
    assert_eq!((stats.streams_over_limit, stats.pushes), (0, 300));
    assert!(stats.connections <= 2, "{stats:?}");
}

#[tokio::test]
async fn there_are_as_many_connections_as_the_stream_limit_asks_for() {
    let world = World::with(Sandbox::builder().stream_limit(100)).await;
    let (sender, gate) = (world.sender(Provider::Apns), hold_replies(&world));
    let (taken, stats) = tokio::join!(sender.burst(500), async {
        let stats = until(&world, |stats| stats.pushes == 500).await;
        gate.open();
        stats
    });
    assert_eq!((taken, stats.connections, stats.streams_over_limit), (500, 5, 0));
    drop(sender);
    until(&world, |stats| stats.open_connections == 0).await;
}

#[tokio::test]
async fn a_limit_that_shrinks_or_a_goaway_costs_nothing() {
    let shrink: fn(&Sandbox) = |sandbox| sandbox.set_stream_limit(3);
    for fault in [shrink, |sandbox| sandbox.go_away(r#"{"reason":"Shutdown"}"#)] {
        for provider in [Provider::Apns, Provider::Fcm] {
            let world = World::with(Sandbox::builder().stream_limit(20)).await;
            let sender = world.sender(provider);
            let (taken, ()) = tokio::join!(sender.burst(400), async {
                until(&world, |stats| stats.pushes >= 50).await;
                fault(&world.sandbox);
            });
            assert_eq!((taken, world.sandbox.stats().pushes), (400, 400), "{provider}");
        }
    }
}

#[tokio::test]
async fn a_reset_after_idling_costs_nothing() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    sender.deliver(hello()).await;
    world.sandbox.reset_idle_connections();
    until(&world, |stats| stats.open_connections == 0).await;
    sender.deliver(hello()).await;
    assert_eq!((world.sandbox.stats().connections, world.sandbox.stats().pushes), (2, 2));
}

#[tokio::test]
async fn what_is_in_flight_at_a_reset_is_not_resent() {
    let world = World::new().await;
    let (sender, _gate) = (world.sender(Provider::Apns), hold_replies(&world));
    let (report, ()) = tokio::join!(sender.greet("phone"), async {
        until(&world, |stats| stats.pushes == 1).await;
        world.sandbox.reset_connections();
    });
    assert_eq!(
        (report.outcome, world.sandbox.stats().pushes),
        (Outcome::Retry(Fault::Connection), 1)
    );
}

#[tokio::test]
async fn dropped_attempts_free_their_streams_and_spare_the_connection() {
    let world = World::with(Sandbox::builder().stream_limit(10)).await;
    let sender = world.sender(Provider::Apns);
    world.sandbox.respond(|_| Reply::silence());
    for round in 1..=3 {
        tokio::select! {
            taken = sender.burst(10) => panic!("{taken} were answered"),
            _ = until(&world, |stats| stats.pushes == 10 * round) => {}
        }
    }
    world.sandbox.respond(|_| Reply::accept());
    assert_eq!((sender.burst(10).await, world.sandbox.stats().connections), (10, 1));
}

#[tokio::test]
async fn a_push_that_expires_while_it_waits_for_a_stream_is_not_sent() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    let push = sender.push("phone", hello());
    let (report, ()) = tokio::join!(biased; sender.send(&push), async { world.clock.advance(TTL) });
    assert_eq!((report.outcome, world.sandbox.stats().pushes), (Outcome::NotSent, 0));
}

#[tokio::test]
async fn a_silent_connection_is_dropped_even_when_its_attempts_were_given_up() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    sender.deliver(hello()).await;
    world.sandbox.freeze_connections();
    tokio::task::yield_now().await;
    // As the engine does, with a timeout that is too short to see a PING's deadline pass.
    let attempts = async {
        loop {
            let attempt = tokio::time::timeout(Duration::from_millis(200), sender.greet("phone"));
            if attempt.await.is_ok() && world.sandbox.stats().connections > 1 {
                break;
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(60), attempts).await.unwrap();
    assert!(world.last().answer.accepted);
}

#[tokio::test]
async fn a_connection_that_died_while_idle_gets_no_request() {
    let world = World::new().await;
    let sender = world.sender(Provider::Apns);
    sender.deliver(hello()).await;
    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(120)).await;
    tokio::time::resume();
    world.sandbox.freeze_connections();
    tokio::task::yield_now().await;
    sender.deliver(hello()).await;
    assert_eq!((world.sandbox.stats().connections, world.sandbox.stats().pushes), (2, 2));
}
