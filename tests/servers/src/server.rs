//! One server process, and the faults that a test can put it through.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::folder::Folder;
use crate::process::{Watchdog, family, signal};

const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);
const LAUNCHES: u32 = 20;

/// How to run one kind of server.
pub(crate) struct Recipe {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Box<Arguments>,
    /// What it logs once it listens. Probing the port could reach somebody else's server.
    pub(crate) ready: &'static str,
    /// The signal that ends it cleanly without waiting for its clients.
    pub(crate) stop_signal: &'static str,
    /// The signal that ends it, with its children, soonest.
    pub(crate) halt_signal: &'static str,
}

/// The arguments with which a server listens on a port.
type Arguments = dyn Fn(&Folder, u16) -> Vec<String> + Send + Sync;

/// A private server on loopback. Dropping it ends it and removes its files.
pub struct Server {
    recipe: Recipe,
    port: u16,
    state: Mutex<State>,
    folder: Folder,
}

struct State {
    process: Option<Child>,
    watchdog: Watchdog,
}

impl Server {
    pub(crate) fn start(folder: Folder, recipe: Recipe) -> Self {
        let watchdog = Watchdog::new(recipe.halt_signal, folder.path());
        let state = Mutex::new(State { process: None, watchdog });
        let mut server = Self { recipe, port: 0, state, folder };
        // Somebody may take the port between our look and the server's.
        for _ in 0..LAUNCHES {
            server.port = free_port();
            if server.launch() {
                return server;
            }
        }
        server.give_up()
    }

    /// Its port on 127.0.0.1, which stays the same across restarts.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into_owned()
    }

    /// Shuts it down cleanly, closing its connections.
    pub fn stop(&self) {
        self.end(|server| wake_with(self.recipe.stop_signal, server));
    }

    /// Kills all its processes, with no chance to tidy up.
    pub fn crash(&self) {
        self.end(|server| signal("KILL", &suspend(server)));
    }

    /// Suspends it: connections stay open and new ones are made, but nothing is answered.
    pub fn freeze(&self) {
        suspend(self.state().process.as_ref().expect("the server is running").id());
    }

    /// Undoes [`freeze`](Self::freeze).
    pub fn thaw(&self) {
        signal("CONT", &family(self.state().process.as_ref().expect("the server is running").id()));
    }

    /// Stops it if it is running, and starts it again on the same port and files.
    pub fn restart(&self) {
        self.stop();
        // The port, or what a crash left behind, may take a moment to be released.
        for attempt in 1..=LAUNCHES {
            if self.launch() {
                return;
            }
            sleep(POLL * 5 * attempt);
        }
        self.give_up()
    }

    /// Whether it came up.
    fn launch(&self) -> bool {
        let log = File::create(self.log_path()).expect("the temporary folder takes a log");
        let mut command = self.folder.command(&self.recipe.program);
        command.args((self.recipe.arguments)(&self.folder, self.port)).process_group(0);
        command.stdin(Stdio::null()).stdout(log.try_clone().expect("a second handle")).stderr(log);
        let process = command.spawn().unwrap_or_else(|error| {
            panic!("{} did not start: {error}", self.recipe.program.display())
        });

        let mut state = self.state();
        state.watchdog.watch(Some(process.id()));
        let process = state.process.insert(process);
        let started = Instant::now();
        while matches!(process.try_wait(), Ok(None)) {
            if self.log().contains(self.recipe.ready) {
                return true;
            }
            if started.elapsed() > PATIENCE {
                self.give_up();
            }
            sleep(POLL);
        }
        state.process = None;
        state.watchdog.watch(None);
        false
    }

    fn end(&self, send_signals: impl FnOnce(u32)) {
        let mut state = self.state();
        let Some(mut process) = state.process.take() else { return };
        send_signals(process.id());
        let started = Instant::now();
        while matches!(process.try_wait(), Ok(None)) {
            if started.elapsed() > PATIENCE {
                signal("KILL", &family(process.id()));
            }
            sleep(POLL);
        }
        state.watchdog.watch(None);
    }

    fn give_up(&self) -> ! {
        panic!("{} did not come up. Its log:\n{}", self.recipe.program.display(), self.log())
    }

    fn log_path(&self) -> PathBuf {
        self.folder.path().join("server.log")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end(|server| wake_with(self.recipe.halt_signal, server));
    }
}

/// Signals a server that may be frozen.
fn wake_with(name: &str, server: u32) {
    signal("CONT", &family(server));
    signal(name, &[server]);
}

/// Suspends a server and its children, and returns them all. The parent goes first, so that it
/// makes no child that is missed.
fn suspend(server: u32) -> Vec<u32> {
    signal("STOP", &[server]);
    let processes = family(server);
    signal("STOP", &processes);
    processes
}

/// A port below those that systems give to outgoing connections, so that none takes it while the
/// server is stopped.
fn free_port() -> u16 {
    (0..1000)
        .map(|_| 20_000 + (crate::random() % 12_000) as u16)
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .expect("a free port on loopback")
}
