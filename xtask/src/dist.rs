//! `cargo xtask dist`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, cargo, root, target};

pub(crate) fn run() -> Result<()> {
    cargo(&["build", "--release", "--locked", "--package", "pushwell"]).run()?;
    let host = Command::new("rustc").args(["--print", "host-tuple"]).read()?;
    let name = format!("pushwell-{}-{host}", env!("CARGO_PKG_VERSION"));

    let target = target()?;
    let mut contents = vec![target.join("release/pushwell")];
    contents.extend(["README.md", "LICENSE", "docs"].map(|file| root().join(file)));
    println!("{}", pack(&target.join("dist"), &name, &contents)?.display());
    Ok(())
}

/// Writes `NAME.tar.gz`, which unpacks to one folder, and `NAME.tar.gz.sha256`.
fn pack(output: &Path, name: &str, contents: &[PathBuf]) -> Result<PathBuf> {
    let staging = output.join(name);
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    fs::create_dir_all(&staging).with_context(|| format!("cannot make {}", staging.display()))?;
    Command::new("cp").arg("-RL").args(contents).arg(&staging).run()?;

    let archive = format!("{name}.tar.gz");
    Command::new("tar").args(["-czf", &archive, name]).current_dir(output).run()?;
    fs::remove_dir_all(&staging)?;

    // Linux has the first program and macOS the second. Both print what `--check` reads.
    let sum = Command::new("sha256sum").arg(&archive).current_dir(output).read().or_else(|_| {
        Command::new("shasum").args(["-a", "256", &archive]).current_dir(output).read()
    })?;
    fs::write(output.join(format!("{archive}.sha256")), sum + "\n")?;
    Ok(output.join(archive))
}
