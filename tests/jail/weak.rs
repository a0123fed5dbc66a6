//! Jailed or not at all, unless the user accepts less.

use testkit::*;

use crate::kernel::{LANDLOCK, Layer, NAMESPACES, SECCOMP, json_of, with_hollow, without};
use crate::{PROJECT, text};

fn host_without(layer: Layer, sandbox: &Sandbox, flags: &[&str]) -> Host {
    let mut host = Host::start(without(layer, sandbox.command(&["serve", "--structured"])).args(flags));
    host.initialize(json!({}));
    host
}

fn calls() -> [(&'static str, Value); 4] {
    [
        ("lsp_references", json!({"symbol": "a"})),
        ("lsp_hover", json!({"file": "b.py", "line": 1, "column": 1})),
        ("lsp_document_symbols", json!({"file": "a.ts"})),
        ("lsp_diagnostics", json!({"file": "a.ts"})),
    ]
}

#[test]
fn no_provider_starts_without_a_required_layer() {
    for layer in [LANDLOCK, SECCOMP] {
        for flags in [&[][..], &["--no-daemon"]] {
            let sandbox = sandbox!(PROJECT);
            let mut host = host_without(layer, &sandbox, flags);
            for (tool, arguments) in calls() {
                let result = host.call(tool, arguments);
                let message = failure(&result, "JAIL_UNAVAILABLE");
                for part in [layer.name, layer.remedy, "--accept-weak-jail"] {
                    assert!(message.contains(part), "{message}");
                }
            }
            if flags.is_empty() {
                assert_eq!(sandbox.json(&["daemon", "status"])["providers"], json!([]));
            }
        }
    }
}

#[test]
fn every_result_from_a_weak_jail_names_the_missing_layer() {
    for layer in [LANDLOCK, SECCOMP] {
        for flags in [&["--accept-weak-jail"][..], &["--accept-weak-jail", "--no-daemon"]] {
            let sandbox = sandbox!(PROJECT);
            let mut host = host_without(layer, &sandbox, flags);
            // The second round is answered by warm providers and caches.
            for (tool, arguments) in calls().into_iter().chain(calls()) {
                let id = host.begin_call(tool, arguments);
                let result = host.result(id);
                assert_ne!(result["isError"], true, "{result:#}");
                let notice = format!("Weak jail: running without {}.", layer.name);
                assert!(result["content"][0]["text"].as_str().unwrap().starts_with(&notice), "{result:#}");
                assert!(result["structuredContent"].to_string().contains(layer.name), "{result:#}");
            }
        }
    }
}

#[test]
fn accepting_a_weak_jail_does_not_carry_over_to_another_connection() {
    let sandbox = sandbox!(PROJECT);
    let mut accepting = host_without(SECCOMP, &sandbox, &["--accept-weak-jail"]);
    assert_eq!(complete(&accepting.call("lsp_references", json!({"symbol": "a"}))), ["a.ts:1:14"]);
    let (result, status) = json_of(without(SECCOMP, sandbox.command(&["refs", "a"])));
    failure(&result, "JAIL_UNAVAILABLE");
    assert_eq!(status, Some(1));
}

#[test]
fn accepting_a_weak_jail_gives_up_no_layer_that_is_there() {
    let sandbox = sandbox!(PROJECT);
    let args = ["jail", "--policy", "python", "--accept-weak-jail", "--", "cat", "b.py", ".env"];
    for mut command in [sandbox.command(&args), without(SECCOMP, sandbox.command(&args))] {
        let output = command.output().unwrap();
        assert_eq!((text(&output.stdout), output.status.code()), ("b = 1\n", Some(1)));
    }
}

#[test]
fn the_jail_command_runs_nothing_without_a_required_layer() {
    let sandbox = sandbox!(PROJECT);
    for layer in [LANDLOCK, SECCOMP] {
        let run = |flags: &[&str]| {
            let mut command = without(layer, sandbox.command(&["jail", "--policy", "python"]));
            command.args(flags).args(["--", "cat", "b.py"]).output().unwrap()
        };
        let refused = run(&[]);
        assert!(!refused.status.success() && refused.stdout.is_empty(), "{refused:?}");
        assert!(text(&refused.stderr).contains(layer.remedy), "{refused:?}");
        let accepted = run(&["--accept-weak-jail"]);
        assert_eq!(text(&accepted.stdout), "b = 1\n");
        assert!(text(&accepted.stderr).contains(&format!("without {}", layer.name)), "{accepted:?}");
    }
}

#[test]
fn a_jail_without_namespaces_is_not_weak() {
    let sandbox = sandbox!(PROJECT);
    let answer = host_without(NAMESPACES, &sandbox, &[]).text("lsp_references", json!({"symbol": "a"}));
    assert!(answer.contains("a.ts") && !answer.contains("Weak"), "{answer}");
}

#[test]
fn the_self_test_finds_a_layer_that_enforces_nothing() {
    for (layer, hole) in [(LANDLOCK, "read a secret in the root"), (SECCOMP, "open a UDP socket")] {
        let sandbox = sandbox!(PROJECT);
        let hollow = |args: &[&str]| with_hollow(layer, sandbox.command(args));
        for args in [&["outline", "a.ts"][..], &["outline", "a.ts", "--no-daemon"]] {
            let (result, _) = json_of(hollow(args));
            let message = failure(&result, "JAIL_UNAVAILABLE");
            assert!(
                ["self-test", hole, "--accept-weak-jail"].iter().all(|part| message.contains(part)),
                "{message}"
            );
        }
        assert_eq!(sandbox.json(&["daemon", "status"])["providers"], json!([]));
        assert_eq!(hollow(&["gate"]).output().unwrap().status.code(), Some(3));
        let refused = hollow(&["jail", "--policy", "python", "--", "cat", "b.py"]).output().unwrap();
        assert!(refused.stdout.is_empty() && text(&refused.stderr).contains(hole), "{refused:?}");

        let answer = succeed(&mut hollow(&["search", "const", "--accept-weak-jail"]));
        let notice = answer.lines().next().unwrap();
        assert!(
            notice.starts_with("Weak jail") && notice.contains(hole) && answer.contains("a.ts"),
            "{answer}"
        );
    }
}
