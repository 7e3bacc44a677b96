//! PgBouncer.

use std::ops::Deref;

use crate::folder::Folder;
use crate::postgres::{Postgres, psql};
use crate::programs::Package;
use crate::server::{Recipe, Server};

/// PgBouncer in transaction mode, in front of a private Postgres. It dereferences to its own
/// [`Server`].
pub struct PgBouncer {
    url: String,
    server: Server,
    postgres: Postgres,
}

impl PgBouncer {
    /// Starts both servers. The pool is small, so that clients really do share connections.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Like [`start`](Self::start), with more `name = value` lines for `pgbouncer.ini`.
    pub fn start_with(settings: &[&str]) -> Self {
        let postgres = Postgres::start();
        let (upstream, settings) = (postgres.port(), settings.join("\n"));
        let arguments = move |folder: &Folder, port: u16| {
            let configuration = format!(
                "[databases]\n\
                 postgres = host=127.0.0.1 port={upstream} user=postgres\n\
                 [pgbouncer]\n\
                 listen_addr = 127.0.0.1\n\
                 listen_port = {port}\n\
                 unix_socket_dir =\n\
                 auth_type = any\n\
                 pool_mode = transaction\n\
                 default_pool_size = 4\n\
                 server_round_robin = 1\n\
                 {settings}\n"
            );
            vec![folder.write("pgbouncer.ini", &configuration).display().to_string()]
        };
        let recipe = Recipe {
            program: Package::PgBouncer.program("pgbouncer"),
            arguments: Box::new(arguments),
            ready: "process up",
            // Which signal means "do not wait for clients" depends on the version.
            stop_signal: "KILL",
            halt_signal: "KILL",
        };
        let server = Server::start(Folder::unprivileged(), recipe);
        let url = format!("postgres://postgres@127.0.0.1:{}/postgres", server.port());
        Self { url, server, postgres }
    }

    /// The URL that leads through the pool.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The server behind the pool.
    pub fn postgres(&self) -> &Postgres {
        &self.postgres
    }

    /// Runs SQL through the pool, as [`Postgres::psql`] does.
    pub fn psql(&self, sql: &str) -> String {
        psql(&self.url, sql)
    }
}

impl Deref for PgBouncer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}
