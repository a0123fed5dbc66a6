use testkit::*;

const FAULTY: &str = "
    --- web/a.ts
    export const count: number = 'one';
    --- web/fine.ts
    export {};
    --- api/a.py
    count: int = 'one'
";

#[test]
fn the_first_answer_has_the_errors_of_a_file_a_directory_or_the_root() {
    let sandbox = sandbox!(FAULTY);
    let both = ["api/a.py:1:14", "web/a.ts:1:14"];
    for (file, expected) in
        [(json!("web/a.ts"), &both[1..]), (json!("api"), &both[..1]), (Value::Null, &both[..])]
    {
        let result =
            sandbox.json(&["call", "lsp_diagnostics", &json!({"file": file}).to_string(), "--no-daemon"]);
        assert_eq!(places(&result["diagnostics"]), expected);
        assert_eq!(
            (&result["complete"], &result["diagnostics"][0]["severity"]),
            (&json!(true), &json!("error"))
        );
    }
}

#[test]
fn a_fixed_error_is_gone() {
    let sandbox = sandbox!(FAULTY);
    assert_eq!(sandbox.call("lsp_diagnostics", json!({}))["errors"], 2);
    sandbox.root.add("--- web/a.ts\nexport const count = 1;\n--- api/a.py\ncount = 1");
    assert_eq!(sandbox.call("lsp_diagnostics", json!({}))["errors"], 0);
}

#[test]
fn a_file_that_the_configuration_excludes_is_never_called_clean() {
    let sandbox = sandbox!(FAULTY);
    sandbox
        .root
        .add("--- ty.toml\n[src]\nexclude = ['api']\n--- tsconfig.json\n{\"include\": [\"web/fine.ts\"]}");
    sandbox.root.add("--- dist/b.py\ncount: int = 'one'");
    for file in ["web/a.ts", "api/a.py", "dist/b.py"] {
        let result = sandbox.call("lsp_diagnostics", json!({"file": file}));
        assert!(result["errors"] == 1 || gaps(&result).contains(file), "{result:#}");
    }
}

#[test]
fn a_missing_package_is_one_gap_and_a_missing_file_an_error() {
    let sandbox = sandbox!(
        "
        --- a.ts
        import { a } from 'left-pad';
        import { b } from './gone';
        --- b.ts
        import { a } from 'left-pad/sub';
        --- a.py
        import requests
        --- b.py
        from requests.auth import AuthBase
        "
    );
    let result = sandbox.call("lsp_diagnostics", json!({}));
    assert_eq!(places(&result["diagnostics"]), ["a.ts:2:19"]);
    assert_eq!(["left-pad", "requests"].map(|package| gaps(&result).matches(package).count()), [1, 1]);
}

#[test]
fn a_diagnostic_names_its_quick_fixes() {
    let sandbox = sandbox!("--- price.py\ndef gross(): pass\n--- a.py\ngross()");
    let result = sandbox.call("lsp_diagnostics", json!({}));
    assert!(
        result["diagnostics"][0]["fixes"][0].as_str().is_some_and(|fix| fix.contains("price")),
        "{result:#}"
    );
}

#[test]
fn nothing_to_check_is_not_clean() {
    assert!(gaps(&sandbox!("--- a.py\n--- a.pyx").call("lsp_diagnostics", json!({}))).contains("a.pyx"));
    assert!(gaps(&sandbox!("--- notes.txt").call("lsp_diagnostics", json!({}))).contains("no source file"));
}
