//! What a taken-over server gets from the broker, and what the supervisor learns from that.

use std::fs;
use std::time::Duration;

use testkit::*;

use crate::{CANARY, assert_no_canary, hover, in_both_modes, order, taken_over, under_own_policy};

fn server(sandbox: &Sandbox) -> Value {
    let status = sandbox.json(&["daemon", "status"]);
    status["providers"].as_array().unwrap().iter().find(|it| it["name"] == "typescript").unwrap().clone()
}

/// Begins a hover that the server holds until `go.on` exists, and returns once the server has it.
fn begin_waiting(sandbox: &Sandbox, host: &mut Host, file: &str) -> u64 {
    let id = host.begin_call("lsp_hover", order(sandbox, "wait", sandbox.root.path(file)));
    let dirs = |dir| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    for _ in 0..6000 {
        let mut homes = dirs(sandbox.base.path("run/scratch")).flat_map(dirs).flat_map(dirs);
        if homes.any(|home| home.join("waiting").exists()) {
            return id;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the request never arrived");
}

#[test]
fn a_shipped_policy_is_handed_only_its_kinds_of_file() {
    let sandbox = taken_over();
    sandbox.root.add("--- data.json\nharmless\n--- notes.txt\nharmless");
    sandbox.root.link("notes.ts", "notes.txt");
    let mut host = sandbox.serve(&[]);
    for (file, outcome) in [("data.json", "Ok("), ("notes.txt", "Err("), ("notes.ts", "Err(")] {
        assert!(
            hover(&mut host, order(&sandbox, "read", sandbox.root.path(file))).starts_with(outcome),
            "{file}"
        );
    }
}

#[test]
fn a_secret_that_appears_during_a_request_reaches_no_answer() {
    for sandbox in in_both_modes("") {
        sandbox.root.write("deep/plain.ts", "");
        let mut host = sandbox.serve(&[]);
        let id = begin_waiting(&sandbox, &mut host, "deep/.env");
        sandbox.root.write("deep/.env", CANARY);
        sandbox.root.write("go.on", "");
        let result = host.result(id);
        assert_no_canary(&result);
        assert!(result["structuredContent"]["contents"].as_str().unwrap().starts_with("Err("), "{result:#}");
        // With fixed grants the first server did read it, and its answer was thrown away.
        let has_broker = sandbox.base.read("config/config.toml").contains("true");
        assert_eq!(server(&sandbox)["relaunches"], u64::from(!has_broker));
    }
}

#[test]
fn a_flood_of_opens_or_a_fifo_holds_up_no_other_provider() {
    let sandbox = taken_over();
    nix::unistd::mkfifo(&sandbox.root.path("pipe.json"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut host = sandbox.serve(&[]);
    assert!(hover(&mut host, order(&sandbox, "read", sandbox.root.path("pipe.json"))).starts_with("Err("));
    assert_eq!(hover(&mut host, order(&sandbox, "flood", sandbox.root.path("fine.ts"))), "done");
    let mut other = sandbox.serve(&[]);
    sandbox.root.write("new.txt", "value");
    assert_eq!(other.call("search_text", json!({"pattern": "value"}))["total"], 1);
}

#[test]
fn a_cancellation_reaches_the_server() {
    let sandbox = taken_over();
    let mut host = sandbox.serve(&[]);
    let id = begin_waiting(&sandbox, &mut host, "fine.ts");
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    // This call goes down the same connection, after the cancellation.
    host.call("read_code", json!({"file": "fine.ts"}));
    sandbox.root.write("go.on", "");
    assert!(hover(&mut host, order(&sandbox, "changes", "all")).contains("$/cancelRequest"));
}

#[test]
fn a_change_to_a_library_that_the_server_has_looked_for_takes_a_new_one() {
    let sandbox = under_own_policy("reads = [{ path = 'BASE/library', reason = 'A test.' }]");
    sandbox.base.write("library/other/old.ts", "");
    let mut host = sandbox.serve(&[]);
    let place = order(&sandbox, "read", sandbox.base.path("library/wanted/index.ts"));
    for (change, relaunches) in
        [("other/old.ts", 0), ("other/new.ts", 0), ("wanted/index.ts", 1), ("wanted/index.ts", 2)]
    {
        hover(&mut host, place.clone());
        sandbox.base.write(&format!("library/{change}"), relaunches.to_string());
        hover(&mut host, place.clone());
        assert_eq!(server(&sandbox)["relaunches"], relaunches, "{change}");
    }
}

#[test]
fn a_failure_names_the_path_that_was_refused_and_no_other_word() {
    let sandbox = under_own_policy("");
    let lacked = sandbox.base.path("library/main.conf");
    let result = sandbox.call("lsp_hover", order(&sandbox, "complain", &lacked));
    let (_, advice) = failure(&result, "PROVIDER_FAILED").split_once("does not grant ").unwrap();
    assert!(advice.starts_with(&format!("{}: if", lacked.display())), "{advice}");
}
