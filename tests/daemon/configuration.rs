//! `config.toml`, and the page that describes it.

use protocol::config::Config;
use testkit::*;

use crate::support::*;

#[test]
fn a_version_1_file_opens_however_it_was_saved() {
    let stored = include_str!("fixtures/config-v1.toml");
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("keys.vault", "");
    for text in [stored.to_owned(), format!("\u{feff}{}", stored.replace('\n', "\r\n"))] {
        sandbox.configure(&text);
        assert_eq!(versions(&sandbox.call("lsp_hover", at_mark("a.py"))), [1]);
        failure(&sandbox.call("lsp_hover", at_mark("keys.vault")), "PATH_IS_SECRET");
    }
}

#[test]
fn a_bad_file_is_named_with_the_cause_and_the_daemon_can_still_be_stopped() {
    let sandbox = sandbox!(PROJECT);
    sandbox.json(&["daemon", "start"]);
    for (text, cause) in [
        ("version = 2", "upgrade glovebox"),
        ("[limits]\nmemory = 1", "memory_mb"),
        ("[limits]\nthreads = -1", "-1"),
        ("[limits", "line 1"),
    ] {
        sandbox.configure(text);
        let answer = sandbox.serve(&[]).call("lsp_hover", at_mark("a.ts"));
        let message = failure(&answer, "INVALID_CONFIGURATION");
        assert!(message.contains("config.toml") && message.contains(cause), "{message}");
    }
    assert_eq!(sandbox.json(&["daemon", "stop"])["running"], false);
}

#[test]
fn the_manual_gives_every_key_with_its_default() {
    let shown = |value: &Value| if value.is_null() { "unset".into() } else { format!("`{value}`") };
    let mut expected = Vec::new();
    for (name, value) in json!(Config::default()).as_object().unwrap() {
        match value.as_object() {
            Some(keys) => {
                expected.extend(keys.iter().map(|(key, value)| format!("`{name}.{key}`|{}", shown(value))))
            }
            None => expected.push(format!("`{name}`|{}", shown(value))),
        }
    }
    let keys =
        include_str!("../../docs/configuration.md").split("\n## ").find(|part| part.starts_with("Keys"));
    let rows = keys.unwrap().lines().filter(|line| line.starts_with("| `"));
    let mut documented: Vec<_> =
        rows.map(|row| row.split('|').skip(1).take(2).map(str::trim).collect::<Vec<_>>().join("|")).collect();
    documented.sort();
    expected.sort();
    assert_eq!(documented, expected);
}
