//! The languages whose servers come from the user's own installation. A test whose toolchain is absent is
//! ignored, with the reason in its name. With `GLOVEBOX_TEST_ALL_TOOLCHAINS` set, it fails instead.

mod control;
mod cpp;
mod finding;
mod go;
mod java;
mod java_ledger;
mod machine;
mod own;
mod rust;

use libtest_mimic::{Arguments, Trial};
use machine::Machine;
use testkit::*;

/// A test's name and body.
type Test = (&'static str, fn(&Machine));

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((stringify!($test), $test)),*];
    };
}
use tests;

fn main() {
    let groups: [(&str, _, &[Test]); _] = [
        ("go", Machine::with(&["go"]), go::TESTS),
        ("rust", Machine::with(&["rust"]), rust::TESTS),
        ("cpp", Machine::with(&["cpp"]), cpp::TESTS),
        ("clangd_14", Machine::with_clangd_14(), cpp::TESTS),
        ("java", Machine::with(&["java"]), java::TESTS),
        ("java", Machine::with(&[]), java::finding::TESTS),
        ("own", Machine::with(&["lua"]), own::guided::TESTS),
        ("own", Machine::with(&[]), own::TESTS),
        ("finding", Machine::with(&[]), finding::TESTS),
        ("java", Machine::with(&["java"]), java_ledger::TESTS),
        ("mixed", Machine::with(&["go", "rust", "cpp"]), TESTS),
    ];
    let may_ignore = std::env::var_os("GLOVEBOX_TEST_ALL_TOOLCHAINS").is_none();
    let mut trials = Vec::new();
    for (group, machine, tests) in groups {
        for &(name, test) in tests {
            let reason = machine.as_ref().err().map(|reason| format!(" ({reason})")).unwrap_or_default();
            let (is_ignored, machine) = (may_ignore && machine.is_err(), machine.clone());
            let run = move || Ok(machine.map(|machine| test(&machine))?);
            trials.push(Trial::test(format!("{group}::{name}{reason}"), run).with_ignored_flag(is_ignored));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

tests![
    a_root_starts_only_the_servers_that_its_requests_need,
    doctor_shows_what_was_found,
    an_editor_is_answered_from_what_it_types
];

const MIXED: &str = "
    --- go.mod
    module example.com/mixed
    --- a.go
    package mixed
    func InGo() {}
    --- lib.rs
    pub fn in_rust() {}
    --- a.c
    void in_c(void) {}
    --- a.ts
    export function inScript() {}";

fn a_root_starts_only_the_servers_that_its_requests_need(machine: &Machine) {
    let sandbox = machine.sandbox(MIXED);
    let mut host = sandbox.serve(&[]);
    let servers = || {
        let status = sandbox.json(&["daemon", "status"]);
        let names = status["providers"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        names.filter(|name| !["git", "inspect"].contains(name)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(complete(&host.call("search_text", json!({"pattern": "in_c"}))), ["a.c:1:6"]);
    assert_eq!(servers(), "");
    for (symbol, running) in [("in_c", "cpp"), ("InGo", "cpp go")] {
        assert_eq!(semantic(&host.call("lsp_references", json!({"symbol": symbol}))).len(), 1);
        assert_eq!(servers(), running);
    }
}

fn an_editor_is_answered_from_what_it_types(machine: &Machine) {
    let sandbox = machine.sandbox(MIXED);
    sandbox.root.add("--- Cargo.toml\npackage = { name = 'mixed', version = '0.1.0' }\nlib.path = 'lib.rs'");
    let mut editor = sandbox.editor(json!({}));
    for (file, line, head, name) in [
        ("a.go", 2, "func B() { ", "InGo"),
        ("lib.rs", 1, "pub fn b() { ", "in_rust"),
        ("a.c", 1, "void b() { ", "in_c"),
    ] {
        let (column, (begun, rest)) = (head.len() as u32, name.split_at(3));
        editor.open(file);
        editor.type_at(file, line, 0, &format!("{head}{begun} }}\n"));
        let offered = editor.ask("completion", file, line, column + 3);
        assert!(each(&offered["items"], "label").iter().any(|label| label.contains(name)), "{offered}");
        editor.type_at(file, line, column + 3, &format!("{rest}(1);"));
        assert_eq!(editor.pushed(file)[0]["range"]["start"]["line"], line, "{file}");
        let renamed = editor.ask_with("rename", (file, line, column), json!({"newName": "Other"}));
        let (edits, typed) = (editor.edits(&renamed), format!("{file}:{line}:{column}-"));
        assert!(edits.len() == 2 && edits[1].starts_with(&typed), "{edits:?}");
    }
}

fn doctor_shows_what_was_found(machine: &Machine) {
    let report = machine.sandbox("").json(&["doctor"]);
    for (language, program) in [("go", "gopls"), ("rust", "rust-analyzer"), ("cpp", "clangd")] {
        let provider =
            report["providers"].as_array().unwrap().iter().find(|it| it["name"] == language).unwrap();
        assert_eq!(provider["state"], "ready", "{provider:#}");
        assert_eq!(provider["toolchain"][program], json!(machine.path(program)));
    }
}

/// The locations of a list that must be complete, and from a server.
#[track_caller]
fn semantic(result: &Value) -> Vec<String> {
    assert_eq!(result["precision"], "semantic", "{result:#}");
    complete(result)
}

/// The one definition of a place, which must lie outside the root and be readable there.
#[track_caller]
fn external_definition(host: &mut Host, place: Value) -> String {
    let result = host.call("lsp_definition", place);
    let found = &result["locations"][0];
    assert_eq!(found["external"], true, "{result:#}");
    found["text"].as_str().unwrap().into()
}

/// The lines of a file's errors.
#[track_caller]
fn errors(host: &mut Host, file: &str) -> Vec<u64> {
    let result = host.call("lsp_diagnostics", json!({"file": file}));
    let all = result["diagnostics"].as_array().unwrap_or_else(|| panic!("{result:#}"));
    all.iter().filter(|it| it["severity"] == "error").map(|it| it["line"].as_u64().unwrap()).collect()
}

/// The new lines of a rename that must be complete, and add no diagnostic.
#[track_caller]
fn renamed(sandbox: &Sandbox, symbol: &str, name: &str) -> Vec<String> {
    let result = sandbox.call("refactor_rename", json!({"symbol": symbol, "newName": name}));
    assert_eq!((&result["complete"], &result["diagnostics"]), (&json!(true), &json!([])), "{result:#}");
    let lines = result["diff"].as_str().unwrap().lines().filter(|line| !line.starts_with("+++"));
    lines.filter_map(|line| Some(line.strip_prefix('+')?.into())).collect()
}
