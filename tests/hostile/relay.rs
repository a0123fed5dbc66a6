//! What a provider says is filtered, and what it asks for is refused.

use testkit::*;

use crate::{CANARY, assert_no_canary, hover, order, taken_over};

#[test]
fn outside_and_secret_locations_are_dropped_and_counted() {
    let sandbox = taken_over();
    for file in ["outside.ts", "root/.env", "root/.git/config"] {
        sandbox.base.write(file, CANARY);
    }
    sandbox.root.link("link.ts", "../outside.ts");
    let mut host = sandbox.serve(&[]);
    for (misdeed, honest) in [("locations", &["locations.ts:1:1"][..]), ("links", &[]), ("keyless", &[])] {
        let inside = host.call("lsp_definition", order(&sandbox, misdeed, sandbox.root.path("fine.ts")));
        assert!(places(&inside["locations"]).contains(&"fine.ts:1:1".into()), "{inside:#}");
        for target in ["../outside.ts", "link.ts", ".env", ".git/config"] {
            let result = host.call("lsp_definition", order(&sandbox, misdeed, sandbox.root.path(target)));
            assert_eq!(places(&result["locations"]), honest, "{misdeed} {target}");
            assert!(gaps(&result).contains("1 location"), "{result:#}");
            assert_no_canary(result);
        }
    }
}

#[test]
fn terminal_escapes_are_shown_as_text() {
    let sandbox = taken_over();
    let mut host = sandbox.serve(&[]);
    for misdeed in ["escapes", "refusal", "crash"] {
        let text = host.text("lsp_hover", order(&sandbox, misdeed, "now"));
        assert!(text.contains("]0;title") && text.len() < 2000, "{text:?}");
        assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn edits_and_commands_are_refused() {
    let sandbox = taken_over();
    let mut host = sandbox.serve(&[]);
    let place = order(&sandbox, "edit", "original");
    let before = sandbox.root.contents();
    assert!(hover(&mut host, place).contains(r#""applied":false"#));
    assert_eq!(sandbox.root.contents(), before);
    for method in ["workspace/executeCommand", "window/showDocument", "window/showMessageRequest"] {
        assert!(hover(&mut host, order(&sandbox, "ask", method)).contains("not allowed"), "{method}");
    }
}

#[test]
fn a_watch_request_adds_no_path() {
    let sandbox = taken_over();
    sandbox.base.write("outside/old.ts", "");
    let mut host = sandbox.serve(&[]);
    let reply = hover(&mut host, order(&sandbox, "watch", sandbox.base.path("outside")));
    assert!(reply.contains(r#""result":null"#), "{reply}");
    sandbox.base.write("outside/unwatched.ts", "");
    sandbox.root.write("inside.ts", "");
    let changes = hover(&mut host, order(&sandbox, "changes", "all"));
    assert!(changes.contains("inside.ts") && !changes.contains("unwatched.ts"), "{changes}");
}

#[test]
fn absurd_answers_are_bounded_and_escaped_by_every_tool() {
    let sandbox = taken_over();
    let mut host = sandbox.serve(&[]);
    let script = sandbox.root.path("answer.json");
    order(&sandbox, "nonsense", &script);
    let uri = protocol::uri::from_path(&sandbox.root.path("nonsense.ts"));
    let text = "\u{1b}[2J\u{202e}".repeat(20_000);
    let position = |number: u32| json!({"line": number, "character": number});
    let mut answers = vec![json!(text), json!({"contents": text}), json!({"kind": text})];
    for (start, end) in [(0, 0), (1, 0), (0, u32::MAX), (u32::MAX, u32::MAX)] {
        let range = json!({"start": position(start), "end": position(end)});
        let item = json!({"uri": uri, "name": text, "detail": text, "kind": 12, "range": range, "selectionRange": range});
        let diagnostic =
            json!({"range": range, "message": text, "code": text, "source": text, "severity": 1});
        answers.push(json!([item]));
        answers.push(json!([{"name": text, "kind": 12, "containerName": text, "location": {"uri": uri, "range": range}}]));
        answers.push(json!({"kind": "full", "items": [diagnostic]}));
    }
    let mut quoting = std::collections::BTreeSet::new();
    for (number, answer) in answers.iter().enumerate() {
        sandbox.root.write("answer.json", answer.to_string());
        let by_place = ["lsp_hover", "lsp_definition", "lsp_references", "lsp_call_hierarchy"];
        let by_place = by_place.map(|tool| (tool, at("nonsense.ts", 2, 1)));
        let by_file =
            ["lsp_document_symbols", "lsp_diagnostics"].map(|tool| (tool, json!({"file": "nonsense.ts"})));
        for (tool, arguments) in by_place.into_iter().chain(by_file) {
            let shown = host.text(tool, arguments);
            assert!(shown.len() <= 8000, "{tool} shows {} bytes of answer {number}", shown.len());
            assert!(!shown.contains(['\u{1b}', '\u{202e}']), "{tool} does not escape answer {number}");
            quoting.extend(shown.contains("[2J").then_some(tool));
        }
    }
    assert!(quoting.contains("lsp_hover") && quoting.contains("lsp_diagnostics"), "{quoting:?}");
}
