//! From `queue.url` to a queue.

use std::sync::Arc;

use pushwell_domain::Invalid;
use pushwell_domain::ports::queue::{Doorbell, Queue};

use super::scheme;
use crate::QueueSettings;

const URL: &str = "queue.url";

/// A queue that lacks only its store's doorbell.
type Prepared = Box<dyn FnOnce(Arc<dyn Doorbell>) -> Arc<dyn Queue>>;

/// This does no I/O: a queue connects when it is first used.
pub(crate) fn open_queue(
    settings: &QueueSettings,
    doorbell: Arc<dyn Doorbell>,
) -> Result<Arc<dyn Queue>, Invalid> {
    Ok(prepare(settings)?(doorbell))
}

pub(super) fn check(settings: &QueueSettings) -> Result<(), Invalid> {
    prepare(settings).map(drop)
}

fn prepare(settings: &QueueSettings) -> Result<Prepared, Invalid> {
    match scheme(&settings.url).as_str() {
        "database" | "sync" if settings.extra_roots.is_some() => {
            Err(Invalid::new("queue.ca_file", "needs a queue.url that starts with rediss://"))
        }
        "database" | "sync" => cfg_select! {
            feature = "queue-db" => {
                Ok(Box::new(|doorbell| Arc::new(pushwell_queue_db::DatabaseQueue::new(doorbell))))
            }
            _ => Err(super::missing(URL, "queue-db")),
        },
        "redis" | "rediss" => cfg_select! {
            feature = "queue-redis" => redis(settings.clone()),
            _ => Err(super::missing(URL, "queue-redis")),
        },
        _ => Err(Invalid::new(URL, "must be \"database\", \"sync\", redis://… or rediss://…")),
    }
}

#[cfg(feature = "queue-redis")]
fn redis(QueueSettings { url, name, extra_roots }: QueueSettings) -> Result<Prepared, Invalid> {
    use pushwell_queue_redis::{RedisQueue, RedisSettings};

    let queue = RedisQueue::new(RedisSettings { url, name, ca_pem: extra_roots })?;
    Ok(Box::new(|_| Arc::new(queue)))
}
