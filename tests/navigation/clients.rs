use testkit::*;

use crate::SHOP;

#[test]
fn the_official_clients_list_and_call_every_lsp_tool_in_both_generations() {
    let sandbox = sandbox!(SHOP);
    let calls = [
        ("lsp_definition", json!({"file": "app.ts", "line": 4, "column": 8}), "3:3 save("),
        ("lsp_references", json!({"symbol": "gross"}), "3 references to `gross` in 2 files. Complete."),
        ("lsp_hover", json!({"symbol": "gross"}), "Adds the tax."),
        ("lsp_document_symbols", json!({"file": "cart.ts"}), " export class Cart implements Store"),
        ("lsp_workspace_symbols", json!({"query": "lowt"}), "5:7 class LowTax"),
        ("lsp_call_hierarchy", json!({"symbol": "log"}), "save (cart.ts:3:3)"),
        ("lsp_diagnostics", json!({}), "0 errors and 0 warnings in 4 checked files. Complete."),
        ("lsp_hover", json!({"file": "gone.ts", "symbol": "a"}), "FILE_NOT_FOUND"),
    ];
    let plan = json!({
        "args": ["serve", "--toolsets", "lsp"],
        "calls": calls.iter().map(|(name, arguments, _)| json!({"name": name, "arguments": arguments})).collect::<Vec<_>>(),
    });
    for client in OFFICIAL_CLIENTS {
        let run = official_client(&sandbox, client, plan.clone());
        assert_eq!(run["protocolVersion"], if client.1 == "2026" { "2026-07-28" } else { "2025-11-25" });
        assert_eq!(run["tools"], json!(calls[..7].iter().map(|call| call.0).collect::<Vec<_>>()));
        for (index, (_, _, expected)) in calls.iter().enumerate() {
            let result = &run["results"][index];
            assert!(result["text"].as_str().unwrap().contains(expected), "{client:?}: {result}");
            assert_eq!(result["isError"], *expected == "FILE_NOT_FOUND");
            assert_eq!(result["structured"], Value::Null);
        }
    }
}

#[test]
fn listing_tools_needs_no_daemon_and_closing_the_input_ends_the_server() {
    let sandbox = sandbox!("");
    let mut host = sandbox.serve(&[]);
    assert!(host.request("tools/list", json!({})).to_string().len() <= 17_000);
    assert_eq!(sandbox.json(&["daemon", "status"])["running"], false);
    host.hang_up();
    assert!(host.child.wait().unwrap().success());
}

#[test]
fn call_prints_the_object_that_mcp_gives_with_or_without_the_daemon() {
    let sandbox = sandbox!(SHOP);
    let own = sandbox.json(&["call", "lsp_references", r#"{"symbol": "Cart"}"#, "--no-daemon"]);
    assert_eq!(sandbox.json(&["daemon", "status"])["running"], false);
    assert_eq!(own, sandbox.serve(&[]).call("lsp_references", json!({"symbol": "Cart"})));
    assert_eq!(own, sandbox.json(&["refs", "app.ts:3:20"]));
    assert_eq!(
        own["locations"][1],
        json!({"file": "app.ts", "line": 3, "column": 20, "text": "const cart = new Cart();", "enclosing": "main"})
    );
}
