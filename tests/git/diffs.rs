use testkit::{Value, failure, gaps, json, sandbox};

use crate::oracle::{applied, column, same_diff, text};
use crate::prose;

#[test]
fn revisions_choose_the_sides_as_in_git() {
    let sandbox = sandbox!("--- shared\n0\n--- dir/a\n0\n--- dirt\n0");
    let root = &sandbox.root;
    root.commit("base");
    root.git(&["checkout", "-qb", "side"]);
    root.add("--- dir/a\n1\n--- dirt\n1").commit("side");
    root.git(&["tag", "-am", "release", "v1"]);
    root.git(&["checkout", "-q", "main"]);
    root.add("--- shared\n2").commit("main");
    for (arguments, git) in [
        (json!({"base": "main", "head": "v1"}), "main v1"),
        (json!({"base": "main..side"}), "main..side"),
        (json!({"base": "...side"}), "...side"),
        (json!({"head": "side"}), "side^ side"),
        (json!({"base": "HEAD~1", "staged": true}), "--staged HEAD~1"),
        (json!({"base": "side", "file": "./dir/"}), "side -- dir"),
        (json!({"base": "side", "filePath": root.path("dirt")}), "side -- dirt"),
    ] {
        assert_ne!(same_diff(&sandbox, root, arguments, &git.split(' ').collect::<Vec<_>>()), "");
    }
    let by_path = sandbox.call("git_diff", json!({"base": "side", "path": "dirt"}));
    assert_eq!(text(&by_path["diff"]), root.git(&["diff", "side", "--", "dirt"]));
    let stat = sandbox.call("git_diff", json!({"head": "main", "stat": true}));
    assert_eq!(stat["files"], json!([{"file": "shared", "status": "modified", "added": 1, "removed": 1}]));
    for arguments in
        [json!({"base": "nope"}), json!({"base": "--output=x"}), json!({"head": "main", "staged": true})]
    {
        failure(&sandbox.call("git_diff", arguments), "INVALID_ARGUMENT");
    }
    for arguments in [json!({"file": "../x"}), json!({"path": "/etc"}), json!({"file": "/etc/passwd"})] {
        failure(&sandbox.call("git_diff", arguments), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    }
}

#[test]
fn pages_fit_and_join_into_a_patch_that_applies() {
    let sandbox = sandbox!("--- \"odd\\ name\na\n--- empty later\na\n--- run\na");
    let root = &sandbox.root;
    root.write("moved", prose("moved", 30));
    root.write("dos", "a\r\nb\r\n");
    root.commit("first");
    root.git(&["mv", "moved", "tab\there"]);
    root.write("long", prose("long", 600) + &"wide ".repeat(9000));
    root.write("dos", "a\r\nc\r\n");
    root.write("\"odd\\ name", "b");
    root.write("empty later", "");
    root.write("empty now", "");
    root.link("link", "run");
    root.set_mode("run", 0o755);
    root.commit("second");

    let (mut patch, mut cursor, mut pages) = (String::new(), Value::Null, 0);
    while pages == 0 || !cursor.is_null() {
        let arguments = json!({"head": "HEAD", "cursor": cursor});
        let shown = sandbox.command(&["call", "git_diff", &arguments.to_string()]).output().unwrap().stdout;
        assert!(shown.len() <= 8000 && shown.split(|&byte| byte == b'\n').count() <= 250, "{}", shown.len());
        let page = sandbox.call("git_diff", arguments);
        assert_eq!(column(&page, "files", "file").contains(&"dos".into()), pages == 0);
        patch += text(&page["diff"]);
        (cursor, pages) = (page["cursor"].clone(), pages + 1);
    }
    assert!(pages > 3);
    assert_eq!(applied(&sandbox, "HEAD^", &patch), root.git(&["rev-parse", "HEAD^{tree}"]));
}

#[test]
fn what_a_patch_cannot_carry_is_named() {
    let sandbox = sandbox!("--- .gitattributes\nhidden -diff\n--- hidden\na");
    let root = &sandbox.root;
    root.write("image", b"\0one");
    root.write("moved", b"\0same");
    root.commit("first");
    root.write("image", b"\0two");
    root.write("hidden", "shown all the same\n");
    root.git(&["mv", "moved", "renamed"]);
    let result = sandbox.call("git_diff", json!({"base": "HEAD"}));
    assert_eq!(gaps(&result), "Not examined (binary content is left out): image.");
    assert_eq!(column(&result, "files", "file"), ["hidden", "image", "renamed"]);
    root.git(&["add", "hidden"]);
    assert_eq!(applied(&sandbox, "HEAD", text(&result["diff"])), root.git(&["write-tree"]));

    sandbox.configure("[limits]\nfile_mb = 1");
    root.write("hidden", "long\n".repeat(300_000));
    let stat = sandbox.call("git_diff", json!({"stat": true}));
    assert_eq!(gaps(&stat), "Not examined (it is larger than 1048576 bytes): hidden.");

    root.write("hidden", b"caf\xe9\n");
    assert!(gaps(&sandbox.call("git_diff", json!({"file": "hidden"}))).contains("not UTF-8"));
}
