use futures_util::future::join_all;
use pushwell_store_postgres::PostgresSettings;
use pushwell_test_servers::PgBouncer;

use crate::support::{add, fill, open, work};

#[tokio::test]
async fn clients_share_server_connections_and_leave_nothing_on_them() {
    let pool = PgBouncer::start();
    let mut settings = PostgresSettings::new(pool.url());
    settings.pgbouncer = true;
    let stores = join_all((0..3).map(|_| open(&settings))).await;

    let named = join_all(stores.iter().cycle().take(60).map(|store| add(store, "ada"))).await;
    assert!(named[0].is_ok() && named.iter().all(|each| *each == named[0]), "{named:?}");

    fill(pool.postgres(), 1, 120);
    join_all(stores.iter().cycle().take(12).map(|store| work(store, 10))).await;
    assert_eq!(pool.psql("SELECT count(*) FROM pushwell.finished_deliveries").trim(), "120");

    let left = "SELECT (SELECT count(*) FROM pg_prepared_statements)
        + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
        + (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> ALL(
            '{application_name,client_encoding,DateStyle,TimeZone}'))";
    for _ in 0..4 {
        assert_eq!(pool.psql(left).trim(), "0");
    }
}
