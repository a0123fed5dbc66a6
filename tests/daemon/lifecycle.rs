//! How the daemon and its providers start and stop.

use std::fs;
#[cfg(target_os = "linux")]
use std::{os::unix::process::CommandExt, process::Command, time::Duration};

use nix::sys::signal::Signal;
#[cfg(target_os = "linux")]
use nix::{sys::signal::killpg, unistd::Pid};
use testkit::*;

use crate::support::*;

#[test]
#[cfg(target_os = "linux")]
fn the_daemon_inherits_nothing_and_outlives_its_host() {
    let sandbox = sandbox!(PROJECT);
    let mut shell = Command::new("sh");
    shell.args(["-c", "exec \"$0\" serve --structured 7<a.ts"]).arg(&sandbox.binary);
    let mut host = Host::start(shell.current_dir(&sandbox.root.0).envs(&sandbox.env).process_group(0));
    host.initialize(json!({}));
    mark(&mut host, "a.ts");

    let daemon = pid(&status(&sandbox));
    assert_eq!(fs::read(format!("/proc/{daemon}/environ")).unwrap(), b"");
    assert_eq!(fs::read_link(format!("/proc/{daemon}/cwd")).unwrap().as_os_str(), "/");
    let held: Vec<_> = entries(format!("/proc/{daemon}/fd")).iter().flat_map(fs::read_link).collect();
    for descriptor in [0, 1, 7] {
        let of_host = fs::read_link(format!("/proc/{}/fd/{descriptor}", host.child.id())).unwrap();
        assert!(!held.contains(&of_host), "the daemon holds {of_host:?}");
    }

    killpg(Pid::from_raw(host.child.id().cast_signed()), Signal::SIGKILL).unwrap();
    host.child.wait().unwrap();
    assert_eq!(mark(&mut sandbox.serve(&[]), "a.ts"), 1);
    assert_eq!(pid(&status(&sandbox)), daemon);
}

#[test]
#[cfg(target_os = "linux")]
fn builds_run_side_by_side_and_survive_their_file() {
    let mut sandbox = sandbox!(PROJECT);
    let first = pid(&sandbox.json(&["daemon", "start"]));
    let socket = sockets(&sandbox)[0].file_stem().unwrap().to_str().unwrap().to_owned();
    let id = u64::from_str_radix(socket.rsplit_once('-').unwrap().1, 16).unwrap().to_be_bytes();

    // Another build: the same program under another build id. A child writes it, since a descriptor
    // that another test's fork inherits would make it "busy".
    let mut program = fs::read(&sandbox.binary).unwrap();
    let at = program.windows(id.len()).position(|bytes| bytes == id).unwrap();
    program[at] ^= 1;
    sandbox.base.write("program", program);
    succeed(Command::new("install").args(["program", "glovebox"]).current_dir(&sandbox.base.0));
    let original = std::mem::replace(&mut sandbox.binary, sandbox.base.path("glovebox"));
    sandbox.configure("daemon.idle_seconds = 3");
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let second = pid(&status(&sandbox));
    sandbox.binary = original;
    assert_ne!(first, second);

    fs::rename(sandbox.root.path("a.ts"), sandbox.base.path("glovebox")).unwrap();
    assert_eq!(mark(&mut host, "a.py"), 1);
    drop(host);
    eventually("the unused build idles out", || !is_alive(second));
    assert_eq!(pid(&status(&sandbox)), first);
    assert_eq!(sockets(&sandbox).len(), 1);
}

#[test]
fn idle_providers_stop_and_start_again_on_demand() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("daemon.provider_idle_seconds = 1");
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let pids = provider_pids(&sandbox);
    eventually("they stop", || providers(&sandbox).is_empty() && !pids.iter().copied().any(is_alive));
    assert_eq!(mark(&mut host, "a.ts"), 1);
    assert_eq!(status(&sandbox)["restarts"], 0);
}

#[test]
fn the_memory_budget_evicts_the_least_recently_used_first() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("daemon.memory_budget_mb = 1");
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    mark(&mut host, "a.py");
    eventually("all are evicted", || providers(&sandbox).is_empty());
    let log = logs(&sandbox);
    let eviction = |name| log.find(&format!("evicting provider=\"{name}\"")).expect(&log);
    assert!(eviction("typescript") < eviction("python") && log.contains("over_budget=true"), "{log}");
    assert_eq!(mark(&mut host, "a.ts"), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_daemon_and_its_providers_are_never_scheduled() {
    let sandbox = sandbox!(PROJECT);
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let pids = [provider_pids(&sandbox), vec![pid(&status(&sandbox))]].concat();
    let wakeups = || -> Vec<_> {
        let count = |pid, kind| proc_status(pid, &format!("{kind}voluntary_ctxt_switches")).unwrap();
        pids.iter().map(|&pid| (count(pid, ""), count(pid, "non"))).collect()
    };
    eventually("nothing runs for a second and a half", || {
        let before = wakeups();
        std::thread::sleep(Duration::from_millis(1500));
        wakeups() == before
    });
    assert_eq!(mark(&mut host, "a.ts"), 1);
}

#[test]
fn a_daemon_without_hosts_exits_and_leaves_nothing() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("daemon.idle_seconds = 3");
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let pids = [provider_pids(&sandbox), vec![pid(&status(&sandbox))]].concat();
    host.hang_up();
    assert!(host.child.wait().unwrap().success());
    eventually("all exit", || !pids.iter().copied().any(is_alive));
    assert!(sockets(&sandbox).is_empty());
    assert_eq!(entries(sandbox.base.path("run/scratch")), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn where_no_daemon_can_start_serve_runs_alone_and_says_why() {
    let sandbox = sandbox!(PROJECT);
    sandbox.base.write("run", "a file in the way");
    let stderr = fs::File::create(sandbox.base.path("stderr")).unwrap();
    let mut host = Host::start(sandbox.command(&["serve", "--structured"]).stderr(stderr));
    host.initialize(json!({}));
    assert_eq!(mark(&mut host, "a.ts"), 1);
    let said = sandbox.base.read("stderr");
    assert!(said.contains("in this process") && said.contains("GLOVEBOX_RUNTIME_DIR"), "{said}");
    host.hang_up();
    host.child.wait().unwrap();
}

#[test]
fn a_foreground_daemon_serves_until_terminated() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("daemon.idle_seconds = 0");
    let mut service = sandbox.command(&["daemon", "start", "--foreground"]).spawn().unwrap();
    eventually("it listens", || status(&sandbox)["pid"] == service.id());
    assert_eq!(mark(&mut sandbox.serve(&[]), "a.py"), 1);
    let pids = provider_pids(&sandbox);
    assert!(!sandbox.command(&["daemon", "start", "--foreground"]).output().unwrap().status.success());
    signal(service.id().into(), Signal::SIGTERM);
    assert!(service.wait().unwrap().success());
    assert!(!pids.is_empty() && !pids.into_iter().any(is_alive));
}
