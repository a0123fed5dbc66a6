//! Git's data is withheld under any name, and a repository gains nothing by imitating it.

use std::fs;

use testkit::*;

use crate::ignored::check;
use crate::{CANARY, hover, in_both_modes, order};

/// Clones a repository of one file to a bare one under the root, whose remote holds the canary.
fn clone_bare(sandbox: &Sandbox, name: &str) -> Tree {
    let (origin, bare) = (Tree(sandbox.base.path("origin")), Tree(sandbox.root.path(name)));
    origin.write("a.txt", format!("{CANARY}\n"));
    origin.commit("Start");
    origin.git(&["clone", "-q", "--bare", ".", bare.0.to_str().unwrap()]);
    bare.git(&["remote", "set-url", "origin", &format!("https://me:{CANARY}@example.invalid/a.git")]);
    bare
}

#[test]
fn a_bare_repository_with_worktrees_is_shut_and_serves_the_git_tools() {
    let sandbox = sandbox!("--- .git\ngitdir: ./.bare");
    clone_bare(&sandbox, ".bare");
    sandbox.root.git(&["worktree", "add", "-q", "main"]);
    sandbox.root.link("alias.txt", ".bare/config");
    let mut host = sandbox.serve(&[]);
    check(&mut host, "main/a.txt", ".bare/config .bare/worktrees/main/HEAD .bare/packed-refs alias.txt");
    assert_eq!(complete(&host.call("search_text", json!({"pattern": CANARY}))), ["main/a.txt:1:1"]);

    assert!(host.text("git_commit_history", json!({})).contains("Start"));
    Tree(sandbox.root.path("main")).git(&["commit", "-q", "--allow-empty", "-m", "Second"]);
    sandbox.root.git(&["pack-refs", "--all"]);
    assert!(host.text("git_commit_history", json!({})).contains("Second"));
    assert!(host.text("git_branch_status", json!({})).contains("main"));
    sandbox.root.write("main/a.txt", "changed\n");
    assert!(host.text("git_diff", json!({"path": "main"})).contains("+changed"));
    assert!(failure(&host.call("git_status", json!({})), "INVALID_ARGUMENT").contains("worktrees"));
}

#[test]
fn a_worktree_inside_its_bare_repository_stays_readable() {
    let sandbox = sandbox!("");
    clone_bare(&sandbox, "a.git").git(&["worktree", "add", "-q", "main"]);
    let mut host = sandbox.serve(&["--root", "a.git"]);
    check(&mut host, "main/a.txt", "config HEAD");
    assert!(host.text("git_status", json!({"path": "main"})).contains("no changes"));
    check(&mut sandbox.serve(&["--root", "a.git/main"]), "a.txt", "");
}

#[test]
fn a_directory_is_shut_to_a_running_provider_for_as_long_as_it_is_gits() {
    for sandbox in in_both_modes("") {
        sandbox.root.add(
            "--- deep/store/config\nharmless\n--- deep/store/logs/a.json\nharmless\n--- deep/store/objects/a",
        );
        let mut host = sandbox.serve(&[]);
        let mut outcomes = || {
            ["config", "logs/a.json"].map(|file| {
                let file = format!("deep/store/{file}");
                let by_provider = hover(&mut host, order(&sandbox, "read", sandbox.root.path(&file)));
                (
                    by_provider.contains("harmless"),
                    host.text("read_code", json!({"file": file})).contains("harmless"),
                )
            })
        };
        assert_eq!(outcomes(), [(true, true); 2]);
        sandbox.root.add("--- deep/store/HEAD\nref: refs/heads/main\n--- deep/store/refs/a");
        assert_eq!(outcomes(), [(false, false); 2]);
        fs::remove_dir_all(sandbox.root.path("deep/store/refs")).unwrap();
        assert_eq!(outcomes(), [(true, true); 2]);
        sandbox.root.write("deep/store/commondir", "..\n");
        assert_eq!(outcomes(), [(false, false); 2]);
    }
}

#[test]
fn imitating_git_data_hides_nothing_from_a_complete_answer_or_the_gate() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {}
        --- lib.ts
        export function greet() {}
        --- src/HEAD
        --- src/objects/a
        --- src/refs/a
        --- src/beside.ts
        import { greet } from "../lib";
        "#
    );
    sandbox.root.commit("Start");
    let mut host = sandbox.serve(&[]);
    assert_eq!(
        complete(&host.call("lsp_references", at("lib.ts", 1, 17))),
        ["lib.ts:1:17", "src/beside.ts:1:10"]
    );
    sandbox.root.write("src/hooks/hidden.ts", "import { greet } from '../../lib';\n");
    sandbox.root.write("src/notes.txt", "greet\n");
    for is_committed in [false, true] {
        let references = host.call("lsp_references", at("lib.ts", 1, 17));
        assert!(gaps(&references).contains("src/hooks/hidden.ts"), "{references:#}");
        let search = gaps(&host.call("search_text", json!({"pattern": "greet"})));
        assert!(search.contains("src/hooks/hidden.ts"), "{search}");
        assert_eq!(search.contains("src/notes.txt"), is_committed, "{search}");
        sandbox.root.commit("More");
    }
    sandbox.root.write("src/hooks/hidden.ts", "const a = '\u{202e}b';\n");
    let report = host.text("scan_repo_for_threats", json!({}));
    assert!(
        report.contains("auto-run-bare-repository") && report.contains("src/hooks/hidden.ts"),
        "{report}"
    );
}

#[cfg(unix)]
#[test]
fn imitating_git_data_gains_no_grant() {
    let sandbox = sandbox!("--- src/HEAD\n--- src/objects/a\n--- src/refs/a");
    crate::ignored::plant(&sandbox.root, "src/config src/.env src/private/a.txt");
    let read = |file: &str| {
        let mut jail = sandbox.command(&["jail", "--policy", "git", "--", "/bin/cat"]);
        String::from_utf8(jail.arg(sandbox.root.path(file)).output().unwrap().stdout).unwrap()
    };
    crate::assert_no_canary(read("src/config"));
    sandbox.root.write(".git", "gitdir: src\n");
    assert!(read("src/config").contains(CANARY));
    crate::assert_no_canary(read("src/.env") + &read("src/private/a.txt"));
}
