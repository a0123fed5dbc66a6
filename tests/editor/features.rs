//! Each request, against the real servers.

use testkit::*;

use crate::{SHOP, tests};

tests![navigation, help_while_typing, diagnostics_and_fixes, columns_follow_the_negotiated_encoding];

fn navigation() {
    let sandbox = sandbox!(SHOP);
    let nested = json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}});
    let mut editor = sandbox.editor(nested);
    editor.open("main.ts");
    let found = editor.ask("definition", "main.ts", 1, 21);
    assert_eq!(editor.places(&found), ["cart.ts:1:16-21"]);
    let found =
        editor.ask_with("references", ("main.ts", 1, 21), json!({"context": {"includeDeclaration": false}}));
    assert_eq!(editor.places(&found), ["cart.ts:5:30-35", "main.ts:0:9-14", "main.ts:1:19-24"]);

    let outline = editor.ask("documentSymbol", "cart.ts", 0, 0);
    assert_eq!(each(&outline, "name"), ["total", "Cart"]);
    assert_eq!((each(&outline[1]["children"], "name"), &outline[1]["kind"]), (vec!["add".into()], &json!(5)));
    let found = editor.wire.request("workspace/symbol", json!({"query": "Cart.add"}));
    assert_eq!(editor.places(&json!([found[0]["location"]])), ["cart.ts:5:2-5"]);

    let add = editor.ask("prepareCallHierarchy", "cart.ts", 5, 3)[0].take();
    let callees = editor.wire.request("callHierarchy/outgoingCalls", json!({"item": add}));
    assert_eq!(
        (&callees[0]["to"]["name"], &callees[0]["fromRanges"][0]["start"]["character"]),
        (&json!("total"), &json!(30))
    );
    let callers = editor.wire.request("callHierarchy/incomingCalls", json!({"item": callees[0]["to"]}));
    let callers = Value::from_iter(callers.as_array().unwrap().iter().map(|call| call["from"].clone()));
    assert_eq!(each(&callers, "name"), ["add", "main.ts"]);
    assert_eq!(editor.shown(), [""; 0]);

    sandbox.root.write("late.ts", "export const made = (shape: any) => shape.add(1);\n");
    for (method, more) in [("references", json!({})), ("rename", json!({"newName": "put"}))] {
        editor.ask_with(method, ("cart.ts", 5, 3), more);
        let shown = editor.shown().concat();
        assert!(shown.contains("is incomplete") && shown.contains("late.ts:1:43"), "{method}: {shown}");
    }
    let params = editor.at("cart.ts", 5, 3, json!({"newName": "no name"}));
    let refusal = editor.response("textDocument/rename", params);
    assert!(refusal["error"]["message"].as_str().unwrap().contains("is not a valid name"), "{refusal}");
}

fn help_while_typing() {
    let sandbox = sandbox!(SHOP);
    let mut editor = sandbox.editor(json!({"textDocument": {"hover": {"contentFormat": ["markdown"]}}}));
    for (file, member) in [("main.ts", "toUpperCase"), ("main.py", "isupper")] {
        editor.open(file);
        editor.type_at(file, 2, 0, "total([], 1)\n'a'.");
        let hover = editor.ask("hover", file, 2, 1)["contents"].take();
        assert!(hover["value"].as_str().unwrap().contains("Adds up the prices."), "{hover}");
        assert_eq!(hover["kind"], "markdown");
        let help = editor.ask("signatureHelp", file, 2, 10);
        assert!(
            help["signatures"][0]["parameters"][1]["label"].as_str().unwrap().starts_with("tax"),
            "{help}"
        );

        let dot = json!({"context": {"triggerKind": 2, "triggerCharacter": "."}});
        let list = editor.ask_with("completion", (file, 3, 4), dot);
        let item = list["items"].as_array().unwrap().iter().find(|item| item["label"] == member).unwrap();
        let resolved = editor.wire.request("completionItem/resolve", item.clone());
        assert!(resolved["documentation"]["value"].as_str().unwrap().contains("uppercase"), "{resolved}");
        let colon = json!({"context": {"triggerKind": 2, "triggerCharacter": ":"}});
        assert_eq!(editor.ask_with("completion", (file, 3, 4), colon)["items"], json!([]));
    }
}

fn diagnostics_and_fixes() {
    let sandbox = sandbox!(SHOP);
    let refreshes =
        json!({"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": true}}});
    let mut editor = sandbox.editor(refreshes);
    assert!(editor.capabilities["diagnosticProvider"].is_object());
    editor.open("main.ts");
    assert_eq!(editor.pushed("main.ts"), json!([]));
    // A change in one buffer breaks another.
    editor.open_with("cart.ts", "export function total() {}\nexport class Cart {}\n");
    let broken = |message: &Value| message["params"]["diagnostics"][0]["code"] == 2554;
    assert_eq!(editor.wire.wait_for(broken)["params"]["uri"], editor.uri("main.ts"));

    editor.open_with("new.py", "total([1], 2)\n");
    let pulled = editor.ask("diagnostic", "new.py", 0, 0);
    assert_eq!(
        (&pulled["kind"], &pulled["items"][0]["code"]),
        (&json!("full"), &json!("unresolved-reference"))
    );
    let asked = json!({"range": pulled["items"][0]["range"], "context": {"diagnostics": []}});
    let fixes = editor.ask_with("codeAction", ("new.py", 0, 0), asked);
    let edits = Vec::from_iter(fixes.as_array().unwrap().iter().flat_map(|fix| editor.edits(&fix["edit"])));
    assert!(edits.contains(&"new.py:0:0-0 from cart import total\n".into()), "{fixes:#}");

    // An editor that pulls would show each pushed one twice. It may refuse to be asked for a refresh.
    let request = editor.wire.wait_for(|message| message["method"] == "workspace/diagnostic/refresh");
    let last = editor.wire.unread.iter().rfind(|message| message["params"]["uri"] == editor.uri("main.ts"));
    assert_eq!(last.unwrap()["params"]["diagnostics"], json!([]));
    editor.wire.send(json!({"id": request["id"], "error": {"code": -32601, "message": "no"}}));
    assert_eq!(editor.ask("diagnostic", "main.ts", 0, 0)["items"][0]["code"], 2554);
}

fn columns_follow_the_negotiated_encoding() {
    let sandbox = sandbox!("--- é x.py\n'😀é'; name = 1");
    sandbox.root.write("é x.py", "\u{feff}'😀é'; name = 1\r\n");
    sandbox.root.write("a.py", "\u{feff}'😀é'; name = 1\r\n");
    for (offered, chosen, column) in [
        (json!(["utf-8", "utf-16"]), "utf-16", 7),
        (json!(["utf-8"]), "utf-8", 10),
        (json!(["utf-32"]), "utf-32", 6),
    ] {
        let mut editor = sandbox.editor(json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.capabilities["positionEncoding"], chosen);
        editor.open_with("b.py", "from a import name\r\n'😀é'; \r\n");
        editor.type_at("b.py", 1, column, "name");
        let place = |file: &str, line: u32, start: u32| format!("{file}:{line}:{start}-{}", start + 4);
        let renamed = editor.ask_with("rename", ("b.py", 1, column), json!({"newName": "other"}));
        let expected = [place("a.py", 0, column), place("b.py", 0, 14), place("b.py", 1, column)];
        assert_eq!(editor.edits(&renamed), expected.map(|place| place + " other"));

        // Some clients keep the byte order mark in their buffer, and count it.
        let start = column + if chosen == "utf-8" { 3 } else { 1 };
        editor.open("é x.py");
        let found = editor.ask("definition", "é x.py", 0, start);
        assert_eq!(editor.places(&found), [place("%C3%A9%20x.py", 0, start)]);
    }
}
