//! The GitHub Action's step, the GitLab job's script, and the hook under a real `git commit`.

use std::process::Command;

use testkit::*;

use crate::forges::{Forge, TOKEN};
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
    assert_eq!(action(&sandbox, &[("GATE_SARIF_FILE", "new/dir/out.sarif")]).2, "verdict=fail\n");
    assert!(sandbox.root.read("new/dir/out.sarif").contains("secret-stripe"));
    sandbox.root.link("up", "..");
    assert_eq!(action(&sandbox, &[("GATE_SARIF_FILE", "up/victim")]).2, "verdict=blocked\n");
    assert_eq!(sandbox.base.read("victim"), "whole");
    assert_eq!(action(&sandbox, &[("GATE_BASE", "main --mode advisory")]).2, "verdict=blocked\n");
}

#[test]
fn the_action_runs_no_glovebox_from_the_workspace() {
    let sandbox = repository();
    sandbox.root.link("glovebox", &sandbox.binary);
    sandbox.root.link("bin", sandbox.binary.parent().unwrap());
    let [top, link, through_link] = ["", "glovebox", "bin/glovebox"].map(|it| sandbox.root.path(it));
    for variable in [
        ("GATE_BINARY", "./glovebox"),
        ("GATE_BINARY", link.to_str().unwrap()),
        ("GATE_BINARY", through_link.to_str().unwrap()),
        ("GITHUB_ACTION_PATH", top.to_str().unwrap()),
    ] {
        let (code, log, outputs) = action(&sandbox, &[variable]);
        assert!(code == 3 && log.contains("workspace") && outputs == "verdict=blocked\n", "{log}");
    }
}

/// Adds a hook whose script says `word`, and returns the comment that would approve it.
fn commit_hook(sandbox: &Sandbox, word: &str) -> String {
    sandbox.root.write(".claude/settings.json", HOOK);
    sandbox.root.write("tools/start.sh", format!("echo {word}\n"));
    sandbox.root.commit("Greet");
    format!("/glovebox accept {}", fingerprint(&gate(sandbox, &["--base", "main"])))
}

#[test]
fn a_maintainer_approves_exactly_one_version_of_a_hook_and_its_author_cannot() {
    let (sandbox, forge) = (repository(), Forge::start());
    let api = format!("{}/api", forge.url);
    let common = [("GATE_BASE", "main"), ("GITHUB_API_URL", &api), ("GITHUB_REPOSITORY", "o/r")];
    let step =
        |more: &[(&str, &str)]| action(&sandbox, &[&common, &[("GATE_TOKEN", TOKEN)][..], more].concat());
    let on_pull_request = || step(&[("GATE_PULL_REQUEST", "7")]);
    forge.serve("/api/repos/o/r/pulls/7", json!({"user": {"id": 1}}).to_string());
    for (login, permission) in
        [("author", "admin"), ("maintainer", "write"), ("visitor", "read"), ("bot", "write")]
    {
        let path = format!("/api/repos/o/r/collaborators/{login}/permission");
        forge.serve(&path, json!({"permission": permission}).to_string());
    }
    let comment = |id: u32, login: &str, body: &str| {
        let user = json!({"id": id, "login": login, "type": if login == "bot" { "Bot" } else { "User" }});
        json!({"user": user, "body": body, "created_at": "noon", "updated_at": "noon"})
    };
    let post = |comments: &[Value]| forge.serve_list("/api/repos/o/r/issues/7/comments", comments);

    let approval = commit_hook(&sandbox, "hello");
    let (code, log, _) = on_pull_request();
    assert!(code == 1 && log.contains("Approvals cannot be read") && log.contains(&approval), "{log}");

    let mut comments = vec![comment(5, "stranger", ""); 100];
    let mut edited = comment(2, "maintainer", &approval);
    edited["updated_at"] = "night".into();
    comments.extend(
        [(1, "author"), (3, "visitor"), (4, "bot"), (5, "stranger")]
            .map(|(id, login)| comment(id, login, &approval)),
    );
    comments.extend([edited, comment(2, "maintainer", &format!("You asked for:\n{approval}\nNo."))]);
    post(&comments);
    let (code, log, _) = on_pull_request();
    assert!(code == 1 && !log.contains("cannot be read"), "{log}");

    comments.push(comment(2, "maintainer", &format!("{approval}\r\nIt only greets.")));
    post(&comments);
    let (code, log, outputs) = on_pull_request();
    assert!(code == 0 && outputs == "verdict=pass\n" && log.contains("1 accepted"), "{log}");
    assert_eq!(step(&[("GATE_QUEUE_REF", "refs/heads/gh-readonly-queue/main/pr-7-0abc")]).0, 0);

    let next = commit_hook(&sandbox, "goodbye");
    let (code, log, outputs) = on_pull_request();
    assert!(code == 1 && outputs == "verdict=fail\n" && log.contains(&next), "{log}");
    assert_eq!(step(&[("GATE_ACCEPT", &next[next.len() - 32..])]).0, 0);
}

#[test]
fn the_action_judges_a_pull_request_against_the_branch_as_it_is_now() {
    let sandbox = repository();
    let root = &sandbox.root;
    let stale = root.git(&["rev-parse", "main"]);
    root.write("app.py", "price = 2\n");
    root.commit("Innocent");
    root.git(&["checkout", "-q", "main"]);
    root.write("old.py", leak(1));
    root.commit("Not the pull request's");
    root.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    root.git(&["checkout", "-q", "--detach"]);
    root.git(&["merge", "-q", "--no-ff", "change", "-m", "Merge"]);
    let merge = root.git(&["rev-parse", "HEAD"]);
    let event =
        [("GITHUB_EVENT_NAME", "pull_request"), ("GITHUB_BASE_REF", "main"), ("GATE_BASE", stale.trim())];
    for (checked_out, event_base, code) in
        [(merge.trim(), stale.trim(), 0), ("other", stale.trim(), 0), (merge.trim(), "other", 1)]
    {
        let more = [("GITHUB_SHA", checked_out), ("GATE_EVENT_BASE", event_base)];
        assert_eq!(action(&sandbox, &[&event[..], &more].concat()).0, code, "{more:?}");
    }
}

/// Serves an archive that is laid out as a release, and returns its address and checksum.
fn release(sandbox: &Sandbox, forge: &Forge) -> (String, String) {
    sandbox
        .base
        .write("glovebox-1/glovebox", format!("#!/bin/sh\nexec '{}' \"$@\"\n", sandbox.binary.display()));
    sandbox.base.set_mode("glovebox-1/glovebox", 0o755);
    let script =
        "tar -czf release.tar.gz glovebox-1 && . \"$0/integrations/common.sh\" && sha256_of release.tar.gz";
    let checksum = succeed(Command::new("sh").args(["-c", script, ACTION_DIR]).current_dir(&sandbox.base.0));
    let (version, system, machine) =
        (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    let path =
        format!("/o/glovebox/releases/download/v{version}/glovebox-{version}-{system}-{machine}.tar.gz");
    forge.serve(&path, std::fs::read(sandbox.base.path("release.tar.gz")).unwrap());
    (format!("{}{path}", forge.url), checksum.trim().into())
}

#[test]
fn the_action_runs_a_release_only_with_its_checksum() {
    let (sandbox, forge) = (repository(), Forge::start());
    let (archive, checksum) = release(&sandbox, &forge);
    let common =
        [("GATE_BINARY", ""), ("GITHUB_SERVER_URL", &forge.url), ("GATE_ACTION_REPOSITORY", "o/glovebox")];
    let step = |inputs: &[(&str, &str)]| action(&sandbox, &[&common, inputs].concat());
    assert_eq!(step(&[("GATE_SHA256", &checksum.to_uppercase())]).2, "verdict=pass\n");
    for (checksum, cause) in [("0".repeat(64), "does not have the given SHA-256"), (String::new(), "sha256")]
    {
        let (code, log, _) = step(&[("GATE_ARCHIVE", &archive), ("GATE_SHA256", &checksum)]);
        assert!(code == 3 && log.contains(cause), "{log}");
    }
}

#[test]
fn the_gitlab_job_takes_approvals_from_the_listed_people_alone() {
    let (sandbox, forge) = (repository(), Forge::start());
    let (archive, checksum) = release(&sandbox, &forge);
    sandbox.base.git(&["clone", "-q", "--bare", "root", "target.git"]);
    let job = || {
        let mut job = Command::new(format!("{ACTION_DIR}/integrations/gitlab-job"));
        job.env_clear()
            .envs(&sandbox.env)
            .env("TMPDIR", &sandbox.base.0)
            .env("CI_PROJECT_DIR", &sandbox.root.0);
        job.env("CI_MERGE_REQUEST_PROJECT_URL", sandbox.base.path("target")).envs([
            ("CI_API_V4_URL", &*format!("{}/api", forge.url)),
            ("CI_JOB_TOKEN", TOKEN),
            ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("GLOVEBOX_APPROVERS", "author, @Maintainer"),
            ("GLOVEBOX_ARCHIVE", &archive),
            ("GLOVEBOX_SHA256", &checksum),
        ]);
        let (code, _, said) = run(&mut job);
        assert!(!said.contains("glovebox:"), "{said}");
        code
    };
    let request = "/api/projects/3/merge_requests/7";
    forge.serve(request, json!({"author": {"id": 1}}).to_string());
    let approval = commit_hook(&sandbox, "hello");
    let note = |(id, name, updated): (u32, &str, &str)| json!({"author": {"id": id, "username": name}, "body": approval, "created_at": "noon", "updated_at": updated});
    let notes =
        [(1, "author", "noon"), (3, "main", "noon"), (2, "maintainer", "night"), (2, "maintainer", "noon")];
    let notes = notes.map(note);
    for (posted, code) in [(3, 1), (4, 0)] {
        forge.serve_list(&format!("{request}/notes"), &notes[..posted]);
        assert_eq!(job(), code);
    }
    commit_hook(&sandbox, "goodbye");
    assert_eq!(job(), 1);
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
