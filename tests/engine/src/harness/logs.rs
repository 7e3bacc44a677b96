//! All that the process logs, at every level. It is one log, since stores work on their own threads.

use std::io;
use std::sync::{Mutex, Once};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

pub(super) fn capture() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let format = tracing_subscriber::fmt().with_ansi(false).without_time();
        format.with_max_level(tracing::Level::TRACE).with_writer(|| Writer).init();
    });
}

pub(crate) fn logs() -> String {
    String::from_utf8_lossy(&LOG.lock().unwrap()).into_owned()
}

struct Writer;

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
