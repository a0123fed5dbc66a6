//! `glovebox jail`: what it passes on, and how it refuses.

use std::io::{Read, Write};
use std::process::{Output, Stdio};

use testkit::*;

use crate::{PROJECT, text};

fn jail(sandbox: &Sandbox, command: &[&str]) -> Output {
    sandbox.command(&["jail", "--policy", "typescript", "--"]).args(command).output().unwrap()
}

#[test]
fn the_exit_status_is_passed_on() {
    let sandbox = sandbox!(PROJECT);
    for (script, status) in [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", 143)] {
        assert_eq!(jail(&sandbox, &["sh", "-c", script]).status.code(), Some(status), "{script}");
    }
}

#[test]
fn streams_and_arguments_are_passed_on() {
    let sandbox = sandbox!(PROJECT);
    let script = r#"read line; echo "$line $1 $2"; echo warning >&2"#;
    let mut command =
        sandbox.command(&["jail", "--policy", "git", "--", "sh", "-c", script, "sh", "é b", "--root"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"input\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((text(&output.stdout), text(&output.stderr)), ("input é b --root\n", "warning\n"));
}

#[test]
fn the_environment_holds_three_variables() {
    let output = jail(&sandbox!(PROJECT), &["env"]);
    let mut names: Vec<_> =
        text(&output.stdout).lines().map(|line| line.split('=').next().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["HOME", "LANG", "TMPDIR"]);
}

#[test]
fn a_read_grant_opens_an_outside_directory_but_not_its_secrets() {
    let sandbox = sandbox!(PROJECT);
    sandbox.base.add("--- deps/lib.ts\nlibrary\n--- deps/.env\ncanary");
    let cat = ["cat", "../deps/lib.ts", "../deps/.env"];
    assert_eq!(text(&jail(&sandbox, &cat).stdout), "");
    let mut granted = sandbox.command(&["jail", "--policy", "typescript", "--read", "../deps", "--"]);
    assert_eq!(text(&granted.args(cat).output().unwrap().stdout), "library\n");
}

#[test]
fn bad_usage_names_the_cause_and_runs_nothing() {
    let mut sandbox = sandbox!("--- script\n#!/bin/sh\necho ran");
    std::fs::copy("/bin/echo", sandbox.root.path("planted")).unwrap();
    sandbox.env.insert("PATH", sandbox.root.0.clone().into());
    let cases: [(&[&str], &str); 7] = [
        (&["--", "/bin/echo"], "--policy"),
        (&["--policy", "python"], "PROGRAM"),
        (&["--policy", "cobol", "--", "/bin/echo"], "no policy `cobol`. Choose from typescript, python"),
        (&["--policy", "python", "--root", "absent", "--", "/bin/echo"], "absent"),
        (&["--policy", "python", "--", "./absent"], "cannot run ./absent"),
        (&["--policy", "python", "--", "./script"], "name its interpreter"),
        (&["--policy", "python", "--", "planted"], "not on PATH outside the workspace"),
    ];
    for (args, cause) in cases {
        let output = sandbox.command(&["jail"]).args(args).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{args:?}: {output:?}");
        assert!(text(&output.stderr).contains(cause), "{args:?}: {output:?}");
    }
}

#[test]
fn the_program_dies_with_its_supervisor() {
    let sandbox = sandbox!(PROJECT);
    let mut command = sandbox.command(&["jail", "--policy", "python", "--", "cat"]);
    let mut supervisor = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (supervisor.stdin.take().unwrap(), supervisor.stdout.take().unwrap());
    input.write_all(b"x").unwrap();
    output.read_exact(&mut [0]).unwrap();
    supervisor.kill().unwrap();
    supervisor.wait().unwrap();
    // A survivor would echo this.
    let _ = input.write_all(b"x");
    assert_eq!(output.read(&mut [0]).unwrap(), 0);
}

#[test]
fn processes_that_a_policy_allows_die_with_the_supervisor_too() {
    let sandbox = sandbox!(PROJECT).without_toolchains();
    let echo_in_a_child = "(while read -r line; do echo; done); exit";
    let mut command = sandbox.command(&["jail", "--policy", "go", "--", "/bin/sh", "-c", echo_in_a_child]);
    let mut supervisor = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (supervisor.stdin.take().unwrap(), supervisor.stdout.take().unwrap());
    input.write_all(b"\n").unwrap();
    output.read_exact(&mut [0]).unwrap();
    supervisor.kill().unwrap();
    supervisor.wait().unwrap();
    // A survivor would hold the pipe open for as long as its input is.
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(output.read(&mut [0]).unwrap()));
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_is_refused_what_the_server_would_be() {
    let sandbox = sandbox!("--- .gitignore\nlocal.json\n--- a.json\ntracked\n--- notes.txt\nnotes");
    sandbox.root.commit("Start");
    sandbox.root.write("local.json", "ignored\n");
    let cat = ["cat", "a.json", "local.json", "notes.txt"];
    assert_eq!(text(&jail(&sandbox, &cat).stdout), "tracked\n");
    sandbox.root.add("--- .gitignore\nlocal.*\n--- a.ipynb\ntracked\n--- local.ipynb\nignored");
    let mut notebooks =
        sandbox.command(&["jail", "--policy", "python", "--", "cat", "a.ipynb", "local.ipynb"]);
    assert_eq!(text(&notebooks.output().unwrap().stdout), "tracked\n");
    // Fixed grants know no kinds of file.
    sandbox.configure("jail.broker = false");
    assert_eq!(text(&jail(&sandbox, &cat).stdout), "tracked\nnotes\n");
}

#[test]
#[cfg(target_os = "linux")]
fn node_captures_the_output_of_a_node_that_it_starts() {
    let sandbox = sandbox!(PROJECT);
    let policy = r#"
        version = 1
        name = "own"
        workspace = { access = "sources", reason = "A test." }
        toolchain = [{ name = "node", find = [["node", "-p", "process.execPath"]] }]
        program = { file = "${node}", socket_pairs = true, reason = "A test." }
        runs = [{ path = "${node}", reason = "A test." }]
        reads = [{ path = "/usr/share/nodejs", reason = "Debian keeps parts of Node there." }]
        language.extensions = { own = "own" }
    "#;
    sandbox.base.write("config/providers/own.toml", policy);
    let node = succeed(std::process::Command::new("node").args(["-p", "process.execPath"]));
    let script = "require('fs').writeSync(1, require('child_process').execFileSync(process.execPath, \
                  ['--openssl-config=none', '-p', '6 * 7']))";
    let command = ["jail", "--policy", "own", "--", node.trim(), "--openssl-config=none", "-e", script];
    assert_eq!(succeed(&mut sandbox.command(&command)), "42\n");
}
