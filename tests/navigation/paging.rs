use testkit::*;

#[test]
fn pages_fit_the_budget_and_add_up_to_the_whole() {
    let sandbox = sandbox!("--- a.ts\nexport class A { pay() {} }");
    let uses = "new A().pay(); // a remark that makes the line longer\n".repeat(400)
        + &"(0 as any).pay();\n".repeat(300);
    sandbox.root.write("b.ts", format!("import {{ A }} from './a';\n{uses}"));
    let mut host = sandbox.serve(&[]);
    let whole = host.call("lsp_references", json!({"symbol": "pay", "limit": 1000}));
    assert_eq!(
        (&whole["total"], &whole["unresolvedTotal"], &whole["cursor"]),
        (&json!(401), &json!(300), &Value::Null)
    );

    let (mut verified, mut unresolved, mut cursors) = (Vec::new(), Vec::new(), vec![json!("0")]);
    while let Some(cursor) = cursors.last().filter(|cursor| !cursor.is_null()) {
        let arguments = json!({"symbol": "pay", "cursor": cursor});
        let text = host.text("lsp_references", arguments.clone());
        assert!(text.len() <= 8000 && text.lines().count() <= 250 && text.starts_with("401 references"));
        let page = host.call("lsp_references", arguments);
        verified.extend(places(&page["locations"]));
        unresolved.extend(places(&page["unresolved"]));
        cursors.push(page["cursor"].clone());
    }
    assert_eq!((verified, unresolved), (places(&whole["locations"]), places(&whole["unresolved"])));

    sandbox.root.write("a.ts", "\nexport class A { pay() {} }");
    let stale = host.call("lsp_references", json!({"symbol": "pay", "cursor": cursors[1]}));
    assert!(failure(&stale, "INVALID_ARGUMENT").contains("changed"));
}
