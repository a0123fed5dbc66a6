//! Every tool takes a file for the same text, or names it as a gap.

use testkit::{gaps, json, sandbox};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_source_in_utf16_is_searched_and_one_with_invalid_bytes_is_a_gap() {
    let sandbox = sandbox!("--- a.rb\ndef greet\nend");
    sandbox.root.write("latin.rb", b"greet # \xe9\n");
    sandbox.root.write("wide.rb", utf16("# é\ndef greet_all\nend\n"));
    let found = sandbox.call("lsp_workspace_symbols", json!({"query": "greet"}));
    assert!(found.to_string().contains("greet_all"), "{found}");
    assert!(gaps(&found).contains("not valid UTF-8): latin.rb"), "{found}");
}

#[test]
fn a_refactoring_writes_nothing_but_utf8() {
    let (sandbox, text) = (sandbox!(""), "def f():\n    a = 1\n    return a\n");
    sandbox.root.write("latin.py", [text.as_bytes(), b"# \xe9\n"].concat());
    sandbox.root.write("wide.py", utf16(text));
    for file in ["latin.py", "wide.py"] {
        let result = sandbox.call("refactor_inline_variable", json!({"file": file, "line": 2, "column": 5}));
        assert!(result.to_string().contains("UTF-8"), "{result}");
    }
}

#[test]
fn a_source_over_the_limit_is_named_with_that_limit() {
    let sandbox = sandbox!("--- lib.ts\nexport function greet() {}");
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write("generated.ts", "// generated\n".repeat(100_000));
    let found = sandbox.call("lsp_references", json!({"symbol": "greet", "file": "lib.ts"}));
    assert!(gaps(&found).contains("larger than limits.file_mb): generated.ts"), "{found}");
    assert!(!gaps(&found).contains("denied"), "{found}");
}
