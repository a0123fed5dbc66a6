//! Crashes and hangs that a host must not notice.

use nix::sys::signal::Signal;
use testkit::*;

use crate::support::*;

#[test]
fn a_request_is_retried_when_its_provider_hangs_or_dies() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("limits.stalled_seconds = 3");
    let mut host = sandbox.serve(&[]);
    for (restarts, dies) in [(1, true), (2, false)] {
        mark(&mut host, "a.py");
        let server = pid(&provider(&sandbox, "python"));
        // A provider at rest would be woken by the next request.
        mark(&mut host, "a.py");
        signal(server, Signal::SIGSTOP);
        let id = host.begin_call("lsp_hover", at_mark("a.py"));
        if dies {
            signal(server, Signal::SIGKILL);
        }
        assert_eq!(versions(&host.result(id)["structuredContent"]), [1]);
        assert_eq!(provider(&sandbox, "python")["restarts"], restarts);
        eventually("the old one is gone", || !is_alive(server));
    }
}

#[test]
fn at_the_deadline_syntax_answers_for_a_silent_server() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("limits.stalled_seconds = 100\nlimits.answer_seconds = 6");
    sandbox.root.write("late.py", "def late(): pass\nlate()\n");
    let mut host = sandbox.serve(&[]);
    eventually("it has loaded", || host.call("lsp_hover", at_mark("a.py"))["complete"] == true);
    let server = pid(&provider(&sandbox, "python"));
    // A provider at rest would be woken by the next request.
    mark(&mut host, "a.py");
    signal(server, Signal::SIGSTOP);
    let calls = [
        ("lsp_definition", at("late.py", 2, 1), "locations"),
        ("lsp_document_symbols", json!({"file": "late.py"}), "symbols"),
        ("lsp_workspace_symbols", json!({"query": "late"}), "symbols"),
    ];
    let references = host.begin_call("lsp_references", at("late.py", 1, 5));
    for (id, list) in calls.map(|(tool, arguments, list)| (host.begin_call(tool, arguments), list)) {
        let result = &host.result(id)["structuredContent"];
        assert!(gaps(result).contains("no answer in time"), "{result:#}");
        assert_eq!(places(&result[list]), ["late.py:1:5"]);
    }
    let result = &host.result(references)["structuredContent"];
    assert!(gaps(result).contains("Time ran out"), "{result:#}");
    let matches = [places(&result["locations"]), places(&result["unresolved"])].concat();
    assert_eq!(matches, ["late.py:1:5", "late.py:2:1"]);
    signal(server, Signal::SIGCONT);
}

#[test]
fn a_provider_that_keeps_failing_is_tried_twice_a_request_with_growing_pauses() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("limits.frame_mb = 1");
    // Its hover is more than a frame may hold.
    sandbox.root.write("big.ts", format!("/** {} */\nexport const mark = 1;\n", "word ".repeat(300_000)));
    let mut host = sandbox.serve(&[]);
    for call in 1..=2 {
        let answer = host.call("lsp_hover", json!({"file": "big.ts", "line": 2, "column": 14}));
        assert!(answer["error"]["message"].as_str().unwrap().contains("frame_mb"), "{answer}");
        assert_eq!(logs(&sandbox).matches("launched provider=\"typescript\"").count(), 2 * call);
    }
    let log = logs(&sandbox);
    let pauses: Vec<_> = log.lines().filter_map(|line| Some(line.split_once(" pause=")?.1)).collect();
    assert_eq!(pauses, ["100ms", "200ms"]);
    assert_eq!(mark(&mut host, "a.ts"), 1);
}

#[test]
fn a_killed_daemon_leaves_nothing_and_its_host_keeps_its_roots() {
    let sandbox = sandbox!(PROJECT);
    let other = other_root(&sandbox, 2);
    let mut host = Host::start(&mut sandbox.command(&["serve", "--structured"]));
    host.initialize(json!({"roots": {}}));
    let id = host.begin_call("lsp_hover", at_mark("a.ts"));
    let asked = host.wait_for(|message| message["method"] == "roots/list");
    host.send(json!({"id": asked["id"], "result": roots_reply(&[other.as_ref()])}));
    assert_eq!(versions(&host.result(id)["structuredContent"]), [2]);
    mark(&mut host, "a.py");

    let (daemon, pids) = (pid(&status(&sandbox)), provider_pids(&sandbox));
    let scratch = entries(sandbox.base.path("run/scratch")).remove(0);
    signal(daemon, Signal::SIGKILL);
    eventually("its providers die", || !is_alive(daemon) && !pids.iter().copied().any(is_alive));
    assert!(scratch.exists() && sockets(&sandbox).len() == 1);

    assert_eq!(mark(&mut host, "a.ts"), 2);
    assert_ne!(pid(&status(&sandbox)), daemon);
    assert!(!scratch.exists());
}

#[test]
fn surviving_hosts_notice_no_kill() {
    let sandbox = sandbox!(PROJECT);
    let mut hosts: Vec<_> = (0..3).map(|_| sandbox.serve(&[])).collect();
    let mut dice = Dice(1);
    mark(&mut hosts[0], "a.ts");
    for round in 0..12 {
        let (daemon, pids) = (pid(&status(&sandbox)), provider_pids(&sandbox));
        let file = ["a.ts", "a.py"][dice.below(2)];
        let mut asked: Vec<_> =
            hosts.iter_mut().map(|host| host.begin_call("lsp_hover", at_mark(file))).collect();
        match round % 3 {
            0 => signal(pids[dice.below(pids.len())], Signal::SIGKILL),
            1 => signal(daemon, Signal::SIGKILL),
            _ => {
                let victim = dice.below(hosts.len());
                hosts[victim] = sandbox.serve(&[]);
                asked[victim] = hosts[victim].begin_call("lsp_hover", at_mark(file));
            }
        }
        for (host, id) in hosts.iter_mut().zip(asked) {
            assert_eq!(versions(&host.result(id)["structuredContent"]), [1], "round {round}");
            assert_eq!(mark(host, file), 1, "round {round}");
        }
        eventually("all hosts are on one daemon", || status(&sandbox)["connections"] == 3);
    }
}

#[test]
fn a_host_outlives_the_removal_of_the_runtime_directory() {
    let sandbox = sandbox!(PROJECT);
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let daemon = pid(&status(&sandbox));
    // The daemon may log the loss of its socket while the rest is being removed.
    eventually("it is removed", || std::fs::remove_dir_all(sandbox.base.path("run")).is_ok());
    eventually("the daemon that nobody can reach exits", || !is_alive(daemon));
    assert_eq!(mark(&mut host, "a.py"), 1);
    assert_eq!(status(&sandbox)["connections"], 1);
}
