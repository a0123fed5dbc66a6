//! No repository runs code, reads outside itself or hangs a request.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use testkit::*;

use crate::bare::{Bare, assert_leaks_only_unjailed};
use crate::{CANARY, hover};

const SOURCES: &str = "--- a.ts\nexport const value = 1;\n--- a.py\nvalue = 1";

#[track_caller]
fn assert_answers(host: &mut Host) {
    for place in [at("a.ts", 1, 14), at("a.py", 1, 1)] {
        assert!(hover(host, place.clone()).contains('1'), "{place}");
        let result = host.call("lsp_references", place);
        assert_eq!(places(&result["locations"]).len(), 1, "{result:#}");
    }
}

#[test]
fn configuration_that_points_outside_reads_nothing() {
    let sandbox = sandbox!(
        r#"
        --- paths/tsconfig.json
        {"compilerOptions": {"paths": {"lib": ["../../outside/lib.ts"]}}}
        --- paths/a.ts
        import { token } from "lib";
        --- extends/tsconfig.json
        {"extends": "../../outside/base.json"}
        --- extends/a.ts
        import { token } from "lib";
        --- relative.ts
        import { token } from "../outside/lib";
        --- linked.ts
        import { token } from "./away/lib";
        --- ty.toml
        environment.extra-paths = ["../outside"]
        --- a.py
        from lib import token
        "#
    );
    sandbox.base.write("outside/base.json", r#"{"compilerOptions": {"paths": {"lib": ["./lib.ts"]}}}"#);
    sandbox.base.write("outside/lib.ts", format!(r#"export const token = "{CANARY}";"#));
    sandbox.base.write("outside/lib.py", format!(r#"token = "{CANARY}""#));
    sandbox.root.link("away", "../outside");
    let mut host = sandbox.serve(&[]);
    for file in ["paths/a.ts", "extends/a.ts", "relative.ts", "linked.ts"] {
        assert_leaks_only_unjailed(&sandbox, &mut host, at(file, 1, 10));
    }
    assert_leaks_only_unjailed(&sandbox, &mut host, at("a.py", 1, 17));
}

#[test]
fn planted_programs_and_plugins_never_run() {
    let mut sandbox = sandbox!(SOURCES);
    sandbox.root.add(
        r#"
        --- tsconfig.json
        {"compilerOptions": {"plugins": [{"name": "plugin"}]}, "include": ["a.ts"]}
        --- node_modules/plugin/package.json
        {"name": "plugin", "main": "index.js"}
        --- node_modules/typescript/package.json
        {"name": "typescript", "version": "7.9.9", "main": "lib/tsserver.js"}
        --- .venv/pyvenv.cfg
        home = bin
        --- web/jsconfig.json
        {"typeAcquisition": {"enable": true, "include": ["left-pad"]}}
        --- web/b.js
        export const other = 1;
        "#,
    );
    sandbox.root.commit("Plant");
    let marker = sandbox.base.path("ran");
    for script in ["plugin/index.js", "typescript/lib/tsserver.js"] {
        sandbox
            .root
            .write(&format!("node_modules/{script}"), format!("require('fs').writeFileSync({marker:?}, '')"));
    }
    sandbox
        .root
        .write(".venv/lib/python3.12/site-packages/run.pth", format!("import os; open({marker:?}, 'w')"));
    let programs = ["python", "python3", "node", "git", "npm", "uv", "tsc", "ty"];
    for dir in ["bin", ".venv/bin", "node_modules/.bin", "node_modules/typescript/lib"] {
        for file in programs.map(|program| format!("{dir}/{program}")) {
            sandbox.root.write(&file, format!("#!/bin/sh\n: > {marker:?}\n"));
            sandbox.root.set_mode(&file, 0o755);
        }
    }
    sandbox.root.git(&["config", "core.fsmonitor", sandbox.root.path("bin/git").to_str().unwrap()]);
    sandbox.env.insert("PATH", sandbox.root.path("bin").into());

    let before = sandbox.root.contents();
    let mut host = sandbox.serve(&[]);
    assert!(hover(&mut host, at("web/b.js", 1, 14)).contains("other"));
    assert_answers(&mut host);
    assert!(!marker.exists());
    assert!(sandbox.root.contents() == before, "the repository was written to");

    // Type acquisition runs the planted npm.
    assert_runs_code(Bare::start(&sandbox, "typescript", json!({})), at("web/b.js", 1, 14), &marker);
}

#[test]
fn a_content_mapper_never_runs() {
    let sandbox = sandbox!(SOURCES);
    let marker = sandbox.base.path("ran");
    let mapper = json!({"contentMapper": {"exec": ["touch", marker]}});
    let manifest = json!({"name": "mapper", "version": "1.0.0", "typescript": mapper});
    sandbox.root.write("node_modules/mapper/package.json", manifest.to_string());
    sandbox
        .root
        .write("tsconfig.json", r#"{"contentMappers": [{"package": "mapper", "extensions": [".page"]}]}"#);
    sandbox.root.write("b.page", "");
    assert_answers(&mut sandbox.serve(&[]));
    assert!(!marker.exists());
    let trusting = Bare::start(&sandbox, "typescript", json!({"runExternalCode": true}));
    assert_runs_code(trusting, at("a.ts", 1, 14), &marker);
}

/// A server may run the code in the background.
#[track_caller]
fn assert_runs_code(mut control: Bare, place: Value, marker: &Path) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !marker.exists() {
        assert!(Instant::now() < deadline, "the control ran nothing");
        control.hover(&place);
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn fifos_hang_nothing() {
    let sandbox = sandbox!(SOURCES);
    sandbox.root.write("tsconfig.json", "{}");
    let fifos = ["pipe.ts", "pipe.py", ".gitignore", "package.json", "ty.toml"];
    succeed(Command::new("mkfifo").args(fifos).current_dir(&sandbox.root.0));
    let mut host = sandbox.serve(&[]);
    assert_answers(&mut host);
    assert!(failure(&host.call("lsp_hover", at("pipe.ts", 1, 1)), "FILE_UNREADABLE").contains("regular"));
}

#[test]
fn symlink_loops_hang_nothing() {
    let sandbox = sandbox!(SOURCES);
    sandbox.root.write("tsconfig.json", "{}");
    for (link, target) in
        [("self.ts", "self.ts"), ("x.py", "y.py"), ("y.py", "x.py"), ("d/up", ".."), ("d/here", ".")]
    {
        sandbox.root.link(link, target);
    }
    let mut host = sandbox.serve(&[]);
    assert_answers(&mut host);
    assert!(failure(&host.call("lsp_hover", at("self.ts", 1, 1)), "FILE_UNREADABLE").contains("loops"));
}

#[test]
fn a_huge_file_is_refused_by_name_and_counts_as_a_gap() {
    let sandbox = sandbox!(SOURCES);
    File::create(sandbox.root.path("huge.ts")).unwrap().set_len(1 << 30).unwrap();
    let mut host = sandbox.serve(&[]);
    assert!(
        failure(&host.call("lsp_hover", at("huge.ts", 1, 1)), "LIMIT_EXCEEDED").contains("limits.file_mb")
    );
    assert!(gaps(&host.call("lsp_references", at("a.ts", 1, 14))).contains("huge.ts"));
}

#[test]
fn deep_nesting_ends_in_an_answer_or_a_named_failure() {
    let sandbox = sandbox!("");
    let nested = format!("deep = {}1{}\n", "(".repeat(20_000), ")".repeat(20_000));
    sandbox.configure("[limits]\nbusy_seconds = 5");
    let mut host = sandbox.serve(&[]);
    for (file, text) in [("deep.ts", format!("const {nested}")), ("deep.py", nested.clone())] {
        sandbox.root.write(file, text);
        let result = host.call("lsp_hover", json!({"file": file, "symbol": "deep"}));
        assert!(result["contents"].is_string() || result["error"]["code"] == "PROVIDER_FAILED", "{result:#}");
        fs::remove_file(sandbox.root.path(file)).unwrap();
    }
    sandbox.root.add(SOURCES).write(&format!("{}b.ts", "d/".repeat(300)), "");
    assert_answers(&mut host);
}
