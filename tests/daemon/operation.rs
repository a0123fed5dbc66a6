//! `daemon status` and `daemon logs`.

use testkit::*;

use crate::support::*;

#[test]
fn status_shows_what_runs_and_starts_nothing() {
    let sandbox = sandbox!(PROJECT);
    assert_eq!(status(&sandbox)["running"], false);
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");

    let (daemon, server) = (status(&sandbox), provider(&sandbox, "typescript"));
    assert_eq!(daemon["connections"], 1);
    for process in [&daemon, &server] {
        assert_eq!(process["roots"], json!([sandbox.root.0]));
        assert_eq!(process["restarts"], 0);
        assert!(process["memory_bytes"].as_u64().unwrap() > 1 << 20);
    }
    let text = succeed(&mut sandbox.command(&["daemon", "status"]));
    assert!(text.contains(&format!("typescript pid {}", pid(&server))), "{text}");

    assert_eq!(sandbox.json(&["daemon", "stop"])["running"], false);
    assert!(!is_alive(pid(&server)));
    assert_eq!(status(&sandbox)["running"], false);
}

#[test]
fn the_log_holds_launches_root_changes_and_refusals_but_no_content() {
    let mut sandbox = sandbox!(PROJECT);
    sandbox.env.insert("GLOVEBOX_LOG", "trace".into());
    sandbox.root.add("--- .env\nKEY=canary\n--- b.py\ncanary = (\n--- ty.toml\ncanary canary");
    let other = other_root(&sandbox, 2);
    let mut host =
        Host::start(sandbox.command(&["serve", "--structured"]).stderr(std::process::Stdio::null()));
    host.initialize(json!({"roots": {"listChanged": true}}));
    for root in [other.as_ref(), sandbox.root.0.as_path()] {
        let id = host.begin_call("lsp_hover", at_mark("a.ts"));
        let asked = host.wait_for(|message| message["method"] == "roots/list");
        host.send(json!({"id": asked["id"], "result": roots_reply(&[root])}));
        host.result(id);
        host.send(json!({"method": "notifications/roots/list_changed"}));
    }
    sandbox.call("lsp_diagnostics", json!({"file": "b.py"}));
    failure(&sandbox.call("lsp_hover", at_mark(".env")), "PATH_IS_SECRET");
    sandbox.call("lsp_hover", at_mark("../x\nforged\u{1b}[2J.ts"));

    let log = logs(&sandbox);
    for expected in ["launched provider=\"python\"", "changed its roots", &other, "refused", ".env", "forged"]
    {
        assert!(log.contains(expected), "no {expected} in {log}");
    }
    assert!(!log.contains("canary") && !log.contains("\nforged") && !log.contains('\u{1b}'), "{log}");
}

#[test]
fn the_log_is_capped_and_keeps_the_newest_lines() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("daemon.log_mb = 1");
    sandbox.json(&["daemon", "start"]);
    let mut host = sandbox.serve(&[]);
    for (filler, file) in [("oldest\n", "../first.ts"), ("older\n", "../second.ts")] {
        sandbox.base.write("run/daemon.log", filler.repeat((1 << 19) / filler.len()));
        host.call("lsp_hover", at_mark(file));
    }
    let log = logs(&sandbox);
    assert!(
        log.len() < 1 << 20 && !log.contains("oldest") && log.contains("older") && log.contains("second.ts")
    );
}
