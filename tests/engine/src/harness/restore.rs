//! Starting on a store that was saved as SQL text.

use super::*;

impl Rig {
    /// Fills an empty site from `dump` and opens it, with the clock at `now`. A dump of Postgres is
    /// of the schema `pushwell`.
    pub(crate) async fn restore(site: Site, dump: &str, now: Timestamp) -> Self {
        match &site {
            Site::Sqlite(folder) => {
                let file = rusqlite::Connection::open(folder.path().join("store.db"));
                file.unwrap().execute_batch(dump).unwrap();
            }
            Site::Postgres { schema } => {
                pushwell_test_servers::Postgres::shared().psql(&dump.replace("pushwell", schema));
            }
        }
        let rig = Self::new(site).await;
        rig.clock.set(now);
        rig
    }
}
