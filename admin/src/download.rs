//! Fetches a pinned package through the user's own npm or pip, so that their mirrors and proxies apply.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use policies::{Package, Pin, Registry};
use protocol::Shown;

use crate::Programs;

const PIP_LAUNCHERS: [(&str, &[&str]); 4] = [
    ("pip3", &[]),
    ("pip", &[]),
    ("python3", &["-I", "-m", "pip"]),
    ("uv", &["tool", "run", "--no-config", "pip"]),
];

/// Leaves the archive in `empty_dir` and returns its path. No code of the package runs.
pub fn download(package: &Package, pin: &Pin, programs: &Programs, empty_dir: &Path) -> Result<PathBuf> {
    let fetch = match package.registry {
        Registry::Npm => npm(package, pin, programs)?,
        Registry::Pypi => pip(package, pin, programs)?,
    };
    let mut command = programs.command(fetch.get_program(), empty_dir);
    command.args(fetch.get_args());
    let client = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run {client}"))?;
    ensure!(
        output.status.success(),
        "{client} could not fetch {} {}. Check the network and its registry settings, or install a saved archive \
         with --from FILE. It said:\n{}",
        pin.name,
        package.version,
        Shown::block(String::from_utf8_lossy(&output.stderr).trim()).clipped(2000)
    );
    let mut files = fs::read_dir(empty_dir)?.flatten().map(|entry| entry.path());
    files.find(|file| file.is_file()).with_context(|| format!("{client} saved no archive"))
}

fn npm(package: &Package, pin: &Pin, programs: &Programs) -> Result<Command> {
    let mut command = Command::new(programs.find("npm").with_context(|| missing("npm", pin))?);
    // Without a prefix, npm would take its settings from the nearest project above the directory.
    command.args(["pack", "--ignore-scripts", "--prefix=.", "--loglevel=error"]);
    command.arg(format!("{}@{}", pin.name, package.version));
    Ok(command)
}

fn pip(package: &Package, pin: &Pin, programs: &Programs) -> Result<Command> {
    let launcher = |(name, args): (&str, &[&str])| {
        let mut command = Command::new(programs.find(name)?);
        command.args(args);
        // Some systems ship Python without pip.
        let mut check = Command::new(command.get_program());
        let has_pip = name != "python3"
            || check.args(args).arg("--version").current_dir("/").output().ok()?.status.success();
        has_pip.then_some(command)
    };
    let mut command =
        PIP_LAUNCHERS.into_iter().find_map(launcher).with_context(|| missing("pip or uv", pin))?;
    command.args(["download", "--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]);
    command.args(pin.tag.iter().map(|tag| format!("--platform={tag}")));
    command.arg(format!("{}=={}", pin.name, package.version));
    Ok(command)
}

fn missing(client: &str, pin: &Pin) -> String {
    format!(
        "fetching {} takes {client}, and none is on PATH outside the workspace. Install it, or install a saved \
         archive with --from FILE",
        pin.name
    )
}
