use testkit::{Sandbox, Tree, Value, failure, json, sandbox};

use crate::oracle::{column, same_log, text};
use crate::prose;

/// Runs git as Ada or Bo, on a day of January 2024.
fn on_day(root: &Tree, day: u32, command: &str) {
    let (date, author) = (format!("2024-01-{day:02}T12:00:00+02:00"), ["Ada", "Bo"][day as usize % 2]);
    let variables = format!("GIT_AUTHOR_DATE={date} GIT_COMMITTER_DATE={date} GIT_AUTHOR_NAME={author}");
    root.git(&["-c", &format!("alias.dated=!git add -A && {variables} git {command}"), "dated"]);
}

fn branching() -> Sandbox {
    let sandbox = sandbox!("--- dir/a\n0\n--- b\n0");
    let root = &sandbox.root;
    root.git(&["init", "-q"]);
    root.write("old", prose("old", 20));
    on_day(root, 1, "commit -m first -m 'With a body.'");
    for (day, branch, file) in [(2, "side", "dir/a"), (3, "dropped", "b"), (9, "open", "dir/c")] {
        root.git(&["checkout", "-qb", branch, "main"]);
        root.write(file, branch);
        on_day(root, day, &format!("commit -m {branch}"));
    }
    root.git(&["checkout", "-q", "main"]);
    root.git(&["mv", "old", "new"]);
    root.write("new", prose("old", 19));
    on_day(root, 4, "commit -m 'a subject\non two lines'");
    on_day(root, 5, "merge --no-edit side");
    on_day(root, 6, "merge --no-edit -s ours dropped");
    root.git(&["rm", "-q", "b"]);
    on_day(root, 7, "commit -m last");
    sandbox
}

#[test]
fn history_is_that_of_git_log() {
    let sandbox = branching();
    for (arguments, git, commits) in [
        (json!({}), "HEAD", 7),
        (json!({"head": "open"}), "open", 2),
        (json!({"filePath": "b"}), "-- b", 2),
        (json!({"file": "dir"}), "-- dir", 2),
        (json!({"file": "new"}), "-- new", 1),
        (json!({"file": "new", "follow": true}), "--follow -- new", 2),
        (json!({"file": "never"}), "-- never", 0),
        (json!({"author": "ada"}), "--author=Ada", 3),
        (
            json!({"since": "2024-01-03", "until": "2024-01-05"}),
            "--since=2024-01-03T00:00Z --until=2024-01-05T23:59Z",
            3,
        ),
        (json!({"since": "2024-01-05T10:00:01Z"}), "--since=2024-01-05T10:00:01Z", 2),
        (json!({"until": "2 weeks ago"}), "--until=2.weeks.ago", 7),
    ] {
        let subjects = same_log(&sandbox, &sandbox.root, arguments, &git.split(' ').collect::<Vec<_>>());
        assert_eq!(subjects.len(), commits, "{git}");
    }
    let first = sandbox.command(&["call", "git_commit_history", r#"{"head": "open^"}"#]).output().unwrap();
    assert!(
        String::from_utf8(first.stdout).unwrap().ends_with(" 2024-01-01 Bo: first\n    | With a body.\n")
    );
    let result = sandbox.call("git_commit_history", json!({"since": "whenever"}));
    assert!(failure(&result, "INVALID_ARGUMENT").contains("no date"));
}

#[test]
fn a_page_reads_no_further_than_it_needs_and_outlasts_a_commit() {
    let sandbox = branching();
    let root = &sandbox.root;
    let all = root.git(&["rev-list", "HEAD"]);
    let (mut seen, mut cursor) = (Vec::new(), Value::Null);
    while seen.is_empty() || !cursor.is_null() {
        let page = sandbox.call("git_commit_history", json!({"maxCount": 3, "cursor": cursor}));
        seen.extend(column(&page, "commits", "id"));
        cursor = page["cursor"].clone();
        root.commit("meanwhile");
    }
    assert_eq!(seen, all.lines().collect::<Vec<_>>());

    let (dir, name) = seen.last().unwrap().split_at(2);
    std::fs::remove_file(root.path(&format!(".git/objects/{dir}/{name}"))).unwrap();
    assert_eq!(column(&sandbox.call("git_commit_history", json!({"limit": 4})), "commits", "id").len(), 4);
    assert!(failure(&sandbox.call("git_commit_history", json!({})), "FILE_UNREADABLE").contains("git fsck"));
}

#[test]
fn a_copy_is_followed_as_git_follows_it() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    root.write("model", crate::prose("model", 30));
    root.commit("first");
    root.write("copy", crate::prose("model", 32));
    root.commit("copied");
    let subjects =
        same_log(&sandbox, root, json!({"file": "copy", "follow": true}), &["--follow", "--", "copy"]);
    assert_eq!(subjects, ["copied", "first"]);
}

#[test]
fn branches_are_compared_and_tracked() {
    let sandbox = branching();
    let root = &sandbox.root;
    let result =
        sandbox.call("git_compare_branches", json!({"branch1": "main", "branch2": "open", "showDiff": true}));
    let git = |command: &str| -> Vec<String> {
        root.git(&command.split(' ').collect::<Vec<_>>()).lines().map(String::from).collect()
    };
    assert_eq!(column(&result, "onlyInBranch1", "id"), git("rev-list open..main"));
    assert_eq!(column(&result, "onlyInBranch2", "id"), git("rev-list main..open"));
    assert_eq!([text(&result["mergeBase"])], git("merge-base main open")[..]);
    assert_eq!(column(&result, "files", "file"), git("diff --name-only main open"));
    assert!(text(&result["diff"]).contains("rename from new\nrename to old\n"));

    git("remote add origin https://example.com/r");
    git("update-ref refs/remotes/origin/main open");
    git("branch -u origin/main main");
    git("branch -u main side");
    let status = sandbox.call("git_status", json!({}));
    assert_eq!(json!([status["upstream"], status["ahead"], status["behind"]]), json!(["origin/main", 6, 1]));
    let result = sandbox.call("git_branch_status", json!({"path": "."}));
    assert_eq!(column(&result, "branches", "name"), git("branch -a --format=%(refname:short)"));
    let side = &result["branches"][3];
    assert_eq!(json!([side["upstream"], side["ahead"], side["behind"]]), json!(["main", 0, 5]));
}
