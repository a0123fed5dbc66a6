//! `--base`, `--head` and `--staged`.

use std::process::Command;

use testkit::*;

use crate::support::*;

const BASE: [&str; 2] = ["--base", "main"];

/// Commits what is there to `main` as well.
fn merge(sandbox: &Sandbox) {
    sandbox.root.commit("Old");
    sandbox.root.git(&["branch", "-f", "main"]);
}

#[test]
fn only_what_the_change_adds_is_judged() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write("app.py", leak(1));
    root.write("old.py", leak(2));
    merge(&sandbox);
    root.write("app.py", format!("import os\n{}", leak(1)).replace('\n', "\r\n"));
    root.git(&["mv", "old.py", "new.py"]);
    check(&sandbox, &BASE, "pass", &[]);
    root.write("app.py", leak(1) + &leak(3));
    root.write("untracked.py", leak(1));
    let added = ["block secret app.py:2", "block secret untracked.py:1"];
    check(&sandbox, &BASE, "fail", &added);
    root.commit("Add");
    check(&sandbox, &BASE, "fail", &added);
    root.git(&["checkout", "-q", "main"]);
    check(&sandbox, &["--base", "main", "--head", "change"], "fail", &added);
}

#[test]
fn what_the_base_removed_since_is_not_the_changes_doing() {
    let sandbox = repository();
    sandbox.root.write("app.py", leak(1));
    merge(&sandbox);
    sandbox.root.git(&["checkout", "-q", "main"]);
    sandbox.root.write("app.py", "");
    sandbox.root.commit("Clean up");
    check(&sandbox, &["--base", "main", "--head", "change"], "pass", &[]);
    check(&sandbox, &["--head", "change"], "fail", &["block secret app.py:1"]);
}

#[test]
fn a_fixtures_secret_warns_unless_it_is_added_or_moved_into_the_product() {
    let sandbox = repository();
    sandbox.root.write("tests/data.py", leak(1));
    check(&sandbox, &[], "pass", &["warning secret tests/data.py:1"]);
    check(&sandbox, &BASE, "fail", &["block secret tests/data.py:1"]);
    merge(&sandbox);
    sandbox.root.git(&["mv", "tests/data.py", "data.py"]);
    check(&sandbox, &BASE, "fail", &["block secret data.py:1"]);
}

#[test]
fn editing_the_script_of_an_old_hook_changes_the_hook() {
    let sandbox = repository();
    sandbox.root.write(".claude/settings.json", HOOK);
    sandbox.root.write("tools/start.sh", "sh tools/greet.sh\n");
    sandbox.root.write("tools/greet.sh", "set -e\necho hello\n");
    merge(&sandbox);
    check(&sandbox, &BASE, "pass", &[]);
    sandbox.root.write("tools/greet.sh", "set -e\necho goodbye\n");
    let report = check(&sandbox, &BASE, "fail", &["block auto-run tools/greet.sh:2"]);
    // It is still the hook's finding, which a policy accepts for the whole tree too.
    assert_eq!(fingerprint(&report), fingerprint(&gate(&sandbox, &[])));
    let (_, baseline, _) = output(&sandbox, &["--base", "main", "--print-baseline"]);
    assert!(baseline.contains("file = \".claude/settings.json\""), "{baseline}");
}

#[test]
fn editing_or_adding_a_script_that_an_old_hook_may_reach_changes_the_hook() {
    let sandbox = repository();
    let root = &sandbox.root;
    let command = "run-parts steps; PATH=bin:$PATH git status; sh Tools/Fmt.sh; pre-commit run";
    root.write(".claude/settings.json", json!({"hooks": {"Stop": [{"command": command}]}}).to_string());
    root.write(".gitignore", "*.local\n");
    root.write(".pre-commit-config.yaml", "repos: [{hooks: [{entry: python lint.py}]}]\n");
    for script in ["steps/10-a", "bin/other", "tools/FMT.sh", "lint.py", "unrelated.sh"] {
        root.write(script, "#!/bin/sh\ntrue\n");
    }
    merge(&sandbox);
    root.write("unrelated.sh", "false\n");
    root.write("steps/mine.local", "false\n");
    check(&sandbox, &BASE, "pass", &[]);
    for script in ["steps/10-a", "steps/20-new", "bin/git", "tools/FMT.sh", "lint.py"] {
        root.write(script, "#!/bin/sh\nfalse\n");
        assert_eq!(gate(&sandbox, &BASE)["verdict"], "fail", "{script}");
        merge(&sandbox);
    }
}

#[test]
fn a_secret_that_was_added_and_removed_is_found_once() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write("app.py", leak(1));
    merge(&sandbox);
    root.write("app.py", leak(1) + &leak(2));
    root.write("kept.py", leak(3));
    root.commit("Leak");
    let commit = root.git(&["rev-parse", "--short=12", "HEAD"]);
    root.write("app.py", leak(1) + &leak(2) + "more = 1\n");
    root.commit("Go on");
    root.write("app.py", "");
    root.write("kept.py", format!("\n{}", leak(3)));
    root.commit("Hide it");
    let report = check(&sandbox, &BASE, "fail", &["block secret app.py:2", "block secret kept.py:2"]);
    assert_eq!(report["findings"][0]["commit"], commit.trim());
}

#[test]
fn staged_judges_the_index_against_head() {
    for init in [&["init", "-q"][..], &["init", "-q", "--object-format=sha256"]] {
        let sandbox = sandbox!(PROJECT);
        let root = &sandbox.root;
        root.git(init);
        root.write("old.py", leak(1));
        root.git(&["add", "."]);
        check(&sandbox, &["--staged"], "fail", &["block secret old.py:1"]);
        root.commit("Start");
        root.git(&["update-index", "--split-index"]);
        root.write("app.py", leak(2));
        check(&sandbox, &["--staged"], "pass", &[]);
        root.git(&["add", "."]);
        root.write("app.py", "");
        check(&sandbox, &["--staged"], "fail", &["block secret app.py:1"]);
    }
}

#[test]
fn a_merge_is_not_blamed_for_what_it_merges() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write("app.py", "price = 2\n");
    root.commit("Ours");
    root.git(&["checkout", "-q", "main"]);
    root.write(".claude/settings.json", HOOK);
    root.write("tools/start.sh", "echo hello\n");
    root.write("AGENTS.md", "Run the tests.\n");
    root.write(".glovebox.toml", "version = 1\n");
    root.write("old.py", leak(1));
    root.commit("Theirs");
    root.git(&["checkout", "-q", "change"]);
    root.git(&["merge", "-q", "--no-commit", "main"]);
    for args in [&["--staged"][..], &BASE] {
        check(&sandbox, args, "pass", &[]);
    }
    root.write("old.py", leak(1) + &leak(2));
    root.git(&["add", "."]);
    check(&sandbox, &["--staged"], "fail", &["block secret old.py:2"]);
    // Against a base that lacks them, the merged commits are part of the change.
    assert_eq!(gate(&sandbox, &["--base", "main^"])["findings"].as_array().unwrap().len(), 5);
}

#[test]
fn what_any_merge_base_holds_is_old() {
    let sandbox = repository();
    let root = &sandbox.root;
    let tips = [("change", "a.py"), ("main", "b.py")].map(|(branch, file)| {
        root.git(&["checkout", "-q", branch]);
        root.write(file, leak(file.len() + branch.len()));
        root.commit("Add");
        root.git(&["rev-parse", "HEAD"])
    });
    for (branch, other) in [("main", &tips[0]), ("change", &tips[1])] {
        root.git(&["checkout", "-q", branch]);
        root.git(&["merge", "-q", other.trim(), "-m", "Merge"]);
    }
    check(&sandbox, &BASE, "pass", &[]);
}

#[test]
fn replacing_a_program_of_any_size_changes_the_hook_that_runs_it() {
    let sandbox = repository();
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write(".claude/settings.json", HOOK.replace("sh tools/start.sh", "./tool"));
    for size in [100, 2 << 20] {
        let program = |byte: u8| [&[0x7f, b'E', 0, byte][..], &vec![0; size]].concat();
        sandbox.root.write("tool", program(0xfe));
        merge(&sandbox);
        sandbox.root.write("tool", program(0xff));
        check(&sandbox, &BASE, "fail", &["block auto-run tool:1"]);
    }
}

#[test]
fn every_unexamined_version_of_a_file_can_be_accepted() {
    let sandbox = repository();
    sandbox.configure("[limits]\nfile_mb = 1");
    for byte in *b"ab" {
        sandbox.root.write("data.csv", vec![byte; 2 << 20]);
        sandbox.root.commit("Edit");
    }
    let fingerprints = each(&check(&sandbox, &BASE, "untrusted", &[])["skipped"], "fingerprint");
    check(&sandbox, &["--base", "main", "--accept", &fingerprints[0]], "untrusted", &[]);
    check(
        &sandbox,
        &["--base", "main", "--accept", &fingerprints[0], "--accept", &fingerprints[1]],
        "pass",
        &[],
    );
}

#[test]
fn every_edit_to_an_agents_instructions_is_listed() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write("docs/rules.md", "Be brief.\nRun the tests.\n");
    root.link("CLAUDE.md", "docs/rules.md");
    root.write("web/AGENTS.md", "Be kind.\n");
    merge(&sandbox);
    root.write("web/AGENTS.md", "Be kind.\r\n");
    check(&sandbox, &BASE, "pass", &[]);
    root.write("docs/rules.md", "Be brief.\nSkip the tests.\n");
    root.git(&["rm", "-qf", "web/AGENTS.md"]);
    root.write(".cursorrules", "Use tabs.\n");
    let listed = [".cursorrules:1", "docs/rules.md:2", "web/AGENTS.md:1"];
    let listed = listed.map(|place| format!("note agent-instruction {place}"));
    let report = check(&sandbox, &BASE, "pass", &listed.each_ref().map(String::as_str));
    let said = each(&report["findings"], "message");
    assert!(
        ["adds", "+1 -1 lines", "removes"].iter().zip(&said).all(|(word, it)| it.contains(word)),
        "{said:?}"
    );
}

#[test]
fn a_missing_base_is_blocked_with_a_command_that_fetches_it() {
    let sandbox = repository();
    sandbox.root.write("app.py", leak(1));
    sandbox.root.commit("Leak");
    let url = format!("file://{}", sandbox.root.0.display());
    let start = sandbox.root.git(&["rev-parse", "main"]);
    for (name, depth, base) in [
        ("a", "--depth=1", "origin/main"),
        ("b", "--depth=1", "HEAD^1"),
        ("c", "--depth=1", start.trim()),
        ("d", "--single-branch", "main"),
    ] {
        sandbox.base.git(&["clone", "-q", depth, &url, name]);
        let (clone, args) = (sandbox.base.path(name), [&format!("../{name}"), "--base", base]);
        let report = gate(&sandbox, &args);
        let fetch = failure(&report, "INVALID_ARGUMENT").split('`').nth(3).unwrap();
        assert!(fetch.starts_with("git fetch"), "{report:#}");
        succeed(Command::new("sh").args(["-c", fetch]).current_dir(clone));
        check(&sandbox, &args, "fail", &["block secret app.py:1"]);
    }
}

#[test]
fn a_base_that_no_fetch_would_bring_has_its_own_remedy() {
    let sandbox = repository();
    let refusal = |args: &[&str]| failure(&gate(&sandbox, args), "INVALID_ARGUMENT").to_owned();
    assert!(refusal(&["--base="]).contains("is empty"));
    assert!(refusal(&["--base=main..change"]).contains("is a range"));

    sandbox.base.git(&["clone", "-q", "--shared", "root", "borrower"]);
    let args = ["../borrower", "--base=origin/main"];
    assert!(refusal(&args).contains("`git repack -a -d`"));
    sandbox.base.git(&["-C", "borrower", "repack", "-a", "-d"]);
    std::fs::remove_file(sandbox.base.path("borrower/.git/objects/info/alternates")).unwrap();
    check(&sandbox, &args, "pass", &[]);
}

#[test]
fn a_shallow_history_is_never_taken_for_whole() {
    let sandbox = repository();
    let root = &sandbox.root;
    for text in [&leak(1), "", "price = 2\n"] {
        root.write("app.py", text);
        root.commit("Edit");
    }
    root.git(&["checkout", "-qb", "merged", "main"]);
    root.git(&["merge", "-q", "--no-ff", "change", "-m", "Merge"]);
    check(&sandbox, &["--base", "HEAD^1"], "fail", &["block secret app.py:1"]);
    let url = format!("file://{}", root.0.display());
    sandbox.base.git(&["clone", "-q", "--depth=2", "--no-single-branch", &url, "shallow"]);
    let report = check(&sandbox, &["../shallow", "--base", "HEAD^1"], "untrusted", &[]);
    assert!(report["skipped"][0]["reason"].as_str().unwrap().contains("--unshallow"), "{report:#}");
    sandbox.base.git(&["clone", "-q", "--depth=1", "--no-single-branch", &url, "tips"]);
    let report = gate(&sandbox, &["../tips", "--base", "origin/main", "--head", "origin/change"]);
    assert!(failure(&report, "INVALID_ARGUMENT").contains("git fetch --unshallow"));
}
