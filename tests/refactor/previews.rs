use testkit::*;

use crate::{TRIO, WRITES, applying, git_apply, renaming, with};

#[test]
fn files_keep_their_form_through_git_and_through_the_writer() {
    let sandbox = sandbox!("");
    let files = [
        ("é b/\"q\".ts", "\u{feff}export const total = '😀', more = total;\r\nexport default total;"),
        ("é b/use.ts", "import { total } from './\"q\"';\n/* 😀 */ total;\r\n"),
        ("bom.py", "\u{feff}total = 1\r\nprint('😀', total)"),
        ("uses bom.py", "\u{feff}from bom import total\r\n"),
    ];
    files.iter().for_each(|(file, text)| sandbox.root.write(file, text));
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    for pair in files.chunks(2) {
        let at = json!({"file": pair[0].0, "line": 1});
        git_apply(&sandbox, &host.call("refactor_rename", with(at.clone(), renaming("total", "sum_all"))));
        for (file, text) in pair {
            assert_eq!(sandbox.root.read(file), text.replace("total", "sum_all"));
        }
        let back = host.call("refactor_rename", applying(with(at, renaming("sum_all", "total"))));
        assert!(sandbox.root.contents() == before, "{back:#}");
    }
}

#[test]
fn only_new_diagnostics_are_reported_and_an_error_holds_back_the_write() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export class A { size = 1; }
        export const old: string = new A().size;
        export const quoted: A = {};
        export const key: keyof A = `${'si'}ze` as const;
        "
    );
    let mut host = sandbox.serve(WRITES);
    let before = host.call("lsp_diagnostics", json!({}));
    assert_eq!(before["total"], 2, "{before:#}");
    let preview = host.call("refactor_rename", renaming("size", "length"));
    assert_eq!(places(&preview["diagnostics"]), ["a.ts:4:14"]);
    let refusal = host.call("refactor_rename", applying(renaming("size", "length")));
    assert!(failure(&refusal, "REFACTORING_REFUSED").contains("New error at a.ts:4:14"));
    assert_eq!(host.call("lsp_diagnostics", json!({})), before);
}

#[test]
fn no_other_connection_sees_a_preview() {
    let sandbox = sandbox!(TRIO);
    sandbox.root.add("--- a.py\ndef amount(): ...\n--- b.py\nfrom a import amount\namount()");
    let (mut previewer, mut reader) = (sandbox.serve(WRITES), sandbox.serve(&[]));
    for (file, symbol) in [("b.ts", "total"), ("b.py", "amount")] {
        let at = json!({"file": file, "line": 2, "symbol": symbol});
        let expected = reader.call("lsp_hover", at.clone());
        assert!(expected["contents"].as_str().unwrap().contains(symbol));
        let calls: Vec<_> =
            (0..6).map(|_| previewer.begin_call("refactor_rename", renaming(symbol, "hidden"))).collect();
        std::thread::scope(|scope| {
            let previews = scope.spawn(|| calls.iter().map(|id| previewer.result(*id)).collect::<Vec<_>>());
            while !previews.is_finished() {
                assert_eq!(reader.call("lsp_hover", at.clone()), expected);
            }
            assert!(
                previews.join().unwrap().iter().all(|result| result["structuredContent"]["complete"] == true)
            );
        });
        assert_eq!(reader.call("lsp_hover", at), expected);
    }
    let providers = sandbox.json(&["daemon", "status"])["providers"].to_string();
    assert_eq!(providers.matches("\"typescript\"").count(), 1, "they share one server");
}

#[test]
fn a_long_preview_has_pages_but_its_object_holds_the_whole_diff() {
    let sandbox = sandbox!("");
    sandbox.root.write("a.ts", format!("export const total = 1;\n{}", "console.log(total);\n".repeat(400)));
    let mut host = sandbox.serve(WRITES);
    let (mut arguments, mut lines) = (renaming("total", "sum"), String::new());
    let diff = loop {
        let id = host.begin_call("refactor_rename", arguments.clone());
        let result = host.result(id);
        let (text, object) = (result["content"][0]["text"].as_str().unwrap(), &result["structuredContent"]);
        assert!(text.len() <= 8000 && text.lines().count() <= 250);
        lines.extend(
            text.lines().filter(|line| line.starts_with(['-', '+', '@'])).map(|line| format!("{line}\n")),
        );
        if object["cursor"].is_null() {
            break object["diff"].clone();
        }
        arguments["cursor"] = object["cursor"].clone();
    };
    assert_eq!(lines, diff);
    failure(&host.call("refactor_rename", applying(arguments)), "INVALID_ARGUMENT");
}

#[test]
fn a_change_at_the_end_of_a_long_line_shows_in_a_preview_and_in_git() {
    let sandbox = sandbox!("");
    sandbox.root.write("a.ts", format!("/* {} */ export const total = 1;\n", "é ".repeat(900)));
    sandbox.root.commit("first");
    let mut host = sandbox.serve(WRITES);
    let preview = host.text("refactor_rename", renaming("total", "sum"));
    host.call("refactor_rename", applying(renaming("total", "sum")));
    let added = format!("{}the end\n", "word ".repeat(300));
    sandbox.root.write("notes.md", &added);
    sandbox.root.git(&["add", "notes.md"]);
    let changes = host.text("git_diff", json!({"base": "HEAD"}));
    for text in [&preview, &changes] {
        let shows = |sign, end| text.lines().any(|line| line.starts_with(sign) && line.ends_with(end));
        assert!(shows("-…", "const total = 1;") && shows("+…", "const sum = 1;"), "{text}");
    }
    assert!(changes.replace("\n>", "").contains(&format!("+{}", added.trim_end())), "{changes}");
    let patch = host.call("git_diff", json!({"base": "HEAD"}));
    assert_eq!(patch["diff"], sandbox.root.git(&["diff", "HEAD"]));
}
