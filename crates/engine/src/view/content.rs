//! Content as a submission spells it, which need not be how it is stored.

use std::collections::BTreeMap;

use pushwell_domain::{Badge, Content, NotificationId, Sound};
use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Serialize)]
struct Spelled {
    #[serde(flatten)]
    rest: Content,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    badge: Option<Value>,
}

impl Spelled {
    fn new(mut rest: Content) -> Self {
        let sound = match std::mem::take(&mut rest.sound) {
            Sound::Silent => Some(false.into()),
            Sound::Named(name) => Some(name.into()),
            _ => None,
        };
        let badge = rest.badge.take().map(|badge| match badge {
            Badge::Count(count) => count.into(),
            _ => "unread".into(),
        });
        Self { rest, sound, badge }
    }
}

pub(super) fn as_submitted<S: Serializer>(
    contents: &BTreeMap<NotificationId, Content>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(contents.iter().map(|(id, content)| (id, Spelled::new(content.clone()))))
}
