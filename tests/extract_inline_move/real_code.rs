//! Seeded ranges of pinned packages: each is refused with a reason, or parses and adds no diagnostic.

use std::path::{Path, PathBuf};
use std::process::Command;

use testkit::{Host, Sandbox, failure, json, once, sandbox, succeed};
use tree_sitter::{Language, Node, Parser, Tree};

use crate::apply;

const ZOD: &str = "zod@4.6.7";
const CLICK: &str = "click==8.5.1";
const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "target": "es2022", "module": "esnext", "moduleResolution": "bundler", "types": []}}"#;
const EXITS: [&str; 5] =
    ["return_statement", "break_statement", "continue_statement", "yield", "yield_expression"];

fn zod() -> PathBuf {
    let fetch = |dir: &Path| {
        let archive =
            succeed(Command::new("npm").args(["pack", "--silent", "--ignore-scripts", ZOD]).current_dir(dir));
        succeed(Command::new("tar").args(["-xzf", archive.trim()]).current_dir(dir));
    };
    once(ZOD, fetch).join("package")
}

fn click() -> PathBuf {
    let fetch = |dir: &Path| {
        succeed(
            Command::new("python3")
                .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", CLICK, "--target"])
                .arg(dir),
        );
    };
    once(CLICK, fetch).join("click")
}

/// A sandbox with a copy of a directory's files.
fn copy_of(dir: &Path, name: &str, extension: &str) -> Sandbox {
    let sandbox = sandbox!("");
    for file in dir.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|found| found == extension) {
            sandbox.root.write(
                &format!("{name}/{}", file.file_name().unwrap().display()),
                std::fs::read(&file).unwrap(),
            );
        }
    }
    sandbox
}

#[derive(Clone, Copy)]
struct Range<'a> {
    file: &'a str,
    lines: [usize; 2],
    /// Whole statements, with no early exit.
    is_plain: bool,
}

fn parse(language: &Language, text: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(language).unwrap();
    parser.parse(text, None).unwrap()
}

fn descendants(node: Node) -> Vec<Node> {
    [node].into_iter().chain(node.named_children(&mut node.walk()).flat_map(descendants)).collect()
}

/// Every run of up to four statements in a function, and each with its last line left off.
fn ranges<'a>(file: &'a str, tree: &Tree) -> Vec<Range<'a>> {
    let mut ranges = Vec::new();
    let is_body = |node: &Node| {
        ["block", "statement_block"].contains(&node.kind())
            && node.parent().unwrap().kind() != "class_definition"
    };
    for block in descendants(tree.root_node()).into_iter().filter(is_body) {
        let is_code = |node: &Node| {
            node.kind() != "comment" && node.named_child(0).is_none_or(|first| first.kind() != "string")
        };
        let statements = Vec::from_iter(block.named_children(&mut block.walk()).filter(is_code));
        for run in (1..=4).flat_map(|length| statements.windows(length)) {
            let lines = [run[0].start_position().row + 1, run[run.len() - 1].end_position().row + 1];
            let exits = run
                .iter()
                .flat_map(|&statement| descendants(statement))
                .any(|node| EXITS.contains(&node.kind()));
            ranges.push(Range { file, lines, is_plain: !exits });
            if run.len() == 1 && lines[0] < lines[1] {
                ranges.push(Range { file, lines: [lines[0], lines[1] - 1], is_plain: false });
            }
        }
    }
    ranges
}

fn count_diagnostics(host: &mut Host, file: &str) -> usize {
    host.call("lsp_diagnostics", json!({"file": file, "limit": 10_000}))["diagnostics"]
        .as_array()
        .unwrap()
        .len()
}

fn extract_at_random(sandbox: &Sandbox, language: Language, files: &[&str], count: usize) {
    let all = Vec::from_iter(
        files.iter().flat_map(|file| ranges(file, &parse(&language, &sandbox.root.read(file)))),
    );
    let mut host = sandbox.serve(&[]);
    let before = Vec::from_iter(files.iter().map(|file| count_diagnostics(&mut host, file)));
    let (mut plain, mut accepted, mut refusals) = (0, 0, String::new());
    // A prime stride visits no range twice.
    assert!(count < all.len() && !all.len().is_multiple_of(7919));
    for Range { file, lines: [first, last], is_plain } in
        (0..count).map(|step| all[(1 + step * 7919) % all.len()])
    {
        let arguments = json!({"file": file, "startLine": first, "endLine": last, "name": "piece"});
        let preview = host.call("refactor_extract_function", arguments);
        plain += usize::from(is_plain);
        if !preview["error"].is_null() {
            let reason = failure(&preview, "REFACTORING_REFUSED");
            assert!(reason.len() > 20, "{reason}");
            refusals.extend(is_plain.then(|| format!("{file}:{first}-{last}: {reason}\n")));
            continue;
        }
        accepted += usize::from(is_plain);
        let original = sandbox.root.read(file);
        apply(sandbox, &preview);
        let diff = preview["diff"].as_str().unwrap();
        assert!(!parse(&language, &sandbox.root.read(file)).root_node().has_error(), "{diff}");
        let allowed = before[files.iter().position(|&name| name == file).unwrap()];
        assert!(count_diagnostics(&mut host, file) <= allowed, "{diff}");
        sandbox.root.write(file, original);
    }
    println!("{accepted} of {plain} plain ranges were accepted, among {count}\n{refusals}");
    assert!(plain >= count / 4 && accepted * 100 >= plain * 70);
}

#[test]
fn typescript() {
    let sandbox = copy_of(&zod().join("src/v4/core"), "core", "ts");
    sandbox.root.write("tsconfig.json", TSCONFIG);
    let files = ["core/errors.ts", "core/parse.ts", "core/doc.ts", "core/registries.ts", "core/memoizer.ts"];
    extract_at_random(&sandbox, tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &files, 70);
}

#[test]
fn javascript() {
    let sandbox = copy_of(&zod().join("v4/core"), "core", "js");
    let files = ["core/errors.js", "core/core.js", "core/to-json-schema.js"];
    extract_at_random(&sandbox, tree_sitter_javascript::LANGUAGE.into(), &files, 50);
}

#[test]
fn python() {
    let sandbox = copy_of(&click(), "click", "py");
    let files = ["click/parser.py", "click/formatting.py", "click/_textwrap.py", "click/exceptions.py"];
    extract_at_random(&sandbox, tree_sitter_python::LANGUAGE.into(), &files, 90);
}
