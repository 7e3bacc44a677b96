//! Rules S1 to S6.

use pushwell_engine::view::SkipReason;

use crate::harness::*;

cases!(
    s1_what_is_in_flight_keeps_its_result_and_never_retries,
    s2_cancelling_reading_and_deleting_each_stop_a_push,
    s3_a_resolution_stops_what_occurred_no_later_whenever_it_arrives,
    s3_a_resolution_for_one_recipient_spares_the_others,
    s3_a_resolution_lasts_as_long_as_a_tombstone,
    s3_a_resolution_holds_beyond_what_its_call_can_sweep,
    s4_a_holding_pause_keeps_deliveries_until_they_expire,
    s4_a_discarding_pause_stops_what_waits_flies_and_arrives,
    s4_receipts_are_read_through_a_pause,
    s5_the_later_event_supersedes_in_either_order,
    s5_the_id_breaks_a_tie_within_a_batch,
    s6_any_switch_that_is_off_wins,
    s6_muting_stops_what_is_open_and_unmuting_replays_nothing,
    s6_the_apps_own_switch_stops_what_is_open,
);

async fn s1_what_is_in_flight_keeps_its_result_and_never_retries(rig: Rig) {
    let _worker = rig.worker().await;
    for (report, state) in [
        (Report::accepted(), "accepted 1"),
        (Report::failed(Failure::BadToken), "failed bad_token 1"),
        (Report::retry(Fault::Throttled), "cancelled cancelled 1"),
    ] {
        rig.providers.fall_silent(Provider::FCM);
        rig.providers.answer("token-ada", report);
        let id = rig.notify("ada").await;
        rig.rest().await;
        assert_eq!(summary(&rig.app.cancel(id).await.unwrap().deliveries), ["sending 1"]);
        rig.providers.speak();
        assert_eq!(rig.states(id).await, [state]);
    }
}

async fn s2_cancelling_reading_and_deleting_each_stop_a_push(rig: Rig) {
    rig.providers.answer_all(Provider::FCM, Report::retry(Fault::Unavailable));
    let ids = rig.flood("ada", 3, |_| {}).await;
    let _worker = rig.worker().await;
    rig.pass("1s").await;
    rig.app.cancel(ids[0]).await.unwrap();
    rig.app.mark_read(of("ada"), ids[1]).await.unwrap();
    rig.app.mark_unread(of("ada"), ids[1]).await.unwrap();
    rig.app.delete_entry(of("ada"), ids[2]).await.unwrap();
    rig.pass("1m").await;

    for (id, stop) in ids.iter().zip([Stop::Cancelled, Stop::Read, Stop::Deleted]) {
        let view = rig.app.cancel(*id).await.unwrap();
        assert_eq!((view.cancel_code, view.cancelled_at), (Some(stop), Some(after("1s"))));
        assert_eq!(summary(&view.deliveries), [format!("cancelled {stop} 1")]);
    }
    assert_eq!(rig.history_ids("ada").await, [ids[1], ids[0]]);
    assert_eq!((rig.pushes().await, rig.site.dump().count("contents")), (3, 2));
}

async fn alarm(rig: &Rig, who: &str, occurred_at: Timestamp) -> NotificationId {
    let change = |new: &mut Submission| {
        resolvable(new);
        (new.occurred_at, new.expires_at) = (Some(occurred_at), Some(rig.app.now() + span("1h")));
    };
    rig.notify_with(who, change).await
}

async fn s3_a_resolution_stops_what_occurred_no_later_whenever_it_arrives(rig: Rig) {
    let early =
        [alarm(&rig, "ada", before("10s")).await, alarm(&rig, "ada", before("9s 999ms")).await];
    for occurred_at in [before("10s"), before("1m")] {
        let mut resolve = resolution(None);
        resolve.occurred_at = Some(occurred_at);
        rig.app.resolve(resolve).await.unwrap();
    }
    let late =
        [alarm(&rig, "ada", before("10s")).await, alarm(&rig, "ada", before("9s 999ms")).await];
    rig.work().await;

    for [stopped, spared] in [early, late] {
        assert_eq!(rig.states(stopped).await, ["cancelled resolved 0"]);
        assert_eq!(rig.states(spared).await, ["accepted 1"]);
    }
    let resolved: Vec<_> =
        rig.history("ada").await.items.iter().map(|entry| entry.resolved_at).collect();
    assert_eq!(resolved, [None, Some(start()), None, Some(start())]);
}

async fn s3_a_resolution_for_one_recipient_spares_the_others(rig: Rig) {
    let rig = rig.with(|config| config.settings.maintenance.batch = 2).await;
    rig.phone("bob", Provider::FCM).await;
    rig.flood("ada", 5, resolvable).await;
    alarm(&rig, "bob", start()).await;
    rig.app.resolve(resolution(Some("ada"))).await.unwrap();
    assert_eq!(rig.app.status().await.unwrap().open.pending, 1);
    alarm(&rig, "ada", start()).await;
    rig.work().await;
    assert_eq!(rig.tokens().await, ["token-bob"]);
}

async fn s3_a_resolution_lasts_as_long_as_a_tombstone(rig: Rig) {
    rig.app.resolve(resolution(None)).await.unwrap();
    rig.clock.set(after("30d") - span("1ms"));
    rig.engine.cleanup().await.unwrap();
    assert_eq!(rig.states(alarm(&rig, "ada", start()).await).await, ["cancelled resolved 0"]);
    rig.pass("1ms").await;
    assert_eq!(rig.states(alarm(&rig, "ada", start()).await).await, ["pending 0"]);
}

async fn s3_a_resolution_holds_beyond_what_its_call_can_sweep(rig: Rig) {
    let rig = rig.with(|config| config.settings.maintenance.batch = 1).await;
    let ids = rig.flood("ada", 13, resolvable).await;
    rig.app.resolve(resolution(None)).await.unwrap();
    assert_eq!(rig.states(ids[12]).await, ["cancelled resolved 0"]);

    let _worker = rig.worker().await;
    rig.pass("1s").await;
    assert!(rig.history("ada").await.items.iter().all(|entry| entry.resolved_at.is_some()));
    assert_eq!(
        (rig.view(ids[12]).await.cancel_code, rig.pushes().await),
        (Some(Stop::Resolved), 0)
    );
}

async fn s4_a_holding_pause_keeps_deliveries_until_they_expire(rig: Rig) {
    let _worker = rig.worker().await;
    rig.app.pause(PauseMode::Hold).await.unwrap();
    let (short, long) = (rig.notify_with("ada", lasting("1m")).await, rig.notify("ada").await);
    rig.pass("1m").await;
    assert_eq!((rig.pushes().await, rig.history_ids("ada").await), (0, vec![long, short]));
    rig.app.resume().await.unwrap();
    assert_eq!(rig.states(short).await, ["expired expired 0"]);
    assert_eq!(rig.states(long).await, ["accepted 1"]);
}

async fn s4_a_discarding_pause_stops_what_waits_flies_and_arrives(rig: Rig) {
    rig.providers.fall_silent(Provider::FCM);
    rig.providers.answer("token-ada", Report::retry(Fault::Unavailable));
    let flying = rig.notify("ada").await;
    let _worker = rig.worker().await;
    let waiting = rig.peer().await.notify("ada").await;
    rig.app.pause(PauseMode::Discard).await.unwrap();
    let arriving = rig.notify("ada").await;
    assert_eq!(rig.states(waiting).await, ["cancelled paused 0"]);
    assert_eq!(rig.app.status().await.unwrap().open.total(), 1);

    rig.app.resume().await.unwrap();
    rig.providers.speak();
    rig.pass("1m").await;
    assert_eq!(rig.states(flying).await, ["cancelled paused 1"]);
    assert_eq!(rig.states(arriving).await, ["cancelled paused 0"]);
    assert_eq!(rig.states(rig.notify("ada").await).await, ["accepted 1"]);
    assert_eq!((rig.pushes().await, rig.history_ids("ada").await.len()), (2, 4));
}

async fn s4_receipts_are_read_through_a_pause(rig: Rig) {
    rig.phone("eve", Provider::EXPO).await;
    rig.providers.answer("token-eve", ticket());
    rig.providers.set_receipt(Report::accepted());
    let id = rig.notify("eve").await;
    let _worker = rig.worker().await;
    rig.app.pause(PauseMode::Discard).await.unwrap();
    rig.pass("15m").await;
    assert_eq!(rig.states(id).await, ["accepted 1"]);
}

fn score(occurred_at: Timestamp) -> impl Fn(&mut Submission) {
    move |new| {
        (new.content.collapse_key, new.occurred_at) = (Some("score".into()), Some(occurred_at))
    }
}

async fn s5_the_later_event_supersedes_in_either_order(rig: Rig) {
    rig.phone("bob", Provider::FCM).await;
    let first = rig.notify_with("ada", score(before("2ms"))).await;
    let latest = rig.notify_with("ada", score(start())).await;
    let others = rig.notify_with("bob", score(before("1s"))).await;
    rig.work().await;
    let straggler = rig.notify_with("ada", score(before("1ms"))).await;
    for id in [first, straggler] {
        assert_eq!(rig.states(id).await, ["cancelled superseded 0"]);
    }
    for id in [latest, others] {
        assert_eq!(rig.states(id).await, ["accepted 1"]);
    }
}

async fn s5_the_id_breaks_a_tie_within_a_batch(rig: Rig) {
    let ids = rig.flood("ada", 3, score(start())).await;
    rig.work().await;
    assert_eq!((rig.pushes().await, rig.providers.sent()[0].message.id), (1, ids[2]));
}

async fn s6_any_switch_that_is_off_wins(rig: Rig) {
    let rig = rig
        .with(|config| config.policy.categories.entry(of("audit")).or_default().push = false)
        .await;
    for (patch, category, in_history, skip) in [
        (
            r#"{"categories": {"audit": {"push": true}}}"#,
            "audit",
            true,
            Some(SkipReason::HistoryOnly),
        ),
        (
            r#"{"categories": {"ads": {"push": false}}}"#,
            "ads",
            true,
            Some(SkipReason::CategoryMuted),
        ),
        (r#"{"categories": {"ads": {"push": null, "history": false}}}"#, "ads", false, None),
        ("{}", "orders", true, None),
        (r#"{"history": false, "categories": {"ads": {"history": true}}}"#, "ads", false, None),
        (
            r#"{"push": false, "categories": {"ads": {"push": true}}}"#,
            "ads",
            false,
            Some(SkipReason::RecipientMuted),
        ),
    ] {
        rig.prefer("ada", patch).await;
        let view = rig.submit("ada", |new| new.content.category = of(category)).await.notification;
        let found =
            (view.in_history, view.skipped.first().map(|skip| skip.reason), view.deliveries.len());
        assert_eq!(found, (in_history, skip, skip.is_none().into()), "{patch}");
    }
}

async fn s6_muting_stops_what_is_open_and_unmuting_replays_nothing(rig: Rig) {
    rig.register("ada", "tablet", "token-2").await;
    let advert = rig.notify_with("ada", |new| new.content.category = of("ads")).await;
    let other = rig.notify("ada").await;
    for push in [false, true] {
        rig.prefer("ada", &format!(r#"{{"categories": {{"ads": {{"push": {push}}}}}}}"#)).await;
        let mut change = DeviceChange::default();
        change.push = Some(push);
        rig.app.change_device(of("ada"), of("tablet"), change).await.unwrap();
    }
    rig.work().await;
    assert_eq!(rig.states(advert).await, ["cancelled muted 0"; 2]);
    assert_eq!(rig.states(other).await, ["accepted 1", "cancelled muted 0"]);
}

async fn s6_the_apps_own_switch_stops_what_is_open(rig: Rig) {
    let id = rig.notify_with("ada", |new| new.content.category = of("ads")).await;
    let rig = rig
        .with(|config| config.policy.categories.entry(of("ads")).or_default().push = false)
        .await;
    rig.work().await;
    assert_eq!(rig.states(id).await, ["cancelled muted 0"]);
}
