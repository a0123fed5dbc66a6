//! What is downloaded or built once, for all tests.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A directory under Cargo's target directory, filled by the first test that asks for it.
pub fn once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let cache = test.ancestors().nth(3).unwrap().join("test-cache");
    let (dir, done) = (cache.join(name), cache.join(format!("{name}.done")));
    fs::create_dir_all(&dir).unwrap();
    let turn = File::create(cache.join(format!("{name}.lock"))).unwrap();
    turn.lock().unwrap();
    if !done.exists() {
        fill(&dir);
        File::create(done).unwrap();
    }
    dir
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    stdout
}
