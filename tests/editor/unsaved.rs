//! Unsaved text answers its own editor, and nobody else.

use testkit::*;

use crate::{SHOP, TYPED, eventually, servers, tests};

tests![
    the_ledger_sees_the_buffers_and_no_other_connection_does,
    providers_are_shared_for_as_long_as_nothing_is_unsaved,
];

fn the_ledger_sees_the_buffers_and_no_other_connection_does() {
    let sandbox = sandbox!(SHOP);
    let (mut host, mut other, mut editor) =
        (sandbox.serve(&[]), sandbox.editor(json!({})), sandbox.editor(json!({})));
    let before = sandbox.root.contents();
    for (extension, typed) in TYPED {
        let [cart, main, new] = ["cart", "main", "new"].map(|name| format!("{name}.{extension}"));
        let saved = other.ask("references", &main, 1, if extension == "ts" { 19 } else { 9 });
        let in_file = |places: &[String], file: &str| places.iter().filter(|it| it.starts_with(file)).count();

        editor.open(&cart);
        editor.type_at(&cart, 0, 0, "\n\n");
        editor.open_with(&new, &format!("{}\n{typed}\n", sandbox.root.read(&main).lines().next().unwrap()));
        assert_eq!(editor.pushed(&new)[0]["range"]["start"], json!({"line": 1, "character": 11}));
        let declared = if extension == "ts" { "cart.ts:3:16-21" } else { "cart.py:2:4-9" };
        let found = editor.ask("references", &new, 1, 0);
        let places = editor.places(&found);
        assert_eq!((places[0].as_str(), in_file(&places, &main), in_file(&places, &new)), (declared, 2, 2));
        let renamed = editor.ask_with("rename", (&new, 1, 0), json!({"newName": "gross"}));
        assert_eq!(
            editor.edits(&renamed),
            Vec::from_iter(places.iter().map(|place| format!("{place} gross")))
        );
        assert_eq!(editor.shown(), [""; 0]);
        // The rename was tried out on the server, which must be back at the buffers.
        assert_eq!(editor.ask("references", &new, 1, 0), found);

        assert_eq!(other.ask("references", &main, 1, if extension == "ts" { 19 } else { 9 }), saved);
        let seen = complete(&host.call("lsp_references", json!({"file": cart, "symbol": "total"})));
        assert_eq!(seen.len(), saved.as_array().unwrap().len());
        assert_eq!(host.call("search_text", json!({"pattern": "typed"}))["total"], 0);
        failure(&host.call("read_code", json!({"file": new})), "FILE_NOT_FOUND");

        editor.close(&new);
        editor.close(&cart);
        assert_eq!(editor.ask("references", &main, 1, if extension == "ts" { 19 } else { 9 }), saved);
    }
    assert_eq!(sandbox.root.contents(), before);
}

fn providers_are_shared_for_as_long_as_nothing_is_unsaved() {
    let sandbox = sandbox!(SHOP);
    let (mut host, mut editor) = (sandbox.serve(&[]), sandbox.editor(json!({})));
    let declared_on =
        |editor: &mut Editor| editor.ask("definition", "main.py", 1, 10)[0]["range"]["start"]["line"].take();
    host.call("lsp_hover", at("main.py", 2, 10));
    // An agent writes the file, and then sends its text.
    editor.open("cart.py");
    let text = format!("\n{}", sandbox.root.read("cart.py"));
    sandbox.root.write("cart.py", &text);
    editor.change("cart.py", json!({"text": text.replace('\n', "\r\n")}));
    assert_eq!((declared_on(&mut editor), servers(&sandbox).len()), (json!(1), 1));

    // The buffer that was left behind is still what the editor shows.
    sandbox.root.write("cart.py", format!("\n\n{text}"));
    assert_eq!((declared_on(&mut editor), servers(&sandbox).len()), (json!(1), 2));
    drop(editor);
    eventually(|| (servers(&sandbox).len() == 1).then_some(()).ok_or("the private server still runs".into()));

    sandbox.configure("daemon.provider_idle_seconds = 1");
    let mut editor = sandbox.editor(json!({}));
    editor.open_with("cart.py", &text);
    assert_eq!(declared_on(&mut editor), 1);
    let connections = || sandbox.json(&["daemon", "status"])["connections"].take();
    assert_eq!(connections(), 3, "the host's, and the editor's two");
    sandbox.root.write("cart.py", &text);
    eventually(|| {
        assert_eq!(declared_on(&mut editor), 1);
        (connections() == 2).then_some(()).ok_or("the private connection outlasts its unsaved text".into())
    });

    editor.type_at("cart.py", 0, 0, "\n");
    assert_eq!(declared_on(&mut editor), 2);
    succeed(&mut sandbox.command(&["daemon", "stop"]));
    assert_eq!(declared_on(&mut editor), 2, "a new daemon is sent the buffers again");
}
