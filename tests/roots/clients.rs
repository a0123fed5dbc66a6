//! Roots and consent through the official MCP clients.

use testkit::*;

use crate::{AUTHORIZE, OUTSIDE, PREPARE, projects};

#[test]
fn each_client_gives_roots_and_relays_the_users_answer() {
    let (sandbox, [root, one, _, three]) = projects();
    let outline = |dir: &std::path::Path| json!({"name": "lsp_document_symbols", "arguments": {"file": dir.join("a.py")}});
    let request = json!({"authorizationRequestId": "$2.authorizationRequestId", "root": "$2.canonicalRoot"});
    let calls = json!([
        outline(&three),
        outline(&root),
        {"name": PREPARE, "arguments": {"root": one}},
        {"name": AUTHORIZE, "arguments": request},
        outline(&one),
    ]);
    for (client, confirm) in OFFICIAL_CLIENTS.into_iter().flat_map(|client| [(client, true), (client, false)])
    {
        let plan = json!({
            "args": ["serve", "--structured", "--allow-root-authorization"], "roots": [three], "calls": calls,
            "elicitation": {"action": "accept", "content": {"confirm": confirm}},
        });
        let report = official_client(&sandbox, client, plan);
        let results = &report["results"];
        assert_eq!(results[0]["isError"], false, "{client:?}: {report:#}");
        failure(&results[1]["structured"], OUTSIDE);
        assert_eq!(report["elicitations"].as_array().unwrap().len(), 1, "{client:?}");
        assert_eq!([&results[3]["isError"], &results[4]["isError"]], [!confirm; 2], "{client:?}: {report:#}");
    }
}
