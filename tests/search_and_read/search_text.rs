use testkit::{complete, failure, gaps, json, places, sandbox};

use crate::{all_pages, each};

#[test]
fn options_choose_the_lines_and_the_files() {
    let sandbox = sandbox!(
        "
        --- src/a.py
        cart = Cart()
        carts = a.b  # --force
        --- src/tests/b.py
        cart
        --- notes.md
        axb cart"
    );
    let mut host = sandbox.serve(&[]);
    let mut search = |arguments| complete(&host.call("search_text", arguments));
    assert_eq!(search(json!({"pattern": "a.b"})), ["src/a.py:2:9"]);
    assert_eq!(search(json!({"pattern": "a.b", "regex": true})), ["notes.md:1:1", "src/a.py:2:9"]);
    assert_eq!(search(json!({"pattern": "CARTS", "ignoreCase": true})), ["src/a.py:2:1"]);
    assert_eq!(search(json!({"pattern": "cart", "wholeWord": true, "path": "src/a.py"})), ["src/a.py:1:1"]);
    assert_eq!(search(json!({"pattern": "t = ", "glob": ["*.md"]})), [""; 0]);
    assert_eq!(
        search(json!({"pattern": "cart", "glob": ["*.py", "!tests/"]})),
        ["src/a.py:1:1", "src/a.py:2:1"]
    );
    assert_eq!(
        search(json!({"pattern": "cart", "path": "src", "glob": ["tests/*"]})),
        ["src/tests/b.py:1:1"]
    );

    let counted = host.call("search_text", json!({"pattern": "cart", "countOnly": true}));
    assert_eq!(
        (&counted["total"], &counted["files"], &counted["locations"]),
        (&json!(4), &json!(3), &json!([]))
    );
    assert_eq!(complete(&sandbox.json(&["search", "--force"])), ["src/a.py:2:16"]);
}

#[test]
fn brackets_in_a_glob_are_a_class_and_also_a_name() {
    let sandbox = sandbox!("--- app/[slug]/a.ts\nx\n--- app/[user-id]/[[...rest]].js\nx\n--- app/b.js\nx");
    let mut host = sandbox.serve(&[]);
    for (glob, expected) in [
        (json!("app/[slug]/**"), &["app/[slug]/a.ts:1:1"][..]),
        (json!("app/[slug]/*.[jt]s"), &["app/[slug]/a.ts:1:1"]),
        (json!("app/[user-id]/[[...rest]].js"), &["app/[user-id]/[[...rest]].js:1:1"]),
        (json!(["![slug]", "![user-id]"]), &["app/b.js:1:1"]),
    ] {
        assert_eq!(complete(&host.call("search_text", json!({"pattern": "x", "glob": glob}))), expected);
    }
}

#[test]
fn context_shows_each_line_once() {
    let sandbox = sandbox!("");
    sandbox.root.write("a.txt", "1\n2\nhit\n4\nhit\n6\n7\n");
    let text = sandbox.serve(&[]).text("search_text", json!({"pattern": "hit", "context": 1}));
    let lines = "a.txt\n  2- 2\n  3:1 hit\n  4- 4\n  5:1 hit\n  6- 6";
    assert_eq!(text, format!("2 matching lines in 1 of 1 file. Complete. Searched 1 file.\n{lines}"));
}

#[test]
fn ignored_files_are_searched_if_tracked_or_asked_for() {
    let sandbox = sandbox!("--- out/kept.txt\nhit\n--- .hidden\nhit");
    sandbox.root.commit("Start");
    sandbox.root.add("--- .gitignore\nout/\n--- out/built.js\nhit\n--- node_modules/a/b.js\nhit");
    sandbox.root.git(&["worktree", "add", "-q", "copy"]);
    let mut host = sandbox.serve(&[]);
    let mut files = |arguments| each(&host.call("search_text", arguments)["locations"], "file").join(" ");
    assert_eq!(files(json!({"pattern": "hit"})), ".hidden out/kept.txt");
    assert_eq!(files(json!({"pattern": "hit", "path": "out"})), "out/built.js out/kept.txt");
    assert_eq!(files(json!({"pattern": "hit", "path": "copy"})), "copy/.hidden copy/out/kept.txt");
    assert_eq!(
        files(json!({"pattern": "hit", "includeIgnored": true})),
        ".hidden node_modules/a/b.js out/built.js out/kept.txt"
    );
    sandbox.root.add("--- .gitignore\n--- out/new.txt\nhit\n--- .hidden\nmiss");
    assert_eq!(files(json!({"pattern": "hit"})), "out/built.js out/kept.txt out/new.txt");
    assert!(host.text("search_text", json!({"pattern": "hit"})).contains("leaving out 1 separate checkout"));
}

#[test]
fn a_folder_of_repositories_is_searched_whole() {
    let sandbox = sandbox!("--- a/one.txt\nhit\n--- two.txt\nhit");
    testkit::Tree(sandbox.root.path("a")).commit("Start");
    assert_eq!(complete(&sandbox.json(&["search", "hit"])), ["a/one.txt:1:1", "two.txt:1:1"]);
}

#[test]
fn secrets_and_git_data_are_left_out_without_a_gap() {
    let sandbox = sandbox!("--- .env\nTOKEN=1\n--- .env.example\nTOKEN=\n--- keys/a.pem\nTOKEN");
    sandbox.root.commit("TOKEN");
    sandbox.base.write("outside.txt", "TOKEN");
    sandbox.root.link("env.txt", ".env");
    sandbox.root.link("out.txt", "../outside.txt");
    let mut host = sandbox.serve(&[]);
    for include_ignored in [false, true] {
        let found = host.call("search_text", json!({"pattern": "TOKEN", "includeIgnored": include_ignored}));
        assert_eq!(complete(&found), [".env.example:1:1"]);
    }
    for path in [".env", "env.txt", ".git"] {
        failure(&host.call("search_text", json!({"pattern": "TOKEN", "path": path})), "PATH_IS_SECRET");
    }
    let outside = host.call("search_text", json!({"pattern": "TOKEN", "path": "out.txt"}));
    failure(&outside, "PATH_OUTSIDE_WORKSPACE_BOUNDARY");

    sandbox.configure("[secrets]\nexempt = ['*.pem']");
    assert_eq!(complete(&sandbox.json(&["search", "TOKEN"])), [".env.example:1:1", "keys/a.pem:1:1"]);
}

#[test]
fn files_are_read_as_people_save_them() {
    let sandbox = sandbox!("");
    let utf16: Vec<u8> = "\u{feff}a\r\né😀 hit\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.root.write("bom.txt", "\u{feff}a\r\né😀 hit\r\n");
    sandbox.root.write("cr.txt", "a\ré😀 hit");
    sandbox.root.write("image.png", "\0\nhit");
    sandbox.root.write("latin.txt", b"a\n\xe9\xe9\xe9 hit\n");
    sandbox.root.write("nul.go", "\0\n\x1b\u{202e}  hit");
    sandbox.root.write("wide.txt", utf16);
    let found = sandbox.json(&["search", "--regex", "hit$"]);
    let expected = ["bom.txt", "cr.txt", "latin.txt", "nul.go", "wide.txt"].map(|file| format!("{file}:2:5"));
    assert_eq!(complete(&found), expected);
    assert_eq!(found["locations"][3]["text"], "\\u{1b}\\u{202e}  hit");
    assert_eq!(found["binaryFiles"], 1);
    assert!(gaps(&sandbox.json(&["search", "é"])).contains("not valid UTF-8): latin.txt"));
}

#[test]
fn oversized_files_are_gaps_and_long_lines_are_clipped() {
    let sandbox = sandbox!("");
    sandbox.configure("[limits]\nfile_mb = 1");
    for name in ["big.txt", "big.ts"] {
        sandbox.root.write(name, "hit\n".repeat(300_000));
    }
    sandbox.root.write("big.bin", vec![0; 2 << 20]);
    sandbox.root.write("long.txt", format!("{0}hit{0}", "x".repeat(100_000)));
    let found = sandbox.json(&["search", "hit"]);
    assert_eq!(gaps(&found), "Not examined (it is larger than limits.file_mb): big.ts, big.txt.");
    assert_eq!(places(&found["locations"]), ["long.txt:1:100001"]);
    let text = each(&found["locations"], "text")[0];
    assert!(text.len() < 300 && text.contains("xhitx"), "{text}");
}

#[test]
fn pages_hold_every_line_once_and_notice_a_change() {
    let sandbox = sandbox!("");
    for name in ["a", "b", "c"] {
        sandbox.root.write(name, format!("hit {}\n", "\x1b".repeat(60)).repeat(30));
    }
    let mut host = sandbox.serve(&[]);
    let expected: Vec<_> =
        ["a", "b", "c"].iter().flat_map(|f| (1..=30).map(move |n| format!("{f}:{n}:1"))).collect();
    for context in [0, 8] {
        let all =
            all_pages(&mut host, "search_text", json!({"pattern": "hit", "context": context}), "locations");
        assert_eq!(places(&all.into()), expected);
    }
    let cursor = host.call("search_text", json!({"pattern": "hit"}))["cursor"].clone();
    sandbox.root.write("a", "hit");
    let stale = host.call("search_text", json!({"pattern": "hit", "cursor": cursor}));
    assert!(failure(&stale, "INVALID_ARGUMENT").contains("changed"));
}

#[test]
fn a_bad_pattern_names_its_fault() {
    let sandbox = sandbox!("");
    sandbox.root.write("a.txt", format!("{}!", "a".repeat(5000)));
    let mut host = sandbox.serve(&[]);
    let mut search = |pattern: &str| host.call("search_text", json!({"pattern": pattern, "regex": true}));
    assert_eq!(complete(&search("^(a+)+$")), [""; 0]);
    assert!(failure(&search("f("), "INVALID_ARGUMENT").contains("unclosed group"));
    assert!(failure(&search("a\\nb"), "INVALID_ARGUMENT").contains("span lines"));
    assert!(failure(&search(""), "INVALID_ARGUMENT").contains("one line"));
    failure(&search("((a{1000}){1000}){1000}"), "LIMIT_EXCEEDED");
    let glob = host.call("search_text", json!({"pattern": "a", "glob": ["{a"]}));
    assert!(failure(&glob, "INVALID_ARGUMENT").contains("`glob`"));
}
