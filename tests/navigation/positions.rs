use testkit::*;

#[test]
fn line_endings_marks_emoji_and_odd_paths_shift_nothing() {
    let dir = "my café/[id]/a#b%20 c";
    for (bom, ending) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let sandbox = sandbox!("");
        let root = sandbox.base.path(&format!("root/{dir}"));
        let write = |name: &str, text: &str| {
            sandbox.root.write(&format!("{dir}/{name}"), format!("{bom}{}", text.replace('\n', ending)))
        };
        write("lib.ts", "export function pay() {}\nconst s = 'é😀'; pay();\n");
        write("[use] #1%.ts", "import { pay } from './lib';\n/* 😀😀 */ pay();\n");
        write("lib.py", "def ship(): ...\ns = 'é😀'; ship()\n");
        write("[use] #1%.py", "from lib import ship\n'😀😀'; ship()\n");
        // Python looks for modules from the root, so there the odd directory is the root.
        let (mut typescript, mut python) =
            (sandbox.serve(&[]), sandbox.serve(&["--root", root.to_str().unwrap()]));

        let at = json!({"file": format!("{dir}/[use] #1%.ts"), "line": 2, "column": 12});
        assert_eq!(complete(&typescript.call("lsp_definition", at.clone())), [format!("{dir}/lib.ts:1:17")]);
        let expected = ["[use] #1%.ts:1:10", "[use] #1%.ts:2:12", "lib.ts:1:17", "lib.ts:2:18"];
        assert_eq!(
            complete(&typescript.call("lsp_references", at)),
            expected.map(|place| format!("{dir}/{place}"))
        );

        let at = json!({"file": "[use] #1%.py", "line": 2, "column": 9});
        assert_eq!(complete(&python.call("lsp_definition", at.clone())), ["lib.py:1:5"]);
        let result = python.call("lsp_references", at);
        assert_eq!(complete(&result), ["[use] #1%.py:1:17", "[use] #1%.py:2:9", "lib.py:1:5", "lib.py:2:12"]);
        assert_eq!(result["locations"][2]["text"], "def ship(): ...");
    }
}

#[test]
fn a_root_reached_through_a_symlink_takes_both_spellings() {
    let sandbox = sandbox!("--- a.ts\nexport const pay = 1;");
    sandbox.base.link("alias", "root");
    let mut host = sandbox.serve(&["--root", "../alias"]);
    for dir in ["alias", "root"] {
        let file = sandbox.base.path(dir).join("a.ts");
        assert_eq!(complete(&host.call("lsp_references", json!({"file": file, "line": 1}))), ["a.ts:1:14"]);
    }
}

#[test]
fn control_characters_are_spelled_out_and_a_long_line_is_clipped() {
    let sandbox = sandbox!("");
    let filler = "0,".repeat(100_000);
    sandbox.root.write("a\x1b.ts", format!("const pay = 1; // \x1b[2J \u{202e}\n[{filler}pay,{filler}];"));
    let text = sandbox.serve(&[]).text("lsp_references", json!({"symbol": "pay"}));
    assert!(
        text.contains("a\\u{1b}.ts\n  1:7 const pay = 1; // \\u{1b}[2J \\u{202e}\n  2:200002 …"),
        "{text}"
    );
    assert!(text.contains("0,pay,0") && text.len() < 500);
}
