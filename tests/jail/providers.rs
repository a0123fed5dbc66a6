//! What the kernel says about the real providers.

use std::collections::BTreeSet;
use std::fs;

use testkit::*;

use crate::PROJECT;

#[test]
fn every_thread_of_every_provider_is_confined() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.commit("Start");
    let mut host = sandbox.serve(&[]);
    for symbol in ["a", "b"] {
        assert_eq!(complete(&host.call("lsp_references", json!({"symbol": symbol}))).len(), 1);
    }
    let status = sandbox.json(&["daemon", "status"]);
    let providers = status["providers"].as_array().unwrap();
    let names: BTreeSet<_> = providers.iter().map(|provider| provider["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["git", "inspect", "python", "typescript"].into());

    // A container's own filter would show as `Seccomp: 2` too, so ours must be more.
    let filters = |status: &str| field(status, "Seccomp_filters").parse::<u32>().unwrap();
    let inherited = filters(&fs::read_to_string(format!("/proc/{}/status", status["pid"])).unwrap());
    for provider in providers {
        let threads = fs::read_dir(format!("/proc/{}/task", provider["pid"])).unwrap();
        // A thread may end between the listing and the read.
        let statuses: Vec<_> = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok())
            .collect();
        assert!(!statuses.is_empty());
        for status in statuses {
            assert_eq!([field(&status, "Seccomp"), field(&status, "NoNewPrivs")], ["2", "1"], "{provider}");
            // The broker's filter is the second.
            assert_eq!(
                filters(&status),
                inherited + if provider["name"] == "git" { 1 } else { 2 },
                "{provider}"
            );
            assert_eq!(field(&status, "CapPrm"), "0000000000000000", "{provider}");
        }
    }
}

fn field<'a>(status: &'a str, name: &str) -> &'a str {
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().trim()
}
