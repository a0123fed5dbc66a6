//! A small project, and views of the daemon and its processes.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testkit::*;

pub const PROJECT: &str = "
    --- a.ts
    export const mark = 'v1';
    --- a.py
    from typing import Literal
    mark: Literal['v1'] = 'v1'
";

pub fn at_mark(file: &str) -> Value {
    json!({"file": file, "symbol": "mark"})
}

/// The numbers of the `"v1"` literals in a hover.
#[track_caller]
pub fn versions(hover: &Value) -> Vec<u64> {
    let contents = hover["contents"].as_str().unwrap_or_else(|| panic!("no hover: {hover}"));
    contents.split('"').filter_map(|part| part.strip_prefix('v')?.parse().ok()).collect()
}

#[track_caller]
pub fn mark(host: &mut Host, file: &str) -> u64 {
    versions(&host.call("lsp_hover", at_mark(file)))[0]
}

/// Another root, whose mark is `version`.
pub fn other_root(sandbox: &Sandbox, version: u64) -> String {
    let tree = Tree(sandbox.base.path(&format!("root-{version}")));
    tree.add(&PROJECT.replace("v1", &format!("v{version}")));
    tree.0.to_str().unwrap().into()
}

pub fn status(sandbox: &Sandbox) -> Value {
    sandbox.json(&["daemon", "status"])
}

pub fn logs(sandbox: &Sandbox) -> String {
    succeed(&mut sandbox.command(&["daemon", "logs"]))
}

#[track_caller]
pub fn pid(process: &Value) -> u64 {
    process["pid"].as_u64().unwrap_or_else(|| panic!("no process: {process}"))
}

pub fn providers(sandbox: &Sandbox) -> Vec<Value> {
    status(sandbox)["providers"].as_array().unwrap().clone()
}

pub fn provider_pids(sandbox: &Sandbox) -> Vec<u64> {
    providers(sandbox).iter().map(pid).collect()
}

#[track_caller]
pub fn provider(sandbox: &Sandbox, name: &str) -> Value {
    providers(sandbox).into_iter().find(|provider| provider["name"] == name).expect("it is running")
}

#[track_caller]
pub fn signal(pid: u64, signal: Signal) {
    kill(Pid::from_raw(pid.try_into().unwrap()), signal).unwrap();
}

#[cfg(target_os = "linux")]
pub fn proc_status(pid: u64, key: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned()))
}

#[cfg(target_os = "linux")]
pub fn is_alive(pid: u64) -> bool {
    proc_status(pid, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
}

#[cfg(target_os = "macos")]
pub fn is_alive(pid: u64) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "state=", "-p", &pid.to_string()]).output().unwrap();
    state.status.success() && !state.stdout.starts_with(b"Z")
}

pub fn entries(dir: impl Into<PathBuf>) -> Vec<PathBuf> {
    fs::read_dir(dir.into()).unwrap().map(|entry| entry.unwrap().path()).collect()
}

pub fn sockets(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut entries = entries(&sandbox.env["GLOVEBOX_RUNTIME_DIR"]);
    entries.retain(|path| path.extension().is_some_and(|extension| extension == "sock"));
    entries
}

/// The deadline only turns a hang into a failure.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Seeded choices.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}
