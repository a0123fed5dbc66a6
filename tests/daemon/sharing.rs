//! Many hosts on one daemon.

use nix::sys::signal::Signal;
use testkit::*;

use crate::support::*;

#[test]
fn hosts_share_providers_whatever_their_environment() {
    let sandbox = sandbox!(PROJECT);
    let mut first = sandbox.serve(&[]);
    assert_eq!(mark(&mut first, "a.ts"), 1);
    let before = provider_pids(&sandbox);

    let mut command = sandbox.command(&["serve", "--structured"]);
    command.env_remove("PATH").env("XDG_RUNTIME_DIR", &sandbox.base.0).env("TMPDIR", &sandbox.base.0);
    let mut second = Host::start(&mut command);
    second.initialize(json!({}));
    assert_eq!(mark(&mut second, "a.ts"), 1);
    assert_eq!(status(&sandbox)["connections"], 2);

    drop(first);
    assert_eq!(mark(&mut second, "a.ts"), 1);
    assert_eq!(provider_pids(&sandbox), before);
}

#[test]
fn a_connection_cannot_read_the_root_of_another() {
    let sandbox = sandbox!(PROJECT);
    let other = other_root(&sandbox, 2);
    let file = format!("{other}/a.ts");
    sandbox.root.write("b.ts", "import * as other from '../root-2/a';\nexport const mark = other.mark;\n");
    let (mut ours, mut theirs) = (sandbox.serve(&[]), sandbox.serve(&["--root", &other]));
    assert_eq!(mark(&mut theirs, &file), 2);

    failure(&ours.call("lsp_hover", at_mark(&file)), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    let through_import = json!({"file": "b.ts", "line": 2, "column": 14});
    assert!(versions(&ours.call("lsp_hover", through_import.clone())).is_empty());
    let mut both = sandbox.serve(&["--root", ".", "--root", &other]);
    assert_eq!(versions(&both.call("lsp_hover", through_import)), [2]);
}

#[test]
fn a_worktree_made_after_connecting_answers_from_its_own_files() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("b.ts", "import { mark } from './a';\n");
    sandbox.root.commit("first");
    let mut host = sandbox.serve(&[]);
    let before = complete(&host.call("lsp_references", at_mark("a.ts")));

    sandbox.root.git(&["worktree", "add", "-q", "trees/x"]);
    sandbox.root.write("trees/x/a.ts", "export const mark = 'v2';\n");
    let import = json!({"file": "trees/x/b.ts", "line": 1, "column": 10});
    assert_eq!(versions(&host.call("lsp_hover", import)), [2]);
    assert_eq!(complete(&host.call("lsp_references", at_mark("a.ts"))), before);
}

#[test]
fn a_slow_request_holds_up_no_other_and_can_be_cancelled() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("limits.stalled_seconds = 100");
    let mut host = sandbox.serve(&[]);
    mark(&mut host, "a.ts");
    let server = pid(&provider(&sandbox, "typescript"));
    // A provider at rest would be woken by the next request.
    mark(&mut host, "a.ts");
    signal(server, Signal::SIGSTOP);
    let [cancelled, slow] = [(); 2].map(|()| host.begin_call("lsp_hover", at_mark("a.ts")));

    assert_eq!(mark(&mut host, "a.py"), 1);
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": cancelled}}));
    assert_eq!(mark(&mut host, "a.py"), 1);
    assert!(host.unread.is_empty(), "{:?}", host.unread);

    signal(server, Signal::SIGCONT);
    assert_eq!(versions(&host.result(slow)["structuredContent"]), [1]);
    assert_eq!(mark(&mut host, "a.ts"), 1);
    assert!(host.unread.is_empty(), "the cancelled call was answered: {:?}", host.unread);
    assert_eq!(pid(&provider(&sandbox, "typescript")), server);
}

#[test]
fn progress_reaches_the_host_that_asked_for_it() {
    let sandbox = sandbox!(PROJECT);
    let mut host = sandbox.serve(&[]);
    let call = json!({"name": "lsp_diagnostics", "arguments": {}, "_meta": {"progressToken": "t"}});
    assert_eq!(host.request("tools/call", call)["structuredContent"]["complete"], true);
    let report = host.unread.iter().find(|message| message["method"] == "notifications/progress");
    assert_eq!(report.expect("progress was reported")["params"]["progressToken"], "t");
}

#[test]
#[cfg(target_os = "linux")]
fn racing_hosts_make_one_daemon_and_get_their_own_answers() {
    let sandbox = sandbox!("");
    let roots = [2, 3].map(|version| (version, other_root(&sandbox, version)));
    let mut hosts: Vec<_> = (roots.iter().cycle().take(8))
        .map(|(version, root)| (*version, sandbox.serve(&["--root", root])))
        .collect();
    let mut dice = Dice(1);
    let mut burst = || {
        let mut asked = Vec::new();
        for index in (0..hosts.len()).cycle().take(120) {
            let tool = ["lsp_hover", "lsp_references", "lsp_definition"][dice.below(3)];
            let (file, place) = [("a.ts", "a.ts:1:14"), ("a.py", "a.py:2:1")][dice.below(2)];
            asked.push((index, tool, place, hosts[index].1.begin_call(tool, at_mark(file))));
        }
        for (index, tool, place, id) in asked {
            let (version, host) = &mut hosts[index];
            let answer = host.result(id)["structuredContent"].take();
            if tool == "lsp_hover" {
                assert_eq!(versions(&answer), [*version]);
            } else {
                assert_eq!(complete(&answer), [place]);
                assert!(answer["locations"][0]["text"].as_str().unwrap().contains(&format!("v{version}")));
            }
        }
    };
    burst();
    let descriptors = format!("/proc/{}/fd", pid(&status(&sandbox)));
    let warm = entries(&descriptors).len();
    burst();
    eventually("the descriptors level off", || entries(&descriptors).len() <= warm);
    assert_eq!(status(&sandbox)["connections"], 8);
    assert_eq!(logs(&sandbox).matches("daemon started").count(), 1);
}
