//! A place for a SQLite file that can run out of room.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::Process;
use crate::watchdog::Watchdog;

/// A tmpfs takes memory only for what it holds.
const ROOMY: &str = "size=4g";
const SLACK_KIB: u64 = 1024;

/// A folder that can be made full. It displays as the way in which that is done. Linux only.
pub struct Disk {
    is_mounted: bool,
    _remover: Watchdog,
    folder: TempDir,
}

impl Disk {
    /// A tmpfs of its own where this user may mount one, else as [`limited`](Self::limited).
    pub fn mounted_if_allowed() -> Self {
        let disk = Self::limited();
        Self { is_mounted: disk.mount(&["-t", "tmpfs", "-o", ROOMY, "pushwell"]), ..disk }
    }

    /// An ordinary folder, whose writers get a limit on the size of files.
    pub fn limited() -> Self {
        let folder = TempDir::with_prefix("pushwell-disk-").expect("a temporary folder");
        let remover = Watchdog::new(r#"umount -l "$0"; rm -rf "$0""#, folder.path());
        Self { is_mounted: false, _remover: remover, folder }
    }

    /// The `store.url` of a file on it.
    pub fn url(&self) -> String {
        format!("sqlite://{}/pushwell.db", self.path().display())
    }

    /// Leaves `writers` no room.
    pub fn fill(&self, writers: &[&Process]) {
        if !self.is_mounted {
            return limit_file_size(writers, "0");
        }
        // It cannot shrink below what it holds, which may be growing.
        let shrink = |_| self.remount(&format!("size={}k", self.used_kib() + SLACK_KIB));
        assert!((0..100).any(shrink), "the tmpfs would not shrink");
        let mut filler = File::create(self.filler()).expect("an empty file needs no room");
        let filled = io::copy(&mut io::repeat(0).take(1 << 30), &mut filler);
        assert!(filled.is_err_and(|error| error.kind() == io::ErrorKind::StorageFull));
    }

    /// Undoes [`fill`](Self::fill).
    pub fn make_room(&self, writers: &[&Process]) {
        if !self.is_mounted {
            return limit_file_size(writers, "unlimited");
        }
        assert!(self.remount(ROOMY), "the tmpfs would not grow");
        fs::remove_file(self.filler()).expect("the disk was filled");
    }

    fn used_kib(&self) -> u64 {
        let table = Command::new("df").args(["-k", "--output=used"]).arg(self.path()).output();
        let table = String::from_utf8(table.expect("df starts").stdout).expect("df prints text");
        table.split_whitespace().last().and_then(|used| used.parse().ok()).expect("a size")
    }

    fn remount(&self, size: &str) -> bool {
        self.mount(&["-o", &format!("remount,{size}")])
    }

    fn mount(&self, arguments: &[&str]) -> bool {
        let mounted = Command::new("mount").args(arguments).arg(self.path()).output();
        mounted.is_ok_and(|mounted| mounted.status.success())
    }

    fn filler(&self) -> PathBuf {
        self.path().join("filler")
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl fmt::Display for Disk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_mounted { "a tmpfs" } else { "RLIMIT_FSIZE" })
    }
}

fn limit_file_size(writers: &[&Process], bytes: &str) {
    for writer in writers {
        let Some(id) = writer.id() else { continue };
        let mut prlimit = Command::new("prlimit");
        prlimit.args([format!("--pid={id}"), format!("--fsize={bytes}:")]);
        let is_set = prlimit.output().expect("prlimit starts").status.success();
        assert!(is_set || writer.id().is_none(), "prlimit failed");
    }
}
