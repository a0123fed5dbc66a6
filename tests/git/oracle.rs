//! Asks glovebox and git the same question. Glovebox goes first, since git may refresh the index.

use std::fs;

use testkit::{Sandbox, Tree, Value, json};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}"))
}

#[track_caller]
pub fn column(result: &Value, list: &str, field: &str) -> Vec<String> {
    let items = result[list].as_array().unwrap_or_else(|| panic!("no {list} in {result:#}"));
    items.iter().map(|item| text(&item[field]).into()).collect()
}

/// Runs git where it is expected to stop at a conflict.
pub fn conflict(tree: &Tree, command: &str) {
    tree.git(&["-c", &format!("alias.try=!! git {command}"), "try"]);
}

fn unpaged(sandbox: &Sandbox, tool: &str, repository: &Tree, mut arguments: Value) -> Value {
    (arguments["path"], arguments["limit"]) = (json!(repository.0), json!(100_000));
    sandbox.call(tool, arguments)
}

/// Returns the status as the lines of `git status --short`.
#[track_caller]
pub fn same_status(sandbox: &Sandbox, repository: &Tree) -> Vec<String> {
    let result = unpaged(sandbox, "git_status", repository, json!({}));
    assert_eq!(result["complete"], true, "{result:#}");
    let line = |entry: &Value| match entry["from"].as_str() {
        Some(from) => format!("{} {}\0{from}\0", text(&entry["code"]), text(&entry["file"])),
        None => format!("{} {}\0", text(&entry["code"]), text(&entry["file"])),
    };
    let ours: Vec<_> = result["entries"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(
        ours.concat(),
        repository.git(&["--no-optional-locks", "status", "--porcelain", "-z", "-uall"])
    );
    ours.iter().map(|line| line.trim_end_matches('\0').replace('\0', " <- ")).collect()
}

/// Returns the patch, which is git's but for the score of a rename.
#[track_caller]
pub fn same_diff(sandbox: &Sandbox, repository: &Tree, arguments: Value, git: &[&str]) -> String {
    let result = unpaged(sandbox, "git_diff", repository, arguments);
    assert_eq!(result["complete"], true, "{result:#}");
    let theirs = repository.git(&[&["-c", "core.quotePath=false", "diff"], git].concat());
    let theirs: String =
        theirs.split_inclusive('\n').filter(|line| !line.starts_with("similarity index")).collect();
    assert_eq!(text(&result["diff"]), theirs, "git diff {git:?}");
    theirs
}

#[track_caller]
pub fn same_local_diffs(sandbox: &Sandbox, repository: &Tree) {
    same_diff(sandbox, repository, json!({}), &[]);
    same_diff(sandbox, repository, json!({"staged": true}), &["--staged"]);
    same_diff(sandbox, repository, json!({"base": "HEAD"}), &["HEAD"]);
}

/// Returns the subjects.
#[track_caller]
pub fn same_log(sandbox: &Sandbox, repository: &Tree, arguments: Value, git: &[&str]) -> Vec<String> {
    let result = unpaged(sandbox, "git_commit_history", repository, arguments);
    let line = |commit: &Value| {
        ["id", "author", "date", "subject"].map(|field| text(&commit[field])).join(" ") + "\n"
    };
    let ours: String =
        result["commits"].as_array().unwrap_or_else(|| panic!("{result:#}")).iter().map(line).collect();
    let format = ["log", "--format=%H %an %ad %s", "--date=format:%FT%T%z"];
    let without_colons = |log: &str| log.replace(':', "");
    assert_eq!(
        without_colons(&ours),
        without_colons(&repository.git(&[&format, git].concat())),
        "git log {git:?}"
    );
    column(&result, "commits", "subject")
}

/// Applies a patch to the index of a clone at `base`, and returns the tree that results.
#[track_caller]
pub fn applied(sandbox: &Sandbox, base: &str, patch: &str) -> String {
    let copy = Tree(sandbox.base.path("copy"));
    let _ = fs::remove_dir_all(&copy.0);
    sandbox.base.git(&["clone", "-q", "root", "copy"]);
    copy.git(&["checkout", "-q", sandbox.root.git(&["rev-parse", base]).trim()]);
    sandbox.base.write("patch", patch);
    copy.git(&["apply", "--index", "../patch"]);
    copy.git(&["write-tree"])
}
