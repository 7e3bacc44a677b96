//! Hears other processes' announcements, on a connection of its own.

use std::time::Duration;

use futures_util::StreamExt;
use pushwell_domain::records::AppKey;
use redis::RedisResult;
use redis::aio::PubSub;

use crate::failure::within;
use crate::link::{CONNECT_TIMEOUT, Link};
use crate::task::Backoff;
use crate::waiters::Waiters;

/// A connection that only listens would never notice that its peer has vanished.
const PING_AFTER: Duration = Duration::from_secs(10);

/// Wakes the apps that are announced, for ever.
pub(crate) async fn listen(link: &Link, waiters: &Waiters) {
    let mut backoff = Backoff::default();
    loop {
        // Failures are not logged here: the link meets the same ones.
        if let Ok(subscription) = within(CONNECT_TIMEOUT, subscribe(link)).await {
            backoff = Backoff::default();
            // Anything may have been announced while nobody listened.
            waiters.wake_all();
            relay(subscription, waiters).await;
            // So that workers find Redis down, and turn to the store.
            waiters.wake_all();
        }
        backoff.pause().await;
    }
}

async fn subscribe(link: &Link) -> RedisResult<PubSub> {
    let stream = link.endpoint.open().await?;
    let mut subscription = PubSub::new(&link.endpoint.session, stream).await?;
    subscription.subscribe(&link.names.channel).await?;
    Ok(subscription)
}

/// Returns when the connection is lost.
async fn relay(subscription: PubSub, waiters: &Waiters) {
    let (mut commands, mut messages) = subscription.split();
    loop {
        match tokio::time::timeout(PING_AFTER, messages.next()).await {
            Ok(Some(message)) => {
                if let Ok(app) = message.get_payload() {
                    waiters.wake(AppKey(app));
                }
            }
            Ok(None) => return,
            Err(_) if within(CONNECT_TIMEOUT, commands.ping::<()>()).await.is_ok() => {}
            Err(_) => return,
        }
    }
}
