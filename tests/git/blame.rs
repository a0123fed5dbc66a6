use testkit::{Sandbox, Tree, Value, failure, gaps, json, sandbox};

use crate::oracle::{conflict, text};
use crate::prose;

/// Each line's commit, or zeros, as `git blame` prints it.
fn commits(result: &Value) -> Vec<String> {
    let lines = |run: &Value| {
        let id = run["commit"]["id"].as_str().map_or("0".repeat(40), String::from);
        (run["startLine"].as_u64().unwrap()..=run["endLine"].as_u64().unwrap())
            .map(move |line| format!("{id} {line}"))
    };
    result["runs"].as_array().unwrap_or_else(|| panic!("{result:#}")).iter().flat_map(lines).collect()
}

#[track_caller]
fn same_blame(sandbox: &Sandbox, arguments: Value, git: &[&str]) -> Value {
    let result = sandbox.call("git_blame", arguments);
    let theirs = sandbox.root.git(&[&["blame", "--porcelain"], git].concat());
    let header = |line: &str| match Vec::from_iter(line.split(' '))[..] {
        [id, _, number, ..] if id.len() == 40 && !id.starts_with('\t') => Some(format!("{id} {number}")),
        _ => None,
    };
    assert_eq!(commits(&result), Vec::from_iter(theirs.lines().filter_map(header)), "git blame {git:?}");
    result
}

fn replace(root: &Tree, file: &str, old: &str, new: &str) {
    root.write(file, root.read(file).replace(old, new));
}

#[test]
fn lines_are_followed_through_renames_merges_and_the_working_tree() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    root.write("old.py", format!("\"\"\"\n{}\"\"\"\ndef pay():\n    return 1\n", prose("old", 20)));
    root.commit("first");
    root.git(&["checkout", "-qb", "side"]);
    replace(root, "old.py", "line 2\n", "line two\nand more\n");
    root.commit("side");
    root.git(&["checkout", "-q", "main"]);
    root.git(&["mv", "old.py", "né w.py"]);
    replace(root, "né w.py", "return 1", "return 2");
    same_blame(&sandbox, json!({"file": "né w.py"}), &["né w.py"]);
    root.commit("moved");
    root.git(&["merge", "-q", "--no-commit", "side"]);
    replace(root, "né w.py", "line 9\n", "line nine\n");
    same_blame(&sandbox, json!({"file": "né w.py"}), &["né w.py"]);
    root.commit("merged");
    replace(root, "né w.py", "line 15\n", "line fifteen\n");

    let whole = same_blame(&sandbox, json!({"file": "né w.py"}), &["né w.py"]);
    assert_eq!((&whole["complete"], &whole["runs"][0]["earlierName"]), (&json!(true), &json!("old.py")));
    same_blame(&sandbox, json!({"file": "né w.py", "startLine": 3, "endLine": 12}), &["-L3,12", "né w.py"]);
    same_blame(&sandbox, json!({"file": "né w.py:4"}), &["-L4,4", "né w.py"]);
    same_blame(&sandbox, json!({"symbol": "pay"}), &["-L24,25", "né w.py"]);
    same_blame(&sandbox, json!({"file": "old.py", "revision": "side"}), &["side", "--", "old.py"]);
    let shown = sandbox.serve(&[]).text("git_blame", json!({"file": "né w.py"}));
    assert!(shown.contains("\n1-3,6-11,13-17,19-24 "), "{shown}");
    assert!(shown.contains("\n18 not committed\n") && shown.contains("test: first [as old.py]"), "{shown}");
    let past = sandbox.call("git_blame", json!({"file": "né w.py", "startLine": 99}));
    assert!(failure(&past, "INVALID_ARGUMENT").contains("past the end"));
}

#[test]
fn line_endings_and_conflicts_are_taken_as_git_takes_them() {
    let sandbox = sandbox!("--- .gitattributes\nauto text=auto");
    let root = &sandbox.root;
    root.write("auto", "a\nb\nc\n");
    root.write("kept", "a\r\nb\r\nc");
    root.write("binary", "\0");
    root.commit("first");
    root.git(&["checkout", "-qb", "side"]);
    root.write("kept", "a\r\nside\r\nc");
    root.commit("side");
    root.git(&["checkout", "-q", "main"]);
    root.write("kept", "a\r\nmain\r\nc");
    root.commit("main");
    conflict(root, "merge side");
    root.write("auto", "a\r\nB\r\nc\r\n");
    for file in ["auto", "kept"] {
        same_blame(&sandbox, json!({"file": file}), &[file]);
    }
    assert!(
        failure(&sandbox.call("git_blame", json!({"file": "binary"})), "FILE_UNREADABLE").contains("binary")
    );
    root.git(&["update-index", "--assume-unchanged", "auto"]);
    assert!(gaps(&sandbox.call("git_blame", json!({"file": "auto"}))).contains("not to watch"));
}

#[test]
fn a_clone_that_lacks_history_says_which_lines_may_be_older() {
    for (flag, cause) in
        [("--depth=2", "shallow"), ("--filter=blob:none", "partial"), ("--filter=tree:0", "partial")]
    {
        let sandbox = sandbox!("");
        let origin = Tree(sandbox.base.path("origin"));
        for lines in 1..=3 {
            origin.write("a", prose("a", lines));
            origin.commit(&format!("line {lines}"));
        }
        origin.git(&["config", "uploadpack.allowFilter", "true"]);
        sandbox.root.git(&["clone", "-q", flag, &protocol::uri::from_path(&origin.0), "."]);
        let cut = sandbox.call("git_blame", json!({"file": "a"}));
        assert!(gaps(&cut).contains(cause) && cut["runs"][0]["mayBeOlder"] == true, "{cut:#}");
        // This fetches what a partial clone lacks.
        sandbox.root.git(&["blame", "a"]);
        let last = same_blame(&sandbox, json!({"file": "a", "startLine": 3}), &["-L3", "a"]);
        assert_eq!(
            (&last["complete"], text(&last["runs"][0]["commit"]["subject"])),
            (&json!(true), "line 3")
        );
    }
}
