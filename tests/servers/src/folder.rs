//! A server's temporary folder, and the user who owns it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::programs::{is_root, output};

#[derive(Debug)]
pub(crate) struct Folder {
    directory: TempDir,
    /// The user and group to run as, where they are not this process's.
    owner: Option<(u32, u32)>,
}

impl Folder {
    pub(crate) fn new() -> Self {
        let directory = TempDir::with_prefix("pushwell-test-").expect("a temporary folder");
        Self { directory, owner: None }
    }

    /// For a server that refuses to run as root.
    pub(crate) fn unprivileged() -> Self {
        // Some systems print the ids of `nobody` as negative numbers.
        let id = |flag| {
            let id = output(Command::new("id").args([flag, "nobody"]));
            id.parse::<i64>().expect("the user `nobody` has ids") as u32
        };
        let folder = Self { owner: is_root().then(|| (id("-u"), id("-g"))), ..Self::new() };
        folder.hand_over(folder.path());
        folder
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Writes a file that only the server's user may read.
    pub(crate) fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path().join(name);
        fs::write(&path, text).expect("the temporary folder takes a file");
        fs::set_permissions(&path, Permissions::from_mode(0o600)).expect("the file is ours");
        self.hand_over(&path);
        path
    }

    /// A command that runs here, as the folder's owner, and speaks English.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env("LC_ALL", "C");
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    fn hand_over(&self, path: &Path) {
        if let Some((user, group)) = self.owner {
            chown(path, Some(user), Some(group)).expect("root can give a file away");
        }
    }
}
