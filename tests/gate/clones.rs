//! Every shape of clone: all that is tracked is read, or the verdict says why not.

use testkit::*;

use crate::support::*;

const BASE: [&str; 2] = ["--base", "main"];

fn url(sandbox: &Sandbox) -> String {
    format!("file://{}", sandbox.root.0.display())
}

#[test]
fn tracked_files_that_are_not_on_disk_are_read_from_gits_data() {
    let sandbox = repository();
    sandbox.root.write("far/a.py", leak(1));
    sandbox.root.commit("Add");
    let clone = |name: &str, flag: &str| sandbox.base.git(&["clone", "-q", flag, "root", name]);
    clone("bare.git", "--bare");
    clone("empty", "--no-checkout");
    clone("sparse", "--sparse");
    clone("sparse-index", "--sparse");
    sandbox.base.git(&["-C", "sparse-index", "sparse-checkout", "set", "--sparse-index", "near"]);
    clone("deleted", "--quiet");
    std::fs::remove_file(sandbox.base.path("deleted/far/a.py")).unwrap();
    for name in ["bare.git", "empty", "sparse", "sparse-index", "deleted"] {
        let dir = format!("../{name}");
        assert!(!sandbox.base.path(name).join("far/a.py").exists());
        let report = check(&sandbox, &[&dir], "fail", &["block secret far/a.py:1"]);
        assert!(
            name == "bare.git" || report["judged"].as_str().unwrap().contains("not on disk"),
            "{report:#}"
        );
        let report = check(&sandbox, &[&dir, "--base", "HEAD^"], "fail", &["block secret far/a.py:1"]);
        // In a comparison a deleted file is gone, and its secret lies only in the history.
        assert_eq!(report["findings"][0]["commit"].is_string(), name == "deleted", "{name}");
    }
}

#[test]
fn neither_a_half_filled_index_nor_a_head_without_a_branch_hides_what_is_tracked() {
    let sandbox = repository();
    sandbox.root.write("far/a.py", leak(1));
    sandbox.root.commit("Add");
    sandbox.base.git(&["clone", "-qn", "root", "half"]);
    sandbox.base.git(&["-C", "half", "checkout", "-q", "HEAD", "--", "README.md"]);
    check(&sandbox, &["../half"], "fail", &["block secret far/a.py:1"]);
    // This gives the index a tree of its own, which is not that of HEAD.
    sandbox.base.git(&["-C", "half", "write-tree"]);
    check(&sandbox, &["../half"], "fail", &["block secret far/a.py:1"]);
    sandbox.base.git(&["clone", "-q", "--bare", "root", "bare.git"]);
    sandbox.base.git(&["-C", "bare.git", "symbolic-ref", "HEAD", "refs/heads/gone"]);
    assert_eq!(skipped(&check(&sandbox, &["../bare.git"], "untrusted", &[]), true), [".git"]);
}

#[test]
fn a_partial_clone_neither_passes_unread_nor_blocks_on_what_may_be_old() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.git(&["config", "uploadpack.allowFilter", "true"]);
    root.write("app.py", leak(1));
    root.commit("Old");
    root.write("app.py", leak(1) + "price = 2\n");
    root.commit("New");
    check(&sandbox, &["--base", "HEAD^"], "pass", &[]);
    sandbox.base.git(&["clone", "-q", "--filter=blob:none", &url(&sandbox), "partial"]);
    let report =
        check(&sandbox, &["../partial", "--base", "HEAD^"], "untrusted", &["review secret app.py:1"]);
    assert!(each(&report["findings"], "message")[0].contains("--filter"), "{report:#}");
    for (filter, unread) in [("blob:none", &["README.md", "app.py"][..]), ("tree:0", &[".git"])] {
        let name = filter.replace(':', "-");
        sandbox.base.git(&["clone", "-qn", &format!("--filter={filter}"), &url(&sandbox), &name]);
        assert_eq!(skipped(&check(&sandbox, &[&format!("../{name}")], "untrusted", &[]), true), unread);
    }
}

#[test]
fn a_head_that_cannot_be_read_is_not_taken_for_an_empty_history() {
    for format in ["--ref-format=files", "--ref-format=reftable"] {
        let sandbox = sandbox!(PROJECT);
        let root = &sandbox.root;
        root.git(&["init", "-q", "-b", "main", format]);
        root.commit("Start");
        let start = root.git(&["rev-parse", "HEAD"]);
        for text in [&leak(1), ""] {
            root.write("app.py", text);
            root.commit("Edit");
        }
        check(&sandbox, &["--base", start.trim()], "fail", &["block secret app.py:1"]);
        let damaged = if format.ends_with("files") { "refs/heads/main" } else { "reftable/tables.list" };
        root.write(&format!(".git/{damaged}"), "damaged\n");
        assert_eq!(gate(&sandbox, &["--base", start.trim()])["verdict"], "blocked", "{format}");
    }
}

#[test]
fn a_submodule_is_judged_where_it_is_checked_out_and_otherwise_named() {
    let sandbox = repository();
    let (root, inner) = (&sandbox.root, Tree(sandbox.root.path("lib")));
    inner.write("old.py", leak(1));
    inner.commit("Inner");
    root.commit("Add a submodule");
    check(&sandbox, &BASE, "fail", &["block secret lib/old.py:1"]);
    root.git(&["branch", "-f", "main"]);
    check(&sandbox, &BASE, "pass", &[]);

    inner.write(".claude/settings.json", HOOK);
    let hook = ["block auto-run lib/.claude/settings.json:1"];
    check(&sandbox, &BASE, "fail", &hook);
    inner.commit("Hook");
    root.commit("Move the submodule");
    for args in [&BASE[..], &["--base", "main", "--head", "change"]] {
        check(&sandbox, args, "fail", &hook);
    }
    // The commit that the change records is not the one on disk.
    inner.git(&["checkout", "-q", "HEAD^"]);
    assert_eq!(skipped(&check(&sandbox, &BASE, "untrusted", &[]), true), ["lib"]);

    check(&sandbox, &["--base", "HEAD"], "pass", &[]);

    sandbox.base.git(&["clone", "-q", "root", "plain"]);
    check(&sandbox, &["../plain", "--base", "HEAD"], "pass", &[]);
    assert_eq!(gate(&sandbox, &["../plain/lib"])["verdict"], "untrusted");
    sandbox.base.link("plain/.claude", "lib/.claude");
    assert_eq!(
        skipped(&check(&sandbox, &["../plain", "--base", "HEAD"], "untrusted", &[]), true),
        [".claude"]
    );
    std::fs::remove_file(sandbox.base.path("plain/.claude")).unwrap();
    for args in [&["../plain"][..], &["../plain", "--head", "HEAD"], &["../plain", "--base", "HEAD^"]] {
        let report = check(&sandbox, args, "untrusted", &[]);
        assert_eq!(skipped(&report, true), ["lib"]);
        let accept = ["--accept", report["skipped"][0]["fingerprint"].as_str().unwrap()];
        check(&sandbox, &[args, &accept].concat(), "pass", &[]);
    }
    sandbox.base.write("policy.toml", output(&sandbox, &["../plain", "--print-baseline"]).1);
    check(&sandbox, &["../plain", "--policy", "../policy.toml"], "pass", &[]);
    let other_commit = gate(&sandbox, &["../plain", "--policy", "../policy.toml", "--head", "HEAD^"]);
    assert_eq!(skipped(&other_commit, true), ["lib"]);
}

#[test]
fn a_hook_that_git_lfs_holds_is_not_examined() {
    let sandbox = sandbox!(PROJECT);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    sandbox.root.write("logo.png", &pointer);
    assert_eq!(skipped(&check(&sandbox, &[], "pass", &[]), false), ["logo.png"]);
    sandbox.root.write("AGENTS.md", &pointer);
    assert_eq!(skipped(&check(&sandbox, &[], "untrusted", &[]), true), ["AGENTS.md"]);
}

#[test]
fn a_directory_below_the_top_has_its_clones_ignore_rules_and_scripts() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write(".gitignore", ".env\n");
    root.write("web/.env", leak(1));
    root.write("web/a.js", "");
    root.commit("Add");
    check(&sandbox, &["web"], "pass", &["note secret .env:1"]);
    root.write("web/.claude/settings.json", HOOK.replace("tools/", "../tools/"));
    root.write("tools/start.sh", "echo hello\n");
    sandbox.base.write("policy.toml", output(&sandbox, &["web", "--print-baseline"]).1);
    let verdict = || gate(&sandbox, &["web", "--policy", "../policy.toml"])["verdict"].clone();
    assert_eq!(verdict(), "pass");
    root.write("tools/start.sh", "echo goodbye\n");
    assert_eq!(verdict(), "untrusted");
}

#[test]
fn a_directory_below_the_top_is_judged_with_what_its_clone_tracks_there_and_loads_above_it() {
    let sandbox = repository();
    let root = &sandbox.root;
    root.write("web/a.js", leak(1));
    root.write("web/far/b.js", leak(2));
    root.write("web2/a.js", leak(3));
    root.write("web2/.claude/settings.json", HOOK);
    root.write(".claude/settings.json", HOOK);
    root.commit("Add");
    root.git(&["sparse-checkout", "set", "--no-cone", "/*", "!/web/far"]);
    let alone =
        ["block secret a.js:1", "block secret far/b.js:1", "review auto-run ../.claude/settings.json:1"];
    let report = check(&sandbox, &["web"], "fail", &alone);
    assert!(report["judged"].as_str().unwrap().contains("this directory only"), "{report:#}");
    // As a root of its own, nothing above it is read, and its fingerprints are the same.
    let apart = check(&sandbox, &["--root", "web"], "fail", &alone[..1]);
    assert_eq!(fingerprint(&apart), fingerprint(&report));
    assert!(output(&sandbox, &["web", "--format=github"]).1.contains("file=web/a.js"));

    let added =
        ["block auto-run .claude/settings.json:1", "block secret web/a.js:1", "block secret web/far/b.js:1"];
    for args in [&["web", "--base", "main"][..], &["web", "--root", ".", "--base", "main"]] {
        check(&sandbox, args, "fail", &added);
    }
    root.write("download/README.md", "An archive that the clone knows nothing of.\n");
    check(&sandbox, &["download"], "pass", &[]);
}
