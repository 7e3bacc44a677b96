use pushwell_domain::Timestamp;
use pushwell_domain::delivery::State;
use pushwell_domain::records::{Delivery, Lane, RecipientKey, RouteKey};
use pushwell_store_postgres::{PostgresSettings, PostgresStore};
use pushwell_test_servers::Postgres;

use crate::support::{open, until, write};

fn fill(server: &Postgres, first: u32, last: u32) {
    server.psql(&format!(
        "INSERT INTO pushwell.open_deliveries (notification, id, app, recipient, device,
             occurred_at, expires_at, discards, generation, route, attempts, due_at, lane, state,
             redriven, provider)
         SELECT id, id, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, false, 'fcm'
         FROM generate_series({first}, {last}) AS n, CAST(lpad(to_hex(n), 32, '0') AS uuid) AS id"
    ));
}

/// Claims and settles up to `limit` deliveries, by every way that there is to find them.
async fn work(store: &PostgresStore, limit: usize) {
    let (route, lane, now) = (RouteKey(1), Lane::Single, Timestamp::MAX);
    let round = write(store, move |rows| {
        Box::pin(async move {
            let mut due = rows.lock_due(route, lane, now, limit).await?;
            let references: Vec<_> = due.iter().map(Delivery::reference).collect();
            let notifications: Vec<_> = due.iter().map(|delivery| delivery.notification).collect();
            rows.lock_due_among(route, lane, now, &references).await?;
            rows.lock_open(&references).await?;
            rows.lock_open_of(&notifications).await?;
            rows.lock_open_for(&[RecipientKey(1)]).await?;
            for state in [State::Sending, State::Accepted] {
                due.iter_mut().for_each(|delivery| delivery.life.state = state);
                rows.save_open(&due).await?;
            }
            Ok(())
        })
    });
    round.await.unwrap();
}

#[tokio::test]
async fn plans_made_for_an_empty_queue_do_not_read_a_full_one() {
    let server = Postgres::start_with(&["fsync=off", "autovacuum=off"]);
    let store = open(&PostgresSettings::new(server.url())).await;
    fill(&server, 1, 1);
    server.psql("VACUUM ANALYZE pushwell.open_deliveries");
    work(&store, 1).await;
    fill(&server, 2, 20_000);
    work(&store, 100).await;

    // A server process reports what it did when it ends.
    drop(store);
    let table = "FROM pg_stat_user_tables WHERE relname = 'open_deliveries'";
    until(&server, &format!("SELECT n_tup_del = 101 {table}")).await;
    let read = server.psql(&format!(
        "SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes
             WHERE relname = 'open_deliveries') {table}"
    ));
    assert!(read.trim().parse::<u32>().unwrap() < 2000, "{read} rows were read");
}

#[tokio::test]
async fn a_fast_drain_vacuums_the_queue() {
    let server = Postgres::start_with(&["fsync=off", "autovacuum=off"]);
    let store = open(&PostgresSettings::new(server.url())).await;
    fill(&server, 1, 1000);
    let due = write(&store, |rows| rows.lock_due(RouteKey(1), Lane::Single, Timestamp::MAX, 1000));
    let due = due.await.unwrap();
    for _ in 0..200 {
        let due = due.clone();
        write(&store, |rows| Box::pin(async move { rows.save_open(&due).await })).await.unwrap();
    }
    let vacuumed =
        "SELECT vacuum_count > 0 FROM pg_stat_user_tables WHERE relname = 'open_deliveries'";
    until(&server, vacuumed).await;
}
