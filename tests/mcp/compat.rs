use testkit::*;

const PROJECT: &str = "
    --- a.ts
    export class A { pay(cents: number) {} }
    export function go(any: any) { new A().pay(1); new A().pay(2); any.pay(); } // pay
    export function run() { go(1); }
    export function walk() { go(2); }
    --- b.ts
    export function pay() {}
";

#[test]
fn semantic_js_calls_work_as_they_are_written() {
    let sandbox = sandbox!(PROJECT);
    let (root, file) = (&sandbox.root.0, sandbox.root.path("a.ts"));
    let mut host = sandbox.serve(&[]);
    let at = json!({"file": file, "root": root, "line": 1, "column": 18, "crossWorkspace": true, "maxCandidates": 99});

    let matches = host.call("lsp_count_text_matches", json!({"root": root, "symbol": "pay"}));
    assert_eq!((&matches["total"], &matches["files"]), (&json!(6), &json!(2)));
    let audit = host.call("lsp_audit_symbol", at.clone());
    assert_eq!(audit["signature"], "(method) A.pay(cents: number): void");
    let counted = host.call("lsp_count_references", at);
    for result in [&audit, &counted] {
        assert_eq!((&result["total"], &result["unresolvedTotal"]), (&json!(3), &json!(1)));
    }
    for tool in ["lsp_count_named_symbol", "lsp_audit_named_symbol"] {
        assert_eq!(
            places(&host.call(tool, json!({"root": root, "symbol": "pay"}))["definitions"]),
            ["a.ts:1:18", "b.ts:1:17"]
        );
        let hinted =
            host.call(tool, json!({"root": root, "symbol": "pay", "fileHint": "b.ts", "maxDefinitions": 5}));
        assert_eq!(places(&hinted["definitions"]), ["b.ts:1:17"]);
    }

    let set = &counted["referenceSetId"];
    assert_eq!(&host.call("lsp_references", json!({"symbol": "A.pay"}))["referenceSetId"], set);
    assert_eq!(host.call("lsp_references", json!({"symbol": "go"})).get("referenceSetId"), None);
    let page = host.call("lsp_reference_page", json!({"referenceSetId": set, "cursor": "1", "pageSize": 1}));
    assert_eq!(places(&page["locations"]), ["a.ts:2:40"]);
    let last = host.call("lsp_reference_page", json!({"referenceSetId": set, "cursor": page["cursor"]}));
    assert_eq!((places(&last["locations"]), &last["cursor"]), (vec!["a.ts:2:56".to_owned()], &Value::Null));
    assert_eq!(
        places(&host.call("lsp_unresolved_reference_page", json!({"referenceSetId": set}))["unresolved"]),
        ["a.ts:2:68"]
    );

    let calls = host.call(
        "lsp_call_hierarchy",
        json!({"file": file, "line": 2, "column": 17, "direction": "incoming", "pageSize": 1}),
    );
    let rest = host.call(
        "lsp_call_hierarchy_page",
        json!({"callHierarchySetId": calls["callHierarchySetId"], "cursor": "1"}),
    );
    assert_eq!([&calls, &rest].map(|page| &page["calls"][0]["from"]["name"]), ["run", "walk"]);

    sandbox.root.write("c.ts", "import { A } from './a'; new A().pay(3);");
    assert!(
        failure(&host.call("lsp_reference_page", json!({"referenceSetId": set})), "INVALID_ARGUMENT")
            .contains("changed")
    );
}

#[test]
fn only_the_compat_toolset_lists_aliases_and_none_outlives_its_toolset() {
    let sandbox = sandbox!(PROJECT);
    let lists = |flags: &[&str], tool: &str| {
        sandbox
            .serve(flags)
            .request("tools/list", json!({}))
            .to_string()
            .contains(&format!(r#""name":"{tool}""#))
    };
    assert!(
        !lists(&[], "lsp_audit_symbol")
            && lists(&["--toolsets=compat"], "lsp_audit_symbol")
            && lists(&["--toolsets=compat"], "lsp_hover")
    );
    let result = sandbox.serve(&["--toolsets=git"]).call("lsp_audit_symbol", json!({"symbol": "go"}));
    assert!(failure(&result, "INVALID_ARGUMENT").contains("--toolsets"));
}
