//! Faults around the daemon that must pass without `daemon stop`.

use std::fs;

use testkit::*;

use crate::support::*;

#[test]
fn a_temp_cleaner_takes_the_scratch_directories() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.write("b.py", "print(len)\n");
    let mut host = sandbox.serve(&[]);
    for _ in 0..2 {
        assert_eq!(mark(&mut host, "a.ts"), 1);
        // The server keeps the standard library's stubs there.
        assert_eq!(complete(&host.call("lsp_definition", at("b.py", 1, 7))).len(), 1);
        fs::remove_dir_all(sandbox.base.path("run/scratch")).unwrap();
    }
}

#[test]
fn an_edited_policy_takes_effect_and_leaves_no_providers_behind() {
    let sandbox = sandbox!(PROJECT);
    let save = |extension: &str| {
        let policy = format!(
            "version = 1\nname = 'own'\nworkspace = {{ access = 'sources', reason = 'A test.' }}\n\
             program = {{ file = '/bin/cat', reason = 'A test.' }}\nlanguage.extensions.{extension} = 'own'"
        );
        sandbox.base.write("config/providers/own.toml", policy);
    };
    save("not a key");
    let mut host = sandbox.serve(&[]);
    failure(&host.call("lsp_hover", at_mark("a.ts")), "INVALID_CONFIGURATION");
    for extension in ["one", "two", "three"] {
        save(extension);
        assert_eq!(mark(&mut host, "a.ts"), 1);
        assert_eq!(versions(&sandbox.call("lsp_hover", at_mark("a.ts"))), [1]);
        assert_eq!(providers(&sandbox).iter().filter(|it| it["name"] == "typescript").count(), 1);
    }
}

#[test]
fn a_root_that_was_too_large_is_served_once_it_has_shrunk() {
    let sandbox = sandbox!(PROJECT);
    sandbox.configure("limits.tree_entries = 50");
    let mut host = sandbox.serve(&[]);
    for version in [2, 3] {
        (0..60).for_each(|number| sandbox.root.write(&format!("many/{number}"), ""));
        assert!(
            failure(&host.call("lsp_hover", at_mark("a.ts")), "LIMIT_EXCEEDED")
                .contains("limits.tree_entries")
        );
        sandbox.root.write("a.ts", format!("export const mark = 'v{version}';\n"));
        fs::remove_dir_all(sandbox.root.path("many")).unwrap();
        assert_eq!(mark(&mut host, "a.ts"), version);
    }
}
