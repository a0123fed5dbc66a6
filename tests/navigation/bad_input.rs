use testkit::*;

#[test]
fn each_bad_request_gets_its_error_and_the_server_goes_on() {
    let sandbox = sandbox!("--- a.ts\nexport const pay = 1; // note\n--- a.cobol\n--- .env\n--- dir/b.ts");
    sandbox.base.add("--- outside.ts\nexport const pay = 2;\n--- root-old/a.ts");
    sandbox.root.link("link.ts", "../outside.ts");
    sandbox.root.link("up", "..");
    let at = |file: &str| json!({"file": file, "line": 1, "column": 14});
    let outside = "PATH_OUTSIDE_WORKSPACE_BOUNDARY";
    let cases = [
        (at("../outside.ts"), outside, "--root"),
        (at("../missing.ts"), outside, "--root"),
        (at("../root-old/a.ts"), outside, "--root"),
        (at(sandbox.base.path("outside.ts").to_str().unwrap()), outside, "--root"),
        (at("link.ts"), outside, "--root"),
        (at("up/outside.ts"), outside, "--root"),
        (json!({"symbol": "pay", "root": ".."}), outside, "--root"),
        (at(".env"), "PATH_IS_SECRET", "exempt"),
        (at("gone.ts"), "FILE_NOT_FOUND", "relative to a root"),
        (at("a.cobol"), "UNSUPPORTED_LANGUAGE", "typescript"),
        (at("dir"), "INVALID_ARGUMENT", "directory"),
        (at("a\0.ts"), "INVALID_ARGUMENT", "NUL"),
        (json!({"file": "a.ts", "line": 9, "column": 1}), "INVALID_ARGUMENT", "past the end"),
        (json!({"file": "a.ts", "line": 1, "column": 99}), "INVALID_ARGUMENT", "past the end"),
        (json!({"file": "a.ts", "line": -1, "column": 1}), "INVALID_ARGUMENT", "from 1"),
        (json!({"file": "a.ts", "line": 0, "column": 1}), "INVALID_ARGUMENT", "needs a `line`"),
        (json!({"file": "a.ts", "line": 1, "column": 27}), "SYMBOL_NOT_FOUND", "comment"),
        (json!({"file": ["a.ts"]}), "INVALID_ARGUMENT", "a string"),
        (json!({"symbol": "paid"}), "SYMBOL_NOT_FOUND", "spelling"),
        (json!({"symbol": "pay", "cursor": "x"}), "INVALID_ARGUMENT", "cursor"),
        (json!({}), "INVALID_ARGUMENT", "give `symbol`"),
    ];
    let mut host = sandbox.serve(&[]);
    for (arguments, code, hint) in cases {
        let result = host.call("lsp_references", arguments.clone());
        assert!(failure(&result, code).contains(hint), "{arguments}: {result}");
    }
    assert!(failure(&host.call("lsp_nothing", json!({})), "INVALID_ARGUMENT").contains("lsp_hover"));
    let result = host.call("lsp_references", at("a.ts"));
    assert_eq!(places(&result["locations"]), ["a.ts:1:14"]);
    assert!(gaps(&result).contains("link.ts"));
}

#[test]
fn call_exits_1_on_a_tool_error() {
    let sandbox = sandbox!("");
    for arguments in ["{", "[]", r#"{"symbol": "none"}"#] {
        let output = sandbox.command(&["call", "lsp_hover", arguments]).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
        assert!(sandbox.json(&["call", "lsp_hover", arguments])["error"]["message"].is_string());
    }
}
