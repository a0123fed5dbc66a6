//! What an editor asks of the bridge while its user types.

use testkit::*;

use crate::patient;

#[test]
fn help_while_typing_in_markup() {
    let sandbox = patient(
        r#"
        --- tsconfig.json
        { "compilerOptions": { "lib": ["es5"] } }
        --- A.svelte
        <script lang="ts">function total(prices: number[], tax: number) { return 'a'; }</script>
        "#,
    );
    let mut editor = sandbox.editor(json!({}));
    editor.open("A.svelte");
    editor.type_at("A.svelte", 0, 0, "{total([], 1).trim()}\n");

    let help = editor.ask("signatureHelp", "A.svelte", 0, 11);
    assert_eq!(help["signatures"][0]["parameters"][1]["label"], "tax: number", "{help}");
    assert_eq!(help["activeParameter"], 1);
    let list = editor.ask("completion", "A.svelte", 0, 14);
    let item = list["items"].as_array().unwrap().iter().find(|item| item["label"] == "toUpperCase").unwrap();
    let resolved = editor.wire.request("completionItem/resolve", item.clone());
    assert!(resolved["documentation"].to_string().contains("uppercase"), "{resolved}");
    let names = editor.ask("completion", "A.svelte", 0, 3).to_string();
    assert!(names.contains("\"total\"") && !names.contains("__sveltets"), "{names}");
    let renamed = editor.ask("prepareRename", "A.svelte", 0, 3).to_string();
    assert!(renamed.contains("\"character\":1") && renamed.contains("\"character\":6"), "{renamed}");
}
