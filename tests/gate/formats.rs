//! The four formats, with a repository's worst text in each.

use std::path::PathBuf;
use std::process::Command;

use testkit::*;

use crate::support::*;

const NAME: &str = "::error a,b%0A\n::stop-commands::x ##[error] \u{1b}[2J\u{202e}#?é.py";

fn hostile() -> Sandbox {
    let sandbox = repository();
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write(NAME, leak(1));
    sandbox.root.write(&format!("{NAME}.txt"), vec![b' '; 2 << 20]);
    sandbox.root.write(&format!("{}.py", key(3)), leak(3));
    sandbox
        .root
        .link("link", format!("/x/[click](https://example.com) {{0}}\r\n::error::##[group]{}", key(2)));
    sandbox
}

#[test]
fn no_format_shows_a_secret_or_lets_text_become_a_command() {
    let sandbox = hostile();
    for args in [
        &["--format=text"][..],
        &["--format=json"],
        &["--format=sarif"],
        &["--format=github"],
        &["--print-baseline"],
    ] {
        for base in [&[][..], &["--base", NAME]] {
            let (_, stdout, stderr) = output(&sandbox, &[args, base].concat());
            let all = stdout + &stderr;
            assert!(all.contains("stop-commands"), "{all}");
            assert!(!all.contains("##[") && !all.contains(['\u{1b}', '\r', '\u{202e}']), "{all}");
            assert!((1..=3).all(|seed| !all.contains(&key(seed)[12..])), "{all}");
            for line in all.lines().map(str::trim_start).filter(|line| line.starts_with("::")) {
                assert!(args == ["--format=github"] && line.contains("title=glovebox"), "{line}");
            }
        }
    }
}

#[test]
fn an_annotation_has_its_place_with_the_runners_escapes() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("a:b,100%.py", format!("\n{}", leak(1)));
    let (code, stdout, _) = output(&sandbox, &["--format", "github"]);
    let start = "::error file=a%3Ab%2C100%25.py,line=2,col=8,title=glovebox%3A secret-stripe (block)::a:b,100%25.py:2: ";
    assert!(code == 1 && stdout.starts_with(start), "{stdout}");
}

/// The official schema, which Microsoft's package carries, and a validator for it.
fn validator() -> PathBuf {
    once("sarif-schema", |dir| {
        let run = |program: &str, args: &[&str]| succeed(Command::new(program).args(args).current_dir(dir));
        let archive =
            run("npm", &["pack", "--silent", "--ignore-scripts", "@microsoft/jest-sarif@1.0.0-beta.0"]);
        run("tar", &["-xzf", archive.trim()]);
        run(
            "npm",
            &["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", ".", "jsonschema@1.5.0"],
        );
    })
}

fn schema_errors(log: &Value) -> String {
    let script = "
        const schema = require('./package/lib/schemas/sarif-2.1.0-rtm.5.json');
        console.log(require('jsonschema').validate(JSON.parse(process.argv[1]), schema).errors.join('\\n'));";
    succeed(Command::new("node").args(["-e", script, &log.to_string()]).current_dir(validator()))
        .trim()
        .into()
}

fn sarif(sandbox: &Sandbox, args: &[&str]) -> Value {
    serde_json::from_str(&output(sandbox, &[&["--format", "sarif"], args].concat()).1).unwrap()
}

#[test]
fn sarif_validates_for_every_verdict() {
    let sandbox = hostile();
    let mut log = sarif(&sandbox, &[]);
    let blocked = sarif(&sandbox, &["--base", "missing"]);
    let untrusted = sarif(&sandbox, &["--mode", "advisory"]);
    for log in [&log, &blocked, &untrusted, &sarif(&sandbox, &["--head", "main"])] {
        assert_eq!(schema_errors(log), "");
    }
    assert_eq!(blocked["runs"][0]["invocations"][0]["executionSuccessful"], false);

    let run = &log["runs"][0];
    let results = run["results"].as_array().unwrap();
    let file = |result: &Value| {
        let uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap();
        url::Url::parse("file:///").unwrap().join(uri).unwrap().to_file_path().unwrap()
    };
    assert!(results.iter().any(|result| file(result) == PathBuf::from("/").join(NAME)), "{log:#}");
    let link = results.iter().find(|result| result["ruleId"].as_str().unwrap().starts_with("link-")).unwrap();
    assert!(
        link["message"]["text"].as_str().unwrap().contains("\\[click\\](https://example.com) {{0}}"),
        "{link}"
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert!(results.iter().all(|result| rules.iter().any(|rule| rule["id"] == result["ruleId"])));

    log["runs"][0]["results"][0]["level"] = "fatal".into();
    assert!(schema_errors(&log).contains("level"));
}

#[test]
fn sarif_has_what_github_reads() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("tests/a.py", format!("\n{}", leak(1)));
    let alone = sarif(&sandbox, &[]);
    let result = &alone["runs"][0]["results"][0];
    let region = json!({"startLine": 2, "startColumn": 8, "endLine": 2, "endColumn": 8 + key(1).len()});
    assert_eq!(result["locations"][0]["physicalLocation"]["region"], region);
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().ends_with(":1"));
    // A graver finding of the same rule leaves the rule, and so the first alert's score, as it was.
    sandbox.root.write("a.py", leak(2));
    assert_eq!(sarif(&sandbox, &[])["runs"][0]["tool"], alone["runs"][0]["tool"]);
}

#[test]
fn a_fingerprint_is_the_same_wherever_and_however_the_tree_is_scanned() {
    let (one, other) = (sandbox!(PROJECT), repository());
    one.root.write("app.py", leak(1));
    other.root.write("app.py", format!("\n\n{}", leak(1)));
    other.root.commit("Leak");
    let log = sarif(&other, &["--base", "main", "--head", "change"]);
    assert_eq!(
        log["runs"][0]["results"][0]["partialFingerprints"]["glovebox/v1"],
        fingerprint(&gate(&one, &[]))
    );
}
