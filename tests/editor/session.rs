//! The protocol's own rules, workspace folders, and what is said when a part is missing.

use testkit::*;

use crate::{SHOP, tests};

tests![
    bad_messages_get_errors_and_the_session_goes_on,
    folders_obey_the_rules_for_roots,
    a_missing_provider_is_told_once_with_its_remedy,
];

fn bad_messages_get_errors_and_the_session_goes_on() {
    let sandbox = sandbox!(SHOP);
    let mut editor = sandbox.editor(json!({}));
    editor.wire.send_line("{not JSON");
    assert_eq!(editor.wire.wait_for(|message| message["id"].is_null())["error"]["code"], -32700);
    for params in [json!(null), json!([1]), json!({"textDocument": 1, "contentChanges": {}})] {
        editor.notify("textDocument/didOpen", params.clone());
        editor.notify("textDocument/didChange", params.clone());
        assert_eq!(editor.response("textDocument/definition", params)["error"]["code"], -32602);
    }
    assert_eq!(editor.response("workspace/executeCommand", json!({"command": "a"}))["error"]["code"], -32601);
    assert_eq!(editor.response("initialize", json!({}))["error"]["code"], -32600);
    let found = editor.ask("definition", "main.py", 1, 10);
    assert_eq!(editor.places(&found), ["cart.py:0:4-9"]);

    assert_eq!(editor.response("textDocument/diagnostic", json!({}))["error"]["code"], -32801);

    assert_eq!(editor.wire.request("shutdown", json!(null)), json!(null));
    assert_eq!(editor.response("workspace/symbol", json!({"query": "a"}))["error"]["code"], -32600);
    assert_eq!(editor.response("textDocument/diagnostic", json!({}))["error"]["code"], -32800);
    editor.notify("exit", json!(null));
    assert!(editor.wire.child.wait().unwrap().success());
}

fn folders_obey_the_rules_for_roots() {
    let sandbox = sandbox!(SHOP);
    sandbox.base.write("home/own.py", "own = 1\n");
    let (home, root) = (sandbox.base.path("home"), protocol::uri::from_path(&sandbox.root.0));
    let mut editor = Editor::start(&mut sandbox.command(&["lsp"]), &home, json!({}));
    let refusal = |editor: &mut Editor, file: &str| {
        let params = editor.at(file, 0, 0, json!({}));
        editor.response("textDocument/documentSymbol", params)["error"]["message"].to_string()
    };
    let message = refusal(&mut editor, "own.py");
    assert!(message.contains("NO_WORKSPACE_ROOT") && message.contains("home"), "{message}");

    let change = |side: &str| json!({"event": {side: [{"uri": root, "name": "root"}]}});
    editor.notify("workspace/didChangeWorkspaceFolders", change("added"));
    assert!(refusal(&mut editor, "own.py").contains("PATH_OUTSIDE_WORKSPACE_BOUNDARY"));
    editor.root = sandbox.root.clone();
    assert_eq!(each(&editor.ask("documentSymbol", "cart.py", 0, 0), "name"), ["total"]);
    editor.notify("workspace/didChangeWorkspaceFolders", change("removed"));
    assert!(refusal(&mut editor, "cart.py").contains("NO_WORKSPACE_ROOT"));

    // An editor that came through a symlink gets its own spelling back.
    sandbox.base.link("alias", "root");
    let mut editor = Editor::start(&mut sandbox.command(&["lsp"]), &sandbox.base.path("alias"), json!({}));
    let found = editor.ask("definition", "main.py", 1, 10);
    assert_eq!(editor.places(&found), ["cart.py:0:4-9"]);
}

fn a_missing_provider_is_told_once_with_its_remedy() {
    let mut sandbox = sandbox!(SHOP);
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("empty").into());
    let mut editor = sandbox.editor(json!({}));
    editor.open("main.py");
    for _ in 0..3 {
        assert_eq!(editor.ask("completion", "main.py", 1, 10), json!(null));
        let params = editor.at("main.py", 1, 10, json!({}));
        let refusal = editor.response("textDocument/hover", params);
        assert!(refusal["error"]["message"].as_str().unwrap().contains("glovebox install"), "{refusal}");
    }
    let shown = editor.shown();
    assert!(matches!(&shown[..], [only] if only.contains("glovebox install")), "{shown:?}");
}
