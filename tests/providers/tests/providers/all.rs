//! What holds for every provider.

use std::time::Duration;

use pushwell_domain::delivery::{Failure, Fault, Outcome};
use pushwell_sandbox::{Provider, Reply};
use serde_json::json;

use crate::world::{TTL, World, hello, is_taken, message, message_from_text};

#[tokio::test]
async fn data_arrives_with_its_digits_and_pushwells_keys() {
    let world = World::new().await;
    for &provider in Provider::ALL {
        // Overrides take another way through the renderer.
        for overrides in [String::new(), format!(r#","overrides":{{"{provider}":{{}}}}"#)] {
            let data = r#""data":{"n":12345678901234567890123.10}"#;
            let message = message_from_text(&format!(r#"{{"title":"Hi",{data}{overrides}}}"#));
            let id = message.id.to_string();
            let push = world.sender(provider).deliver(message).await;
            assert!(push.raw.contains("12345678901234567890123.10"), "{provider}");
            assert_eq!(
                (&push.data["pushwell_id"], &push.data["pushwell_ack"]),
                (&json!(id), &json!("proof"))
            );
            assert_eq!(push.title.as_deref(), Some("Hi"));
        }
    }
}

#[tokio::test]
async fn a_long_body_is_cut_to_fit() {
    let world = World::new().await;
    let body = "żółć \"🎉\" ".repeat(900);
    for &provider in Provider::ALL {
        let push = world.sender(provider).deliver(message(&json!({"body": body}))).await;
        let shown = push.body.unwrap();
        assert!(shown.len() > 2000 && body.starts_with(shown.strip_suffix('…').unwrap()));
    }
}

#[tokio::test]
async fn nothing_goes_out_once_its_time_has_passed() {
    let world = World::new().await;
    for &provider in Provider::ALL {
        let sender = world.sender(provider);
        let (expired, mut lapsed) = (sender.push("a", hello()), sender.push("b", hello()));
        lapsed.start_before = world.now();
        assert_eq!(sender.send(&lapsed).await.outcome, Outcome::NotSent);
        world.clock.advance(TTL);
        assert_eq!(sender.send(&expired).await.outcome, Outcome::NotSent);
    }
    assert_eq!(world.sandbox.stats().pushes, 0);
}

#[tokio::test]
async fn replies_are_classified_and_not_resent() {
    let world = World::new().await;
    let wait = Duration::from_secs(7);
    let rows = [
        (Reply::dead_token(), Outcome::Failed(Failure::Unregistered), None),
        (Reply::bad_credentials(), Outcome::Failed(Failure::BadCredentials), None),
        (Reply::bad_message(), Outcome::Failed(Failure::BadPayload), None),
        (Reply::throttled().retry_after(wait), Outcome::Retry(Fault::Throttled), Some(wait)),
        (Reply::html(502), Outcome::Retry(Fault::Unavailable), None),
        (Reply::oversize(503, 3 << 20), Outcome::Retry(Fault::Unavailable), None),
        (Reply::redirect(world.sandbox.origin()), Outcome::Failed(Failure::Rejected), None),
        (Reply::hang_up(), Outcome::Retry(Fault::Connection), None),
    ];
    for &provider in Provider::ALL {
        let sender = world.sender(provider);
        for (row, (reply, outcome, retry_after)) in rows.iter().enumerate() {
            let name = format!("row-{row}");
            world.sandbox.script(&provider.token(&name), [reply.clone()]);
            let report = sender.greet(&name).await;
            assert_eq!(
                (&report.outcome, &report.retry_after),
                (outcome, retry_after),
                "{provider} {row}"
            );
            assert_eq!(
                world.sandbox.pushes_to(&provider.token(&name)).len(),
                1,
                "{provider} {row}"
            );
        }
        assert!(is_taken(&sender.greet("after").await), "{provider}");
    }
    // A redirect that was followed would have asked for a path that nobody serves.
    assert_eq!(world.sandbox.refusals(), []);
}

#[tokio::test]
async fn a_refused_stream_is_resent_a_bounded_number_of_times() {
    let world = World::new().await;
    for &provider in Provider::ALL {
        let sender = world.sender(provider);
        world.sandbox.script(&provider.token("twice"), vec![Reply::refuse_stream(); 2]);
        assert!(is_taken(&sender.greet("twice").await), "{provider}");
        world.sandbox.always(&provider.token("always"), Reply::refuse_stream());
        assert_eq!(sender.greet("always").await.outcome, Outcome::Retry(Fault::Connection));
        assert_eq!(world.sandbox.pushes_to(&provider.token("always")).len(), 8, "{provider}");
    }
}

#[tokio::test]
async fn a_server_that_is_not_trusted_gets_nothing() {
    let (world, stranger) = (World::new().await, World::new().await);
    for &provider in Provider::ALL {
        let mut sender = world.sender(provider);
        sender.adapter = world.adapter_trusting(provider, &stranger);
        assert_eq!(sender.greet("phone").await.outcome, Outcome::Retry(Fault::Connection));
    }
    assert_eq!(world.sandbox.stats().pushes, 0);
}
