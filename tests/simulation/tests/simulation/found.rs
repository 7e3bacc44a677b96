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
