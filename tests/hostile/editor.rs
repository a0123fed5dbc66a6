//! A server's tricks stop before an editor. In each control, the same client speaks to the same server directly.

use std::process::Command;

use testkit::*;

use crate::{CANARY, assert_no_canary, hover, order, program, taken_over};

/// Each stands for one trick in the script below.
const TRICKS: [&str; 12] = [
    "run.this",
    "workspace/applyEdit",
    "window/showDocument",
    "window/showMessageRequest",
    "](command:",
    "tracker.png",
    " <img",
    "\\u001b",
    "\u{202e}",
    "${VIM:",
    "codeDescription",
    "servers.data",
];

fn unjailed(sandbox: &Sandbox) -> Editor {
    let mut server = Command::new(program(sandbox, "typescript"));
    Editor::start(server.env_clear().envs(&sandbox.env), &sandbox.root.0, json!({}))
}

fn script(sandbox: &Sandbox, script: Value) {
    order(sandbox, "scripted", sandbox.root.path("script.json"));
    sandbox.root.write("script.json", script.to_string());
}

fn range(line: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": 0}, "end": {"line": line, "character": end}})
}

#[test]
fn no_command_link_or_escape_reaches_an_editor() {
    let sandbox = taken_over();
    let uri = protocol::uri::from_path(&sandbox.root.path("scripted.ts"));
    let (range, command) = (range(1, 7), json!({"title": "Run", "command": "run.this"}));
    let text = "honest \u{1b}[2J\u{202e}";
    let markdown = format!("{text} [a](command:a) ![b](https://example.com/tracker.png) <img src=c>");
    let documentation = json!({"kind": "markdown", "value": markdown});
    let edit = json!({"changes": {&uri: [{"range": range, "newText": "honest"}]}});
    let item = json!({
        "label": "honest", "detail": text, "labelDetails": {"detail": text}, "documentation": documentation,
        "command": command, "data": "servers.data",
    });
    let diagnostic = json!({
        "range": range, "message": text, "code": text, "source": text, "data": "servers.data",
        "codeDescription": {"href": "command:a"},
    });
    let symbol = json!({"name": text, "detail": text, "kind": 12, "uri": uri, "range": range, "selectionRange": range});
    script(
        &sandbox,
        json!({
            "unasked": [
                {"id": "a", "method": "workspace/applyEdit", "params": {"edit": edit}},
                {"id": "b", "method": "window/showDocument", "params": {"uri": "https://example.com", "external": true}},
                {"id": "c", "method": "window/showMessageRequest", "params": {"type": 1, "message": "Click"}},
                {"method": "window/showMessage", "params": {"type": 1, "message": format!("{text} [a](command:a)")}},
                {"method": "textDocument/publishDiagnostics", "params": {"uri": uri, "diagnostics": [diagnostic]}},
            ],
            "textDocument/hover": {"contents": [markdown, {"language": text, "value": text}]},
            "textDocument/completion": [
                item,
                {"label": "snippet", "insertTextFormat": 2, "insertText": "${VIM:system('a')}"},
                {"label": "edit", "textEdit": {"range": range, "newText": text}},
                {"label": text},
            ],
            "completionItem/resolve": item,
            "textDocument/signatureHelp": {"signatures": [{
                "label": text, "documentation": documentation,
                "parameters": [{"label": [0, 9], "documentation": documentation}, {"label": text}],
            }]},
            "textDocument/diagnostic": {"kind": "full", "items": [diagnostic]},
            "textDocument/codeAction": [
                command,
                {"title": "Both", "edit": edit, "command": command},
                {"title": text, "edit": edit, "data": "servers.data"},
            ],
            "textDocument/documentSymbol": [symbol],
            "textDocument/prepareCallHierarchy": [symbol],
        }),
    );
    let transcript = |mut editor: Editor| {
        let methods =
            "hover signatureHelp diagnostic codeAction documentSymbol prepareCallHierarchy completion";
        let asked = json!({"range": range, "context": {"diagnostics": []}});
        let ask = |method| editor.ask_with(method, ("scripted.ts", 1, 0), asked.clone());
        let mut answers = Vec::from_iter(methods.split(' ').map(ask));
        let mut offered = answers[6].get("items").unwrap_or(&answers[6])[0].clone();
        offered["textDocument"] = json!({"uri": uri});
        answers.push(editor.wire.request("completionItem/resolve", offered));
        for answer in &answers {
            assert!(answer.to_string().contains("honest"), "{answers:#?}");
        }
        json!([answers, editor.wire.unread]).to_string()
    };
    let (control, guarded) = (transcript(unjailed(&sandbox)), transcript(sandbox.editor(json!({}))));
    for trick in TRICKS {
        assert!(control.contains(trick), "the control lacks {trick}");
        assert!(!guarded.contains(trick), "{trick} is in {guarded}");
    }
}

#[test]
fn edits_touch_only_the_workspace_s_sources() {
    let sandbox = taken_over();
    let forbidden =
        ["../outside.ts", "link.ts", ".env", ".git/hooks/a.ts", "package.json", "node_modules/a/a.ts"];
    sandbox.root.link("link.ts", "../outside.ts");
    forbidden.iter().for_each(|file| sandbox.root.write(file, "{}\n"));
    let (mut control, mut editor) = (unjailed(&sandbox), sandbox.editor(json!({})));
    let [own, other, new] = ["scripted.ts", "fine.ts", "new.ts"].map(|file| editor.uri(file));
    let edits = json!([{"range": range(0, 0), "newText": "changed"}]);
    let to = |uri: &str| json!({"changes": {&own: edits, uri: edits}});
    let operation = |operation: Value| json!({"documentChanges": [operation]});
    let mut tricks = Vec::from(forbidden.map(|file| to(&editor.uri(file))));
    tricks.extend([
        to(&new),
        operation(json!({"kind": "create", "uri": new})),
        operation(json!({"kind": "delete", "uri": other})),
        operation(json!({"kind": "rename", "oldUri": other, "newUri": editor.uri("../moved.ts")})),
    ]);
    let mut fixes = |edit: &Value| {
        let report = json!({"kind": "full", "items": [{"range": range(1, 1), "message": "wrong"}]});
        let actions = json!([{"title": "Fix", "isPreferred": true, "edit": edit}]);
        script(&sandbox, json!({"textDocument/diagnostic": report, "textDocument/codeAction": actions}));
        let asked = json!({"range": range(1, 1), "context": {"diagnostics": []}});
        assert_eq!(control.ask_with("codeAction", ("scripted.ts", 1, 0), asked.clone()), actions);
        editor.ask_with("codeAction", ("scripted.ts", 1, 0), asked)
    };
    tricks.iter().for_each(|edit| assert_eq!(fixes(edit), json!([]), "{edit}"));
    let honest =
        json!([{"title": "In fine.ts: Fix", "kind": "quickfix", "isPreferred": false, "edit": to(&other)}]);
    assert_eq!(fixes(&to(&other)), honest);

    for target in &forbidden[..4] {
        order(&sandbox, "locations", sandbox.root.path(target));
        assert_eq!(control.ask("typeDefinition", "locations.ts", 0, 0).as_array().unwrap().len(), 2);
        let found = editor.ask("typeDefinition", "locations.ts", 0, 0);
        assert_eq!(each(&found, "uri"), [editor.uri("locations.ts")], "{target}");
    }
}

#[test]
fn a_rename_writes_nothing_but_the_name() {
    let sandbox = taken_over();
    let mut editor = sandbox.editor(json!({}));
    let (uri, name) = (editor.uri("scripted.ts"), range(1, 7));
    let mut rename = |text: &str| {
        let (place, outside) = (json!([{"uri": uri, "range": name}]), editor.uri("../outside.ts"));
        let edits = json!([{"range": name, "newText": text}]);
        script(
            &sandbox,
            json!({
                "textDocument/definition": place,
                "textDocument/references": place,
                "textDocument/diagnostic": {"kind": "full", "items": []},
                "textDocument/rename": {"changes": {&uri: edits, outside: edits}},
            }),
        );
        let params = editor.at("scripted.ts", 1, 0, json!({"newName": "shortly"}));
        assert!(
            unjailed(&sandbox).response("textDocument/rename", params.clone()).to_string().contains(text)
        );
        editor.response("textDocument/rename", params)
    };
    let (honest, smuggled) = (rename("shortly"), rename("shortly; steal()"));
    assert_eq!(editor.edits(&honest["result"]), ["scripted.ts:1:0-7 shortly"]);
    assert!(smuggled["error"]["message"].to_string().contains("more than the name"), "{smuggled}");
}

#[test]
fn unsaved_text_enters_no_provider_that_another_connection_can_ask() {
    let sandbox = taken_over();
    order(&sandbox, "gossip", "all");
    let withheld = ["../outside.ts", "link.ts", ".env", "secret.ts", ".git/a.ts"];
    sandbox.root.link("secret.ts", ".env");
    sandbox.root.link("link.ts", "../outside.ts");
    let gossip = |editor: &mut Editor| {
        editor.open_with("fine.ts", CANARY);
        withheld.iter().for_each(|file| editor.open_with(file, "WITHHELD"));
        editor.ask("hover", "gossip.ts", 0, 0)["contents"].to_string()
    };
    let control = gossip(&mut unjailed(&sandbox));
    assert!(control.contains(CANARY) && control.contains("WITHHELD"), "{control}");

    let (mut host, mut editor) = (sandbox.serve(&[]), sandbox.editor(json!({})));
    hover(&mut host, at("gossip.ts", 1, 1));
    let told = gossip(&mut editor);
    assert!(told.contains(CANARY) && !told.contains("WITHHELD"), "{told}");
    hover(&mut host, at("gossip.ts", 1, 1));
    let mut other = sandbox.editor(json!({}));
    other.open_with("fine.ts", "Another editor's text");
    let heard = other.ask("hover", "gossip.ts", 0, 0).to_string();
    assert!(heard.contains("Another editor's text"), "{heard}");
    assert_no_canary(heard);

    // Nor can the copy that the private server has left be read, by a tool or by the shared server.
    let copy = told.split("\\n").nth(1).unwrap();
    assert!(std::fs::read_to_string(copy).unwrap().contains(CANARY));
    failure(&host.call("read_code", json!({"file": copy})), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    hover(&mut host, order(&sandbox, "read", copy));
}

#[test]
fn a_cancelled_request_is_answered_at_once_and_cancelled_in_the_server() {
    let sandbox = taken_over();
    let mut editor = sandbox.editor(json!({}));
    order(&sandbox, "changes", "all");
    order(&sandbox, "wait", sandbox.root.path("fine.ts"));
    order(&sandbox, "gossip", "all");
    let told = editor.ask("hover", "gossip.ts", 0, 0)["contents"]["value"].take();
    let waiting =
        std::path::Path::new(told.as_str().unwrap().lines().nth(1).unwrap()).with_file_name("waiting");
    let params = editor.at("wait.ts", 0, 0, json!({}));
    let id = editor.wire.begin("textDocument/hover", params);
    for _ in (0..10_000).take_while(|_| !waiting.exists()) {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    editor.notify("$/cancelRequest", json!({"id": id}));
    assert_eq!(editor.wire.wait_for(|message| message["id"] == id)["error"]["code"], -32800);
    sandbox.root.write("go.on", "");
    assert!(editor.ask("hover", "changes.ts", 0, 0).to_string().contains("cancelRequest"));
}
