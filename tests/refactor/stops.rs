//! Each orderly way to stop, in the middle of a write. The files are judged as soon as the process has gone.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use testkit::*;

use crate::faults::MID_FILE;
use crate::trap::{Fate, Trap};
use crate::{TRIO, WRITES, applying, own_journals, renaming};

/// Time for a process that does not wait for its write to end too early.
const CHANCE_TO_EXIT: Duration = Duration::from_millis(300);
/// The journal is not yet safe on the disk.
const FIRST_STEP: usize = 0;

struct Scene {
    sandbox: Sandbox,
    journals: Tree,
}

impl Scene {
    fn new() -> Self {
        let mut sandbox = sandbox!(TRIO);
        Self { journals: own_journals(&mut sandbox), sandbox }
    }

    /// In a process group of its own, as a shell starts it.
    fn job(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(args);
        command.process_group(0).stdout(Stdio::piped());
        command
    }

    fn rename(&self, flags: &[&str]) -> Command {
        let arguments = applying(renaming("total", "sum")).to_string();
        self.job(&[&["call", "refactor_rename", &arguments, "--allow-writes", "--json"], flags].concat())
    }

    fn daemon(&self) -> (Trap, Child) {
        let mut command = self.job(&["daemon", "start", "--foreground"]);
        let started = Trap::around(move || command.spawn().unwrap());
        while self.sandbox.json(&["daemon", "status"])["running"] != true {
            sleep(Duration::from_millis(10));
        }
        started
    }

    /// Asserts that every file uses this name, and that nothing is left to recover.
    #[track_caller]
    fn assert_named(&self, name: &str) {
        let expected = Tree(self.sandbox.base.path("expected"));
        expected.add(&TRIO.replace("total", name));
        for file in ["a.ts", "b.ts", "c.ts"] {
            assert_eq!(self.sandbox.root.read(file), expected.read(file));
        }
        assert!(self.journals.contents().is_empty());
    }
}

/// As a terminal does, to the whole process group.
fn signal(job: &Child, signal: Signal) {
    killpg(Pid::from_raw(job.id().cast_signed()), signal).unwrap();
}

#[track_caller]
fn assert_waits(child: &mut Child) {
    sleep(CHANCE_TO_EXIT);
    assert_eq!(child.try_wait().unwrap(), None, "it ended in the middle of a write");
}

fn answer(call: Child) -> Value {
    serde_json::from_slice(&call.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn a_signal_lets_a_call_finish_its_write_and_then_ends_it() {
    for (stop, step) in [(SIGINT, FIRST_STEP), (SIGINT, MID_FILE), (SIGTERM, MID_FILE)] {
        let scene = Scene::new();
        let mut command = scene.rename(&["--no-daemon"]);
        let (trap, mut call) = Trap::around(move || command.spawn().unwrap());
        let held = trap.hold(step, &mut call);
        signal(&call, stop);
        assert_waits(&mut call);
        trap.release(held, Fate::Proceed, &mut call);
        scene.assert_named("sum");
        assert_eq!(call.wait().unwrap().signal(), Some(stop as i32));
        assert_eq!(answer(call)["applied"], true);
    }
}

#[test]
fn a_stop_that_kills_the_writer_too_is_rolled_back_first() {
    let scene = Scene::new();
    let mut command = scene.rename(&["--no-daemon"]);
    let (trap, mut call) = Trap::around(move || command.spawn().unwrap());
    let writing = trap.hold(MID_FILE, &mut call);
    signal(&call, SIGTERM);
    trap.meet(writing, Fate::KillCaller, &mut call);
    let undoing = trap.hold(0, &mut call);
    trap.release(undoing, Fate::KillCaller, &mut call);
    scene.assert_named("total");
    assert!(failure(&answer(call), "WRITE_FAILED").contains("every file is as before"));
}

#[test]
fn the_daemon_finishes_a_write_before_it_stops() {
    for stop in [None, Some(SIGTERM), Some(SIGINT)] {
        let scene = Scene::new();
        let (trap, daemon) = scene.daemon();
        let mut call = scene.rename(&[]).spawn().unwrap();
        let held = trap.hold(MID_FILE, &mut call);
        let mut last = match stop {
            None => scene.job(&["daemon", "stop"]).spawn().unwrap(),
            Some(stop) => {
                signal(&daemon, stop);
                daemon
            }
        };
        assert_waits(&mut last);
        trap.release(held, Fate::Proceed, &mut last);
        scene.assert_named("sum");
        assert!(last.wait().unwrap().success());
        assert_eq!(answer(call)["applied"], true);
    }
}

#[test]
fn an_interrupted_call_waits_for_its_write_in_the_daemon() {
    let scene = Scene::new();
    let (trap, _daemon) = scene.daemon();
    let mut call = scene.rename(&[]).spawn().unwrap();
    let held = trap.hold(MID_FILE, &mut call);
    signal(&call, SIGINT);
    assert_waits(&mut call);
    trap.release(held, Fate::Proceed, &mut call);
    scene.assert_named("sum");
}

#[test]
fn serve_finishes_a_write_and_answers_before_a_signal_ends_it() {
    let scene = Scene::new();
    let mut command = scene.job(&["serve", "--no-daemon", "--allow-writes", "--structured"]);
    let (trap, mut host) = Trap::around(move || Host::start(&mut command));
    host.initialize(json!({}));
    let id = host.begin_call("refactor_rename", applying(renaming("total", "sum")));
    let held = trap.hold(MID_FILE, &mut host.child);
    signal(&host.child, SIGTERM);
    assert_waits(&mut host.child);
    trap.release(held, Fate::Proceed, &mut host.child);
    scene.assert_named("sum");
    assert_eq!(host.result(id)["structuredContent"]["applied"], true);
}

#[test]
fn serve_finishes_a_write_that_its_host_has_cancelled_and_left() {
    for uses_daemon in [false, true] {
        let scene = Scene::new();
        let mut command = scene.job(&["serve", "--allow-writes"]);
        let (trap, mut host) = match uses_daemon {
            true => (scene.daemon().0, Host::start(&mut command)),
            false => Trap::around(move || Host::start(command.arg("--no-daemon"))),
        };
        host.initialize(json!({}));
        let id = host.begin_call("refactor_rename", applying(renaming("total", "sum")));
        let held = trap.hold(MID_FILE, &mut host.child);
        host.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
        host.hang_up();
        assert_waits(&mut host.child);
        // A host that has waited long enough goes on to a signal.
        signal(&host.child, SIGTERM);
        assert_waits(&mut host.child);
        trap.release(held, Fate::Proceed, &mut host.child);
        scene.assert_named("sum");
    }
}

#[test]
fn a_signal_ends_a_server_that_is_not_writing() {
    let sandbox = sandbox!("");
    for stop in [SIGTERM, SIGINT, SIGHUP] {
        let mut command = Command::new("env");
        // The tests themselves may run under `nohup`.
        command.arg("--default-signal").arg(&sandbox.binary).arg("serve").args(WRITES);
        let mut host = Host::start(command.env_clear().envs(&sandbox.env).process_group(0));
        host.initialize(json!({}));
        signal(&host.child, stop);
        assert_eq!(host.child.wait().unwrap().signal(), Some(stop as i32));
    }
}
