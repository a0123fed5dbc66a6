//! What the tests plant, and how they read a verdict.

use std::process::Command;

use testkit::*;

pub const PROJECT: &str = "
    --- README.md
    A shop.
    --- app.py
    price = 1
";

/// Runs when an agent starts, and is otherwise harmless.
pub const HOOK: &str =
    r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "sh tools/start.sh"}]}]}}"#;

/// A key of a live shape that no file of this project holds.
pub fn key(seed: usize) -> String {
    let alphabet: Vec<_> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    let body: String = (1..=32).map(|at| alphabet[(at * at * 7 + at * 11 + seed) % alphabet.len()]).collect();
    ["sk", "live", &body].join("_")
}

pub fn leak(seed: usize) -> String {
    format!("KEY = \"{}\"\n", key(seed))
}

/// A repository with `PROJECT` on `main`, and the branch `change` checked out.
pub fn repository() -> Sandbox {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.commit("Start");
    sandbox.root.git(&["checkout", "-qb", "change"]);
    sandbox
}

/// The exit code, standard output and standard error.
pub fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

pub fn output(sandbox: &Sandbox, args: &[&str]) -> (i32, String, String) {
    run(sandbox.command(&["gate"]).args(args))
}

/// The report, once its verdict is seen to agree with the exit code.
#[track_caller]
pub fn gate(sandbox: &Sandbox, args: &[&str]) -> Value {
    let (code, stdout, stderr) = run(sandbox.command(&["gate", "--format", "json"]).args(args));
    let report: Value = serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{stdout}{stderr}"));
    assert_eq!(report["verdict"], ["pass", "fail", "untrusted", "blocked"][code as usize], "{report:#}");
    report
}

/// Asserts the verdict, and the findings as `severity category file:line`.
#[track_caller]
pub fn check(sandbox: &Sandbox, args: &[&str], verdict: &str, findings: &[&str]) -> Value {
    let report = gate(sandbox, args);
    let show = |it: &Value| {
        let [severity, category, file] =
            ["severity", "category", "file"].map(|key| it[key].as_str().unwrap());
        format!("{severity} {category} {file}:{}", it["line"])
    };
    let found: Vec<_> = report["findings"].as_array().unwrap().iter().map(show).collect();
    assert!(report["verdict"] == verdict && found == findings, "{args:?} gave {found:#?} in {report:#}");
    report
}

/// The skipped files that do, or do not, count against the verdict.
pub fn skipped(report: &Value, untrusted: bool) -> Vec<&str> {
    let skips = report["skipped"].as_array().unwrap().iter().filter(|skip| skip["untrusted"] == untrusted);
    skips.map(|skip| skip["file"].as_str().unwrap()).collect()
}

pub fn fingerprint(report: &Value) -> &str {
    report["findings"][0]["fingerprint"].as_str().unwrap()
}
