//! Each store and queue, with the API and several workers as separate processes.

use futures_util::future::join_all;
use pushwell_sandbox::{Provider, Reply};
use pushwell_test_servers::{Postgres, Redis};
use serde_json::json;

use crate::world::World;

#[tokio::test]
async fn sqlite() {
    a_fleet_sends_each_push_once(World::new().await).await;
}

#[tokio::test]
async fn postgres() {
    let mut world = World::new().await;
    world.use_postgres(Postgres::shared());
    a_fleet_sends_each_push_once(world).await;
}

#[tokio::test]
async fn postgres_with_redis() {
    let mut world = World::new().await;
    world.use_postgres(Postgres::shared());
    world.use_redis(Redis::shared());
    a_fleet_sends_each_push_once(world).await;
}

async fn a_fleet_sends_each_push_once(mut world: World) {
    world.set(json!({ "maintenance": { "recover_every": "200ms" } }));
    // They all find the store empty, and migrate it at once.
    let workers = [(); 3].map(|()| world.start(&["worker"]));
    let api = world.serve_without_worker().await;

    let mut acknowledged = Vec::new();
    for &provider in Provider::ALL {
        let recipient = format!("on-{provider}");
        let token = world.device(&api, &recipient, provider).await;
        world.sandbox.script(&token, [Reply::unavailable()]);
        acknowledged.extend(api.notify_many(&recipient, 60).await);
    }
    api.drained().await;
    join_all(workers.iter().map(|worker| worker.stop())).await;

    world.assert_arrived_once(&acknowledged);
    assert_eq!(api.list("/v1/deliveries?state=failed").await.len(), 0);
    assert_eq!(api.titles("on-web").await.len(), 60);
}
