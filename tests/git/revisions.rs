use testkit::{each, failure, gaps, json, sandbox};

use crate::prose;

#[test]
fn old_text_is_read_by_line_and_by_symbol() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    root.write("a.py", "\u{feff}def pay():\r\n    return 1\r\n\r\ndef gone(): ...\r\n");
    root.write("docs/old", prose("notes", 9));
    root.commit(&format!("Start\n\n{}The Refund comes later.", prose("body", 50)));
    root.write("a.py", "# New.\ndef pay():\n    return 2\n");
    root.git(&["mv", "docs/old", "docs/new"]);
    root.commit("Pay more, refund less");
    let mut host = sandbox.serve(&[]);
    for (mut arguments, expected) in [
        (json!({"file": "a.py", "startLine": 2, "endLine": 2}), &["    return 1"][..]),
        (json!({"symbol": "pay"}), &["def pay():", "    return 1"]),
        (json!({"file": "a.py", "symbols": ["gone"]}), &["def gone(): ..."]),
        (json!({"file": "docs/old", "endLine": 1}), &["notes has something to say on line 0"]),
    ] {
        arguments["revision"] = "HEAD~".into();
        let read = host.call("read_code", arguments);
        assert_eq!(each(&read["lines"], "text"), expected);
        assert_eq!(read["commit"], root.git(&["rev-parse", "HEAD~"]).trim());
    }
    for (file, revision, cause) in [
        ("docs/new", "HEAD~", "Its name there is docs/old"),
        ("docs", "HEAD", "directory"),
        ("a.py", "HEAD:a.py", "no commit"),
    ] {
        let refused = host.call("read_code", json!({"file": file, "revision": revision}));
        assert!(failure(&refused, "INVALID_ARGUMENT").contains(cause), "{refused}");
    }
    let mut subjects =
        |query| each(&host.call("git_commit_history", json!({"query": query}))["commits"], "subject");
    assert_eq!(subjects("REFUND"), ["Pay more, refund less", "Start"]);
    assert_eq!(subjects("later refund"), ["Start"]);
}

#[test]
fn no_revision_shows_a_file_that_is_was_or_became_a_secret() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    for file in [".env", "a/.env", "b/.env", "later", "split", "staged", "ignored.txt", "plain"] {
        root.write(file, prose(&format!("canary {file}"), 9));
    }
    root.write("overwritten", "nothing\n");
    root.commit("first");
    root.git(&["tag", "first"]);
    root.git(&["mv", "a/.env", "was"]);
    root.git(&["mv", "-f", "b/.env", "overwritten"]);
    root.git(&["mv", "later", "between"]);
    root.git(&["rm", "-q", "--cached", "ignored.txt"]);
    root.write(".gitignore", "ignored.txt");
    root.commit("second");
    root.git(&["mv", "was", "twice"]);
    root.git(&["mv", "between", "tls.key"]);
    root.write("c/.env", root.read("split"));
    root.write("split", "moved out\n");
    root.commit("third");
    root.git(&["rm", "-q", "tls.key"]);
    root.write("twice", root.read("twice") + "own\n");
    root.commit("fourth");
    root.git(&["mv", "staged", "id_rsa"]);
    root.link("link", ".env");

    let mut host = sandbox.serve(&[]);
    for (revision, files) in [
        ("first", &[".env", "a/.env", "link", ".git/config", "ignored.txt", "later", "split", "staged"][..]),
        ("HEAD~2", &["was", "between", "overwritten"]),
        ("HEAD~", &["twice", "tls.key"]),
    ] {
        for (file, tool) in files.iter().flat_map(|file| [(file, "read_code"), (file, "git_blame")]) {
            let result = host.call(tool, json!({"file": file, "revision": revision}));
            assert_eq!(result["error"]["code"], "PATH_IS_SECRET", "{tool} of {file}: {result}");
        }
    }
    assert!(host.text("read_code", json!({"file": "plain", "revision": "first"})).contains("canary plain"));
    failure(&host.call("git_blame", json!({"file": ".env"})), "PATH_IS_SECRET");
    let blamed = host.call("git_blame", json!({"file": "twice"}));
    assert!(gaps(&blamed).starts_with("Lines 1-9 may be older"), "{blamed:#}");
    assert_eq!(blamed["runs"][0]["commit"]["subject"], "second");
}
