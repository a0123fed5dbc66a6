//! What keeps an answer from being called complete.

use testkit::*;

#[track_caller]
fn covered(result: &Value) -> &str {
    assert_eq!(result["complete"], true, "{result:#}");
    result["covered"].as_str().unwrap()
}

#[test]
fn a_language_that_went_unexamined_is_named_unless_it_is_ignored_or_a_dependency() {
    let sandbox = sandbox!(
        "
        --- .gitignore
        build
        --- api/a.py
        def _ring_up(): pass
        --- build/Made.java
        --- vendor/lib/Lib.kt
        --- node_modules/flatted/lib.rs
        --- LICENSE
        Free."
    );
    let mut host = sandbox.serve(&[]);
    assert_eq!(covered(&host.call("lsp_diagnostics", json!({}))), "Checked 1 file.");
    assert_eq!(covered(&host.call("find_dead_code", json!({}))), "Examined 1 symbol.");

    sandbox.root.add("--- back/Till.cs\nclass Till {}\n--- back/Till.kt\n--- bin/deploy\n#!/bin/sh");
    for tool in ["lsp_diagnostics", "find_dead_code"] {
        let result = host.call(tool, json!({}));
        assert_eq!((&result["complete"], &result["covered"]), (&json!(false), &Value::Null));
        for file in ["back/Till.cs", "back/Till.kt", "bin/deploy"] {
            assert!(gaps(&result).contains(file), "{result:#}");
        }
    }
    covered(&host.call("lsp_diagnostics", json!({"file": "api"})));
    covered(&host.call("find_dead_code", json!({"path": "api"})));

    // The gate lists them, and still judges by the errors that it could look for.
    let report = succeed(&mut sandbox.command(&["gate", "--diagnostics", "--format", "json"]));
    let report: Value = report.parse().unwrap();
    assert_eq!(report["verdict"], "pass", "{report:#}");
    assert!(report["skipped"].to_string().contains("back/Till.cs"), "{report:#}");
}

#[test]
fn a_name_is_denied_only_where_no_unread_file_holds_it() {
    let sandbox = sandbox!("--- Till.kt\nfun ringUp() = 1\n--- a.py\nclass Cart: pass");
    let mut host = sandbox.serve(&[]);
    let mut missed = |symbol| {
        failure(&host.call("lsp_definition", json!({"symbol": symbol})), "SYMBOL_NOT_FOUND").to_owned()
    };
    assert!(missed("ring").contains("neither declared nor used"));
    assert!(!missed("Cart.absent").contains("neither"));
    let unread = missed("ringUp");
    assert!(unread.contains("Till.kt") && !unread.contains("neither"), "{unread}");
    assert!(gaps(&host.call("lsp_workspace_symbols", json!({"query": "RING"}))).contains("1 Kotlin file"));
    covered(&host.call("lsp_workspace_symbols", json!({"query": "cart"})));
    covered(&host.call("lsp_workspace_symbols", json!({"query": "absent"})));
    let empty = sandbox!("--- notes.md").call("lsp_workspace_symbols", json!({"query": "cart"}));
    assert!(gaps(&empty).contains("No source file"), "{empty:#}");
}

#[test]
fn what_a_sparse_checkout_lacks_is_a_gap_of_each_search_that_would_reach_it() {
    let sandbox =
        sandbox!("--- lib/price.py\ndef price(): pass\n--- app/till.py\nfrom lib.price import price");
    sandbox.root.git(&["init"]);
    sandbox.root.commit("Start");
    sandbox.root.git(&["sparse-checkout", "set", "lib"]);
    let mut host = sandbox.serve(&[]);
    let calls = [
        ("lsp_references", json!({"symbol": "price"})),
        ("refactor_rename", json!({"symbol": "price", "newName": "cost"})),
        ("analyze_impact", json!({"symbol": "price"})),
        ("find_dead_code", json!({})),
        ("lsp_workspace_symbols", json!({"query": "price"})),
        ("lsp_diagnostics", json!({})),
        ("search_text", json!({"pattern": "price"})),
        ("search_syntax", json!({"query": "functions"})),
        ("get_repo_structure", json!({})),
    ];
    for (tool, arguments) in calls.clone() {
        let result = host.call(tool, arguments);
        assert!(
            gaps(&result).contains("sparse checkout") && gaps(&result).contains(": app."),
            "{tool}: {result:#}"
        );
    }
    covered(&host.call("search_text", json!({"pattern": "price", "path": "lib"})));
    covered(&host.call("lsp_diagnostics", json!({"file": "lib"})));

    sandbox.root.git(&["sparse-checkout", "disable"]);
    for (tool, arguments) in calls {
        assert!(!gaps(&host.call(tool, arguments)).contains("sparse"), "{tool}");
    }
}

#[test]
fn javascript_is_called_clean_only_where_its_types_were_checked() {
    let sandbox = sandbox!(
        r#"
        --- plain/a.js
        export const a = (1).absent;
        --- plain/asks.js
        // @ts-check
        export const a = (1).absent;
        --- plain/off.ts
        // @ts-nocheck
        export const a = (1).absent;
        --- set/base.json
        {"compilerOptions": {"allowJs": true, "checkJs": true, "noEmit": true}}
        --- set/tsconfig.json
        {"extends": "./base.json", "include": ["src"]}
        --- set/src/a.js
        export const a = 1;
        --- set/outside.js
        export const a = (1).absent;"#
    );
    let mut host = sandbox.serve(&[]);
    for (file, errors, is_checked) in [
        ("plain/a.js", 0, false),
        ("plain/asks.js", 1, true),
        ("plain/off.ts", 0, false),
        ("set/src/a.js", 0, true),
        ("set/outside.js", 0, false),
        // The probe must have left nothing behind.
        ("set/src/a.js", 0, true),
    ] {
        let result = host.call("lsp_diagnostics", json!({"file": file}));
        assert_eq!(
            (&result["errors"], &result["complete"]),
            (&json!(errors), &json!(is_checked)),
            "{file}: {result:#}"
        );
        assert_eq!(gaps(&result).contains("syntax alone"), !is_checked);
    }
}

#[test]
fn the_bundled_servers_list_every_error() {
    let (sandbox, lines) = (sandbox!(""), String::from_iter((0..1200).map(|line| format!("absent{line}\n"))));
    for file in ["a.ts", "a.py"] {
        sandbox.root.write(file, &lines);
        assert_eq!(sandbox.call("lsp_diagnostics", json!({"file": file}))["errors"], 1200);
    }
}
