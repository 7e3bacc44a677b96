//! The stops that races try in turn.

use super::*;

/// Every way to stop the pushes of a recipient that does not need their ids.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Stopper {
    RemoveDevice,
    MoveToken,
    MuteDevice,
    MuteRecipient,
    ResolveForOne,
    ResolveForAll,
    Discard,
    Erase,
}

impl Stopper {
    pub(crate) const ALL: [Self; 8] = [
        Self::RemoveDevice,
        Self::MoveToken,
        Self::MuteDevice,
        Self::MuteRecipient,
        Self::ResolveForOne,
        Self::ResolveForAll,
        Self::Discard,
        Self::Erase,
    ];

    /// A new recipient with a phone, at a time that no earlier stop concerns.
    pub(crate) async fn prepare(self, rig: &Rig, round: usize) -> String {
        let who = format!("{self:?}-{round}");
        rig.clock.advance(span("1ms"));
        rig.app.resume().await.unwrap();
        rig.phone(&who, Provider::FCM).await;
        who
    }

    pub(crate) async fn stop(self, rig: &Rig, who: &str) {
        let (app, token) = (&rig.app, format!("token-{who}"));
        match self {
            Self::RemoveDevice => app.remove_device(of(who), of("phone")).await.unwrap(),
            Self::MoveToken => drop(rig.register(&format!("after-{who}"), "phone", &token).await),
            Self::MuteDevice => {
                rig.register_with(who, "phone", &token, |new| new.push = Some(false)).await;
            }
            Self::MuteRecipient => rig.prefer(who, r#"{"push": false}"#).await,
            Self::ResolveForOne => app.resolve(resolution(Some(who))).await.unwrap(),
            Self::ResolveForAll => app.resolve(resolution(None)).await.unwrap(),
            Self::Discard => app.pause(PauseMode::Discard).await.unwrap(),
            Self::Erase => app.erase(of(who)).await.unwrap(),
        }
    }
}
