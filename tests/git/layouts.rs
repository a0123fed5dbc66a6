//! Repositories that are more than a `.git` directory with a branch.

use testkit::{Sandbox, Tree, failure, gaps, json, sandbox};

use crate::oracle::{column, same_diff, same_local_diffs, same_log, same_status};

fn agrees(sandbox: &Sandbox, repository: &Tree) {
    repository.add("--- a\nedited\n--- fresh\nfresh");
    assert_eq!(same_status(sandbox, repository), [" M a", "?? fresh"]);
    same_local_diffs(sandbox, repository);
    assert!(!same_log(sandbox, repository, json!({}), &[]).is_empty());
}

/// A sandbox with an empty root, beside a repository of three commits.
fn beside_origin() -> (Sandbox, Tree) {
    let sandbox = sandbox!("");
    let origin = Tree(sandbox.base.path("origin"));
    for step in ["one", "two", "three"] {
        origin.write("a", step);
        origin.commit(step);
    }
    (sandbox, origin)
}

#[test]
fn a_head_may_be_unborn_or_detached() {
    let sandbox = sandbox!("--- a\na");
    let root = &sandbox.root;
    assert!(failure(&sandbox.call("git_status", json!({})), "FILE_UNREADABLE").contains("no git repository"));
    root.git(&["init", "-q", "--object-format=sha256"]);
    assert_eq!(same_status(&sandbox, root), ["?? a"]);
    root.git(&["add", "a"]);
    assert_eq!(same_status(&sandbox, root), ["A  a"]);
    same_diff(&sandbox, root, json!({"staged": true}), &["--staged"]);
    assert_eq!(sandbox.call("git_status", json!({}))["branch"], "main");
    assert_eq!(sandbox.call("git_commit_history", json!({}))["commits"], json!([]));

    root.git(&["commit", "-qm", "first"]);
    root.git(&["checkout", "-q", "--detach"]);
    root.git(&["gc", "-q"]);
    agrees(&sandbox, root);
    let status = sandbox.call("git_status", json!({}));
    assert_eq!(
        json!([status["branch"], status["commit"]]),
        json!([null, root.git(&["rev-parse", "HEAD"]).trim()])
    );
}

#[test]
fn a_reftable_gives_branches_tags_and_each_worktree_s_head() {
    let (sandbox, _origin) = beside_origin();
    let root = &sandbox.root;
    root.git(&["clone", "-q", "--ref-format=reftable", "../origin", "."]);
    root.git(&["tag", "-m", "A release", "v1", "HEAD~"]);
    // Enough for several blocks and an index.
    for number in 0..120 {
        root.git(&["branch", &format!("{number}/{}", "long".repeat(40)), "HEAD~2"]);
    }
    root.git(&["pack-refs", "--all"]);
    root.git(&["branch", "-D", &format!("7/{}", "long".repeat(40))]);
    root.git(&["commit", "-q", "--allow-empty", "-m", "four"]);
    agrees(&sandbox, root);
    let short = root.git(&["rev-parse", "--short", "HEAD~"]);
    for revision in ["v1", "v1^", "@~2", "origin", "origin/main", "refs/heads/main", short.trim()] {
        same_diff(&sandbox, root, json!({"base": revision, "head": "HEAD"}), &[revision, "HEAD"]);
    }
    let status = sandbox.call("git_status", json!({}));
    assert_eq!(json!([status["branch"], status["ahead"]]), json!(["main", 1]), "{status:#}");
    let listed =
        root.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes/*/main"]);
    let branches = sandbox.call("git_branch_status", json!({"limit": 1000}));
    assert_eq!(column(&branches, "branches", "name"), Vec::from_iter(listed.lines()));
    assert!(
        failure(&sandbox.call("git_diff", json!({"base": "@{1}"})), "INVALID_ARGUMENT").contains("reftable")
    );

    root.git(&["worktree", "add", "-q", "-b", "side", "linked", "v1"]);
    let linked = Tree(root.path("linked"));
    agrees(&sandbox, &linked);
    assert_eq!(sandbox.call("git_status", json!({"path": "linked"}))["branch"], "side");

    root.write(".git/reftable/tables.list", "../index\n");
    assert!(failure(&sandbox.call("git_status", json!({})), "FILE_UNREADABLE").contains("references"));
}

#[test]
fn what_a_partial_clone_lacks_is_a_gap() {
    for filter in ["blob:none", "tree:0"] {
        let (sandbox, origin) = beside_origin();
        origin.git(&["config", "uploadpack.allowFilter", "true"]);
        for (name, lines) in [("old", 30), (".env", 20)] {
            origin.write(name, crate::prose(name, lines));
        }
        origin.commit("first");
        origin.git(&["rm", "-q", "old", ".env"]);
        origin.write("new", crate::prose("old", 31));
        origin.write("settings", crate::prose(".env", 21));
        origin.commit("moved");
        let url = protocol::uri::from_path(&origin.0);
        sandbox.root.git(&["clone", "-q", &format!("--filter={filter}"), &url, "."]);

        let following = json!({"file": "new", "follow": true});
        assert!(gaps(&sandbox.call("git_commit_history", following.clone())).contains("partial clone"));
        let change = sandbox.call("git_diff", json!({"head": "HEAD"})).to_string();
        assert!(change.contains("partial clone") && !change.contains(".env has something"), "{change}");

        sandbox.root.git(&["log", "--follow", "--", "new"]);
        sandbox.root.git(&["show"]);
        let history = sandbox.call("git_commit_history", following);
        assert_eq!(
            (column(&history, "commits", "subject"), gaps(&history)),
            (vec!["moved".into(), "first".into()], "".into())
        );
    }
}

#[test]
fn a_linked_worktree_answers_for_itself() {
    let (sandbox, origin) = beside_origin();
    origin.git(&["worktree", "add", "-qb", "outer", "../root", "HEAD^"]);
    origin.git(&["worktree", "add", "-qb", "inner", "../root/inner", "HEAD^^"]);
    origin.write(".git/info/exclude", "inner\n");
    agrees(&sandbox, &sandbox.root);
    agrees(&sandbox, &Tree(sandbox.root.path("inner")));
    assert_eq!(sandbox.call("git_status", json!({"path": "inner"}))["branch"], "inner");
    assert_eq!(
        column(&sandbox.call("git_commit_history", json!({"file": "inner/a"})), "commits", "subject"),
        ["one"]
    );
}

#[test]
fn a_shallow_clone_says_where_it_ends() {
    let (sandbox, origin) = beside_origin();
    let root = &sandbox.root;
    root.git(&["clone", "-q", "--depth=2", &format!("file://{}", origin.0.display()), "."]);
    root.commit("four");
    agrees(&sandbox, root);
    same_log(&sandbox, root, json!({"file": "a"}), &["--", "a"]);
    assert!(gaps(&sandbox.call("git_commit_history", json!({}))).contains("shallow"));
    assert_eq!(sandbox.call("git_commit_history", json!({"limit": 2}))["complete"], true);
    assert_eq!(sandbox.call("git_status", json!({}))["ahead"], 1);
    let compared = sandbox.call("git_compare_branches", json!({"branch1": "main", "branch2": "HEAD~2"}));
    assert_eq!(column(&compared, "onlyInBranch1", "subject"), ["four", "three"]);
    assert!(
        failure(&sandbox.call("git_diff", json!({"base": "HEAD~3"})), "INVALID_ARGUMENT").contains("shallow")
    );
}

#[test]
fn a_submodule_is_one_entry_and_a_repository_of_its_own() {
    let (sandbox, origin) = beside_origin();
    let (root, inner) = (&sandbox.root, Tree(sandbox.root.path("lib")));
    root.commit("first");
    root.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        origin.0.to_str().unwrap(),
        "lib",
    ]);
    same_local_diffs(&sandbox, root);
    root.commit("second");
    assert_eq!(same_status(&sandbox, root), [""; 0]);
    inner.git(&["checkout", "-q", "HEAD^"]);
    assert_eq!(same_status(&sandbox, root), [" M lib"]);
    assert!(same_diff(&sandbox, root, json!({"file": "lib"}), &[]).contains("+Subproject commit"));
    root.commit("third");
    agrees(&sandbox, &inner);
    assert_eq!(same_status(&sandbox, root), [" M lib"]);
    assert!(gaps(&sandbox.call("git_diff", json!({}))).contains("submodule"));
    let alone = sandbox.json(&["call", "git_status", "--root", inner.0.to_str().unwrap()]);
    assert_eq!(column(&alone, "entries", "file"), ["a", "fresh"]);
    root.git(&["submodule", "-q", "deinit", "-f", "lib"]);
    assert_eq!(same_status(&sandbox, root), [""; 0]);
}

#[test]
fn nothing_in_a_repository_leads_to_an_unrelated_one() {
    for way in ["file", "symlink", "commondir", "alternates"] {
        let (sandbox, origin) = beside_origin();
        let (root, theirs) = (&sandbox.root, origin.path(".git").display().to_string());
        match way {
            "file" => root.write(".git", format!("gitdir: {theirs}\n")),
            "symlink" => root.link(".git", &theirs),
            "commondir" => {
                root.write(".git/HEAD", "ref: refs/heads/main\n");
                root.write(".git/commondir", &theirs);
            }
            _ => {
                root.git(&["init", "-q"]);
                root.write(".git/objects/info/alternates", format!("{theirs}/objects\n"));
                root.write(".git/refs/heads/main", origin.git(&["rev-parse", "HEAD"]));
            }
        }
        assert!(root.git(&["log"]).contains("three"), "{way}");
        for (tool, arguments) in [("git_commit_history", json!({})), ("git_diff", json!({"head": "HEAD"}))] {
            let result = sandbox.call(tool, arguments);
            assert!(
                result["error"].is_object() && !result.to_string().contains("three"),
                "{way}: {result:#}"
            );
        }
    }
}
