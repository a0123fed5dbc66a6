//! Fetches a pinned package through the user's own npm or pip, so that their mirrors and proxies apply.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use authority::Programs;
use authority::install::Pinned;
use policies::Registry;
use protocol::Shown;

const PIP_LAUNCHERS: [(&str, &[&str]); 4] = [
    ("pip3", &[]),
    ("pip", &[]),
    ("python3", &["-I", "-m", "pip"]),
    // Its tool commands read the user's configuration, and never a project's.
    ("uv", &["tool", "run", "pip"]),
];

/// Leaves the archives in `empty_dir` and returns their paths. No code of a package runs.
pub fn download(
    registry: Registry,
    pins: &[Pinned],
    programs: &Programs,
    empty_dir: &Path,
) -> Result<Vec<PathBuf>> {
    let mut command = match registry {
        Registry::Npm => npm(pins, programs, empty_dir)?,
        Registry::Pypi => pip(pins, programs, empty_dir)?,
    };
    let client = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot run {client}"))?;
    ensure!(
        output.status.success(),
        "{client} could not fetch {}. Check the network and its registry settings, or install a saved archive \
         with --from FILE. It said:\n{}",
        described(pins),
        Shown::block(String::from_utf8_lossy(&output.stderr).trim()).clipped(2000)
    );
    let files: Vec<_> =
        fs::read_dir(empty_dir)?.flatten().map(|entry| entry.path()).filter(|file| file.is_file()).collect();
    ensure!(!files.is_empty(), "{client} saved no archive");
    Ok(files)
}

pub fn described<'a>(pins: impl IntoIterator<Item = &'a Pinned<'a>>) -> String {
    pins.into_iter().map(Pinned::to_string).collect::<Vec<_>>().join(" ")
}

fn npm(pins: &[Pinned], programs: &Programs, empty_dir: &Path) -> Result<Command> {
    let mut command =
        programs.command(programs.find("npm").with_context(|| missing("npm", pins))?, empty_dir);
    // Without a prefix, npm would take its settings from the nearest project above the directory.
    command.args(["pack", "--ignore-scripts", "--prefix=.", "--loglevel=error"]);
    command.args(pins.iter().map(Pinned::to_string));
    Ok(command)
}

fn pip(pins: &[Pinned], programs: &Programs, empty_dir: &Path) -> Result<Command> {
    let launcher = |(name, args): (&str, &[&str])| {
        let program = programs.find(name)?;
        let command = || {
            let mut command = programs.command(&program, empty_dir);
            command.args(args);
            command
        };
        // Some systems ship Python without pip.
        (name != "python3" || command().arg("--version").output().ok()?.status.success()).then(command)
    };
    let mut command =
        PIP_LAUNCHERS.into_iter().find_map(launcher).with_context(|| missing("pip or uv", pins))?;
    command.args(["download", "--quiet", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]);
    command.args(pins.iter().filter_map(|pin| pin.tag).map(|tag| format!("--platform={tag}")));
    command.args(pins.iter().map(|pin| format!("{}=={}", pin.name, pin.version)));
    Ok(command)
}

fn missing(client: &str, pins: &[Pinned]) -> String {
    format!(
        "fetching {} takes {client}, and none is on PATH outside the workspace. Install it, or install a saved \
         archive with --from FILE",
        described(pins)
    )
}
