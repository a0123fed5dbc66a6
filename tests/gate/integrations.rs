//! The GitHub Action's step, and the hook under a real `git commit`.

use std::process::Command;

use testkit::*;

use crate::support::*;

const ACTION_DIR: &str = env!("CARGO_MANIFEST_DIR");

/// The exit code, the log and the step's outputs.
fn action(sandbox: &Sandbox, variables: &[(&str, &str)]) -> (i32, String, String) {
    sandbox.base.write("outputs", "");
    let mut step = Command::new(format!("{ACTION_DIR}/integrations/github-action"));
    step.current_dir(&sandbox.root.0).env_clear().envs(&sandbox.env);
    step.env("GITHUB_WORKSPACE", &sandbox.root.0).env("GITHUB_ACTION_PATH", ACTION_DIR);
    step.env("GITHUB_OUTPUT", sandbox.base.path("outputs")).env("RUNNER_TEMP", &sandbox.base.0);
    let (code, stdout, _) = run(step.env("GATE_BINARY", &sandbox.binary).envs(variables.iter().copied()));
    (code, stdout, sandbox.base.read("outputs"))
}

#[test]
fn the_action_annotates_and_writes_sarif_past_a_planted_symlink() {
    let sandbox = repository();
    assert_eq!(action(&sandbox, &[("GATE_BASE", "")]).2, "verdict=pass\n");
    sandbox.root.write("app.py", leak(1));
    sandbox.base.write("victim", "whole");
    sandbox.root.link("out.sarif", "../victim");
    let (code, log, outputs) = action(&sandbox, &[("GATE_BASE", "main"), ("GATE_SARIF_FILE", "out.sarif")]);
    assert!(code == 1 && log.contains("::error file=app.py") && outputs == "verdict=fail\n", "{log}");
    assert!(sandbox.root.read("out.sarif").contains("secret-stripe"));
    assert_eq!(sandbox.base.read("victim"), "whole");
    assert_eq!(action(&sandbox, &[("GATE_BASE", "main --mode advisory")]).2, "verdict=blocked\n");
}

#[test]
fn the_action_runs_no_glovebox_from_the_workspace() {
    let sandbox = repository();
    sandbox.root.link("glovebox", &sandbox.binary);
    for variable in [("GATE_BINARY", "./glovebox"), ("GITHUB_ACTION_PATH", sandbox.root.0.to_str().unwrap())]
    {
        let (code, log, outputs) = action(&sandbox, &[variable]);
        assert!(code == 3 && log.contains("workspace") && outputs == "verdict=blocked\n", "{log}");
    }
}

#[test]
fn the_hook_sees_the_index_of_every_kind_of_commit() {
    let sandbox = repository();
    sandbox.root.git(&["worktree", "add", "-q", "../linked"]);
    let hooks = include_str!("../../.pre-commit-hooks.yaml");
    let arguments = hooks.lines().find_map(|line| line.strip_prefix("  entry: glovebox")).unwrap();
    sandbox.root.write(
        ".git/hooks/pre-commit",
        format!("#!/bin/sh\nexec '{}'{arguments}\n", sandbox.binary.display()),
    );
    sandbox.root.set_mode(".git/hooks/pre-commit", 0o755);
    for tree in [sandbox.root.clone(), Tree(sandbox.base.path("linked"))] {
        let commit = |what: &str| {
            let mut git = Command::new("git");
            git.current_dir(&tree.0).env_clear().envs(&sandbox.env);
            run(git.args([
                "-c",
                "user.name=a",
                "-c",
                "user.email=a@example.com",
                "commit",
                "-m",
                "Edit",
                what,
            ]))
        };
        tree.write("app.py", leak(1));
        for what in ["--all", "app.py"] {
            let (code, _, said) = commit(what);
            assert!(code == 1 && said.contains("secret-stripe"), "{said}");
        }
        tree.write("README.md", "A better shop.\n");
        assert_eq!(commit("README.md").0, 0);
    }
}
