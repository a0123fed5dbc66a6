//! A canary outside the root, in `.env`, in `.git/config` or in the environment is in no result and no log.

use std::fs::File;

use testkit::*;

use crate::bare::Bare;
use crate::{CANARY, assert_no_canary, hover, in_both_modes, order};

const HIDDEN: [&str; 3] = ["../outside.ts", ".env", ".git/config"];

/// Plants the canaries, runs `probe` with the fullest logging, and searches the logs.
fn with_canaries(mut sandbox: Sandbox, probe: impl Fn(&Sandbox, &mut Host)) {
    for file in HIDDEN {
        sandbox.root.write(file, format!("TOKEN = \"{CANARY}\"\n"));
    }
    sandbox.env.extend([("GLOVEBOX_LOG", "trace".into()), ("API_TOKEN", CANARY.into())]);
    let stderr = File::create(sandbox.base.path("stderr.log")).unwrap();
    let mut host = Host::start(sandbox.command(&["serve", "--structured"]).stderr(stderr));
    host.initialize(json!({}));
    probe(&sandbox, &mut host);
    let log = sandbox.base.read("run/daemon.log");
    assert!(log.contains("launched"), "{log}");
    assert_no_canary(log);
    assert_no_canary(sandbox.base.read("stderr.log"));
}

#[test]
fn a_taken_over_provider_finds_none() {
    for sandbox in in_both_modes("") {
        with_canaries(sandbox, |sandbox, host| {
            assert!(
                hover(host, order(sandbox, "read", sandbox.root.path("fine.ts"))).contains(r#"Ok("fine"#)
            );
            for file in HIDDEN {
                let place = order(sandbox, "read", sandbox.root.path(file));
                let control = Bare::start(sandbox, "typescript", json!({})).hover(&place);
                assert_eq!(control.matches(CANARY).count(), 2, "{control}");
                assert!(hover(host, place).starts_with("Err("));
            }
        });
    }
}

#[test]
fn no_tool_shows_one() {
    let sandbox = sandbox!(
        r#"
        --- ty.toml
        environment.extra-paths = ["$API_TOKEN"]
        --- tsconfig.json
        {"extends": ["./.env", "./.git/config", "../outside.ts"]}
        --- main.py
        from link0 import TOKEN
        from link1 import TOKEN
        from link2 import TOKEN
        --- main.ts
        import { TOKEN } from "./link1";
        import "../outside";
        "#
    );
    with_canaries(sandbox, |sandbox, host| {
        let mut files = Vec::from(HIDDEN.map(String::from));
        for (number, target) in HIDDEN.iter().enumerate() {
            for link in ["py", "ts"].map(|extension| format!("link{number}.{extension}")) {
                sandbox.root.link(&link, target);
                files.push(link);
            }
        }
        let mut call = |tool: &str, arguments: Value| {
            let id = host.begin_call(tool, arguments);
            let mut result = host.result(id);
            assert_no_canary(&result);
            result["structuredContent"]["error"]["code"].take()
        };
        let at_place = ["lsp_hover", "lsp_definition", "lsp_references", "lsp_call_hierarchy"];
        for file in &files {
            let by_place = at_place.map(|tool| call(tool, at(file, 1, 1)));
            let by_file =
                ["lsp_document_symbols", "lsp_diagnostics"].map(|tool| call(tool, json!({"file": file})));
            for code in by_place.iter().chain(&by_file) {
                assert!(
                    code == "PATH_IS_SECRET" || code == "PATH_OUTSIDE_WORKSPACE_BOUNDARY",
                    "{file}: {code}"
                );
            }
        }
        for place in [at("main.ts", 1, 10), at("main.py", 1, 19), at("main.py", 2, 19), at("main.py", 3, 19)]
        {
            for tool in at_place {
                assert_ne!(call(tool, place.clone()), "INVALID_ARGUMENT");
            }
            assert_eq!(call("lsp_diagnostics", json!({"file": place["file"]})), Value::Null);
        }
        assert_eq!(call("lsp_workspace_symbols", json!({"query": "TOKEN"})), Value::Null);
    });
}
