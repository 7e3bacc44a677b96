//! The servers do what the other suites rely on.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use pushwell_test_servers::{PgBouncer, Postgres, Redis, unique_name};

fn listens(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
}

#[test]
fn postgres_keeps_its_rows_through_a_stop_a_crash_and_a_freeze() {
    let (postgres, schema) = (Postgres::start(), unique_name());
    postgres
        .psql(&format!("CREATE SCHEMA {schema}; CREATE TABLE {schema}.t AS SELECT 'kept' AS c"));
    postgres.stop();
    assert!(!listens(postgres.port()));
    postgres.restart();
    postgres.crash();
    postgres.restart();
    assert!(postgres.log().contains("not properly shut down"));
    postgres.freeze();
    postgres.thaw();
    assert_eq!(postgres.psql(&format!("SELECT c, 1 FROM {schema}.t")), "kept|1");
    assert!(postgres.dump(&schema).contains("kept"));
}

#[test]
fn postgres_speaks_tls_and_leaves_nothing_behind_even_when_frozen() {
    let postgres = Postgres::start_with_tls();
    assert_eq!(postgres.psql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"), "t");
    let (port, ca_file) = (postgres.port(), postgres.ca_file().to_owned());
    postgres.freeze();
    drop(postgres);
    assert!(!listens(port) && !ca_file.exists());
}

#[test]
fn pgbouncer_leads_to_its_postgres() {
    let pool = PgBouncer::start();
    assert_eq!(pool.psql("SHOW port"), pool.postgres().port().to_string());
}

#[test]
fn redis_is_emptied_by_a_flush_and_by_a_restart() {
    for redis in [Redis::start(), Redis::start_with_password(), Redis::start_with_tls()] {
        redis.cli(&["SET", "key", "value"]);
        assert_eq!(redis.cli(&["GET", "key"]), "value");
        redis.flush();
        assert_eq!(redis.cli(&["DBSIZE"]), "0");
        redis.cli(&["SET", "key", "value"]);
        redis.restart();
        assert_eq!(redis.cli(&["DBSIZE"]), "0");
    }
}

#[test]
fn a_frozen_server_answers_only_once_it_thaws() {
    let redis = Redis::start();
    redis.freeze();
    let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, redis.port())).unwrap();
    connection.write_all(b"PING\r\n").unwrap();
    let mut reply = [0; 5];
    connection.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    assert!(connection.read_exact(&mut reply).is_err());
    redis.thaw();
    connection.set_read_timeout(None).unwrap();
    connection.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, b"+PONG");
}

#[test]
#[should_panic(expected = "start a private one")]
fn the_shared_server_cannot_be_disturbed() {
    assert_eq!(Redis::shared().cli(&["PING"]), "PONG");
    Redis::shared().stop();
}
