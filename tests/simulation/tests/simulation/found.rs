//! Seeds shift with every change, so each bug that one has found is pinned here directly.

use pushwell_domain::delivery::{Code, State};
use pushwell_domain::{Provider, Submission};

use crate::rig::Rig;

#[tokio::test(start_paused = true)]
async fn only_what_is_visible_follows_a_device_that_becomes_a_browser() {
    let rig = Rig::start().await;
    rig.register("main", Provider::APNS, "phone").await;
    let mut background = Submission::default();
    background.content.background = true;
    let background = rig.submit(background).await;
    let visible = rig.submit(Submission::new("Title", "Body")).await;

    rig.register("main", Provider::WEB, "browser").await;

    assert_eq!(rig.work().await, ["browser"]);
    assert_eq!(rig.states(visible).await, [(State::Accepted, None)]);
    assert_eq!(rig.states(background).await, [(State::Cancelled, Some(Code::DeviceRemoved))]);
}

#[tokio::test(start_paused = true)]
async fn a_late_ticket_is_not_awaited_from_the_provider_that_a_device_has_moved_to() {
    let rig = Rig::start().await;
    rig.register("main", Provider::EXPO, "old").await;
    let id = rig.submit(Submission::new("Title", "Body")).await;
    let meanwhile = async {
        rig.providers.expo_was_called.notified().await;
        rig.register("main", Provider::APNS, "new").await;
        // This worker finds the lease lapsed and moves the delivery, but cannot claim it there.
        rig.beside(&[Provider::EXPO], "2030-01-01T00:02:00Z").await.work().await;
        rig.providers.expo_may_answer.notify_one();
    };
    tokio::join!(rig.work(), meanwhile);

    assert_eq!(rig.states(id).await, [(State::Retrying, Some(Code::LeaseLost))]);
    let later = rig.beside(&[Provider::APNS], "2030-01-01T00:03:00Z").await;
    assert_eq!(later.work().await, ["new"]);
}
