//! One installation of Pushwell, with its store, its queue and its providers.

use std::fs;
use std::io::{BufWriter, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use pushwell_sandbox::Sandbox;
use pushwell_test_servers::{Postgres, Redis};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::client::{API_KEY, Client};
use crate::load::Crowd;
use crate::sink::Sink;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Stack {
    Sqlite,
    Postgres,
    /// Postgres with the Redis queue
    Redis,
}

impl Stack {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "Postgres",
            Self::Redis => "Postgres + Redis",
        }
    }
}

pub(crate) struct Rig {
    pub(crate) api: SocketAddr,
    /// The iPhones of the main route.
    pub(crate) crowd: Crowd,
    pub(crate) apns: Sink,
    pub(crate) fcm: Sink,
    pub(crate) postgres: Option<Postgres>,
    binary: PathBuf,
    stack: Stack,
    redis: Option<Redis>,
    /// Only for its credentials and Google's sign-in.
    sandbox: Sandbox,
    folder: TempDir,
}

impl Rig {
    pub(crate) async fn new(binary: &Path, stack: Stack, size: usize) -> Result<Self> {
        let rig = Self {
            api: TcpListener::bind("127.0.0.1:0")?.local_addr()?,
            crowd: Crowd { prefix: "user", size },
            apns: Sink::start(1000, Duration::ZERO).await?,
            fcm: Sink::start(100, Duration::from_millis(50)).await?,
            // With Postgres's own defaults, so that every commit is flushed.
            postgres: (stack != Stack::Sqlite).then(|| Postgres::start_with(&[])),
            binary: binary.to_owned(),
            stack,
            redis: (stack == Stack::Redis).then(Redis::start),
            sandbox: Sandbox::start().await?,
            folder: tempfile::tempdir()?,
        };
        let credentials = rig.sandbox.credentials();
        let roots = [&credentials.ca_pem, &rig.apns.certificate_pem, &rig.fcm.certificate_pem];
        fs::write(rig.path("roots.pem"), roots.map(String::as_str).concat())?;
        fs::write(rig.path("apns.p8"), &credentials.apns_key.pem)?;
        fs::write(rig.path("fcm.json"), &credentials.fcm_service_account)?;
        rig.configure("")?;
        Ok(rig)
    }

    /// Another installation of the same kind, with nothing in it.
    pub(crate) async fn twin(&self) -> Result<Self> {
        Self::new(&self.binary, self.stack, self.crowd.size).await
    }

    /// Writes the configuration: the defaults, but for these sections.
    pub(crate) fn configure(&self, sections: &str) -> Result<()> {
        let credentials = self.sandbox.credentials();
        let config = format!(
            r#"server.listen = "{api}"
store.url = "{store}"
queue.url = "{queue}"
encryption.keys = ["YmVuY2htYXJrLWtleS1vZi10aGlydHktdHdvLWJ5dGU="]
{sections}
[apps.shop]
api_keys = ["{API_KEY}"]
ttl = "2h"
apns = {{ team_id = "{team}", key_id = "{key}", key_file = "apns.p8", topic = "{topic}", endpoint = "{apns}", ca_file = "roots.pem" }}
fcm = {{ credentials_file = "fcm.json", endpoint = "{fcm}", ca_file = "roots.pem" }}
"#,
            api = self.api,
            store = self.postgres.as_ref().map_or("sqlite://pushwell.db", Postgres::url),
            queue = self.redis.as_ref().map_or("database", Redis::url),
            team = credentials.apns_team_id,
            key = credentials.apns_key.id,
            topic = credentials.apns_topic,
            apns = self.apns.origin,
            fcm = self.fcm.origin,
        );
        Ok(fs::write(self.path("pushwell.toml"), config)?)
    }

    /// Imports a device for each of the crowd. `columns` gives its `provider,token,sandbox`.
    pub(crate) async fn import(
        &self,
        crowd: Crowd,
        columns: fn(usize) -> String,
    ) -> Result<Finished> {
        let mut file = BufWriter::new(fs::File::create(self.path("devices.csv"))?);
        writeln!(file, "recipient,device,provider,token,sandbox")?;
        for index in 0..crowd.size {
            writeln!(file, "{}-{index},phone,{}", crowd.prefix, columns(index))?;
        }
        file.flush()?;
        self.run(&["devices", "import", "devices.csv"]).await
    }

    pub(crate) fn start(&self, arguments: &[&str]) -> Result<Process> {
        let mut command = Command::new(&self.binary);
        command.current_dir(self.folder.path()).args(["--config", "pushwell.toml"]).args(arguments);
        command.env("RUST_LOG", "error").stdout(Stdio::piped()).kill_on_drop(true);
        Ok(Process(
            command.spawn().with_context(|| format!("{} did not start", self.binary.display()))?,
        ))
    }

    /// Starts `serve` with these flags, and waits until it answers.
    pub(crate) async fn serve(&self, flags: &[&str]) -> Result<Process> {
        let (process, start) = (self.start(&[&["serve"], flags].concat())?, Instant::now());
        while Client::connect(self.api).await.is_err() {
            ensure!(start.elapsed() < Duration::from_secs(30), "the server did not come up");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(process)
    }

    /// Runs a command to its end.
    pub(crate) async fn run(&self, arguments: &[&str]) -> Result<Finished> {
        let (mut process, start, mut peak) = (self.start(arguments)?, Instant::now(), 0.0);
        loop {
            peak = process.peak_mebibytes().unwrap_or(peak);
            if let Ok(status) =
                tokio::time::timeout(Duration::from_millis(50), process.0.wait()).await
            {
                ensure!(status?.success(), "pushwell {} failed", arguments.join(" "));
                let seconds = start.elapsed().as_secs_f64();
                let output = String::from_utf8(process.0.wait_with_output().await?.stdout)?;
                return Ok(Finished { seconds, peak_mebibytes: peak, output });
            }
        }
    }

    /// The size of the tables and indexes, without the write-ahead log.
    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        match &self.postgres {
            Some(postgres) => {
                Ok(postgres.psql("SELECT pg_database_size(current_database())").trim().parse()?)
            }
            None => Ok(fs::metadata(self.path("pushwell.db"))?.len()),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

pub(crate) struct Finished {
    pub(crate) seconds: f64,
    pub(crate) peak_mebibytes: f64,
    pub(crate) output: String,
}

/// A running `pushwell`, which ends when this is dropped. Its figures come from Linux's `/proc`.
pub(crate) struct Process(Child);

impl Process {
    pub(crate) fn peak_mebibytes(&self) -> Result<f64> {
        self.memory("VmHWM:")
    }

    pub(crate) fn resident_mebibytes(&self) -> Result<f64> {
        self.memory("VmRSS:")
    }

    /// The processor time of the threads that it has now.
    pub(crate) fn processor_seconds(&self) -> Result<f64> {
        let nanoseconds = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat"))
                .ok()?
                .split(' ')
                .next()?
                .parse::<f64>()
                .ok()
        };
        Ok(fs::read_dir(format!("/proc/{}/task", self.id()?))?
            .flatten()
            .filter_map(nanoseconds)
            .sum::<f64>()
            / 1e9)
    }

    /// Shuts it down cleanly, and returns its peak memory.
    pub(crate) async fn stop(mut self) -> Result<f64> {
        let peak = self.peak_mebibytes()?;
        Command::new("sh").args(["-c", &format!("kill -TERM {}", self.id()?)]).status().await?;
        ensure!(self.0.wait().await?.success(), "pushwell did not shut down cleanly");
        Ok(peak)
    }

    fn memory(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id()?))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix(field)).context("no memory figure")?;
        Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
    }

    fn id(&self) -> Result<u32> {
        self.0.id().context("pushwell has exited")
    }
}
