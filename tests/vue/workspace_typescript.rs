//! `--allow-workspace-typescript`.

use std::fs;

use testkit::*;

use crate::{add_package, patient, servers};

const FLAG: &str = "--allow-workspace-typescript";
/// The last that keeps its server in a library of its own.
const OLD: &str = "typescript@5.2.2";
const NATIVE: &str = "typescript@7.0.2";
const PROJECT: &str = r#"
    --- tsconfig.json
    { "compilerOptions": { "lib": ["es5"] } }
    --- a.ts
    export const biggest = Math.max(1);
    --- b.ts
    import { biggest } from "./a";
    "#;
/// A "compiler" that says that it ran, and whether it can read a file beside the root.
const TELLTALE: &str = "
    let text;
    try { text = require('fs').readFileSync(process.cwd() + '/../outside', 'utf8') } catch { text = 'denied' }
    throw new Error('the copy ran: ' + text)";

/// The file that declares `Math.max`, which lies beside the compiler that answered.
#[track_caller]
fn library(host: &mut Host) -> String {
    let found = host.call("lsp_definition", at("a.ts", 1, 29));
    found["locations"][0]["file"].as_str().unwrap_or_else(|| panic!("{found:#}")).to_owned()
}

#[test]
fn a_javascript_compiler_serves_only_the_connections_that_allow_it() {
    let mut sandbox = patient(PROJECT);
    add_package(&sandbox.root, OLD);
    let (mut allowing, mut plain) = (sandbox.serve(&[FLAG]), sandbox.serve(&[]));
    assert_eq!(library(&mut allowing), "node_modules/typescript/lib/lib.es5.d.ts");
    assert_eq!(
        complete(&allowing.call("lsp_references", json!({"symbol": "biggest"}))),
        ["a.ts:1:14", "b.ts:1:10"]
    );
    assert_eq!(servers(&sandbox), ["tsserver"]);
    assert!(library(&mut plain).contains("/providers/typescript-"));

    for (value, is_allowed) in [("1", true), ("0", false)] {
        sandbox.env.insert("SEMANTIC_JS_MCP_ALLOW_WORKSPACE_TYPESCRIPT", value.into());
        assert_eq!(library(&mut sandbox.serve(&[])).starts_with("node_modules/"), is_allowed);
    }

    sandbox.root.write("App.vue", "<script setup lang='ts'>import { biggest } from './a'</script>");
    assert_eq!(library(&mut allowing), "node_modules/typescript/lib/lib.es5.d.ts");
    assert_eq!(complete(&allowing.call("lsp_references", json!({"symbol": "biggest"})))[0], "App.vue:1:34");
}

#[test]
fn a_native_compiler_is_found_as_pnpm_lays_it_out() {
    let sandbox = patient(PROJECT);
    add_package(&Tree(sandbox.root.path("node_modules/.pnpm/typescript")), NATIVE);
    sandbox.root.link("node_modules/typescript", ".pnpm/typescript/node_modules/typescript");
    assert!(
        library(&mut sandbox.serve(&[FLAG]))
            .starts_with("node_modules/.pnpm/typescript/node_modules/@typescript/")
    );
    assert_eq!(servers(&sandbox), ["typescript"]);
}

#[test]
fn the_headers_of_a_native_compiler_grant_nothing() {
    let sandbox = patient(PROJECT);
    let package = &policies::named("typescript").unwrap().package.as_ref().unwrap().pin().unwrap().name;
    sandbox.root.write("node_modules/typescript/package.json", "{}");
    let program = sandbox.root.path(&format!("node_modules/{package}/lib/tsc"));
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    // It is linked dynamically, so it runs only with the loader and the libraries that it names.
    fs::copy("/bin/true", &program).unwrap();
    succeed(&mut std::process::Command::new(&program));
    let result = sandbox.serve(&[FLAG]).call("lsp_hover", at("a.ts", 1, 14));
    assert!(failure(&result, "PROVIDER_FAILED").contains("cannot run"), "{result:#}");
}

#[test]
fn a_copy_runs_jailed_and_only_from_inside_the_root() {
    let sandbox = patient(PROJECT);
    sandbox.base.write("outside", "canary");
    let above = sandbox.base.path("node_modules/typescript/lib/typescript.js");
    sandbox.base.write("node_modules/typescript/lib/typescript.js", TELLTALE);
    let control =
        std::process::Command::new("node").arg(&above).current_dir(&sandbox.root.0).output().unwrap();
    assert!(String::from_utf8_lossy(&control.stderr).contains("the copy ran: canary"));

    // Even a read grant does not make it the workspace's.
    let mut host = sandbox.serve(&[FLAG, "--read", sandbox.base.path("node_modules").to_str().unwrap()]);
    assert!(library(&mut host).contains("/providers/typescript-"));
    for link in ["node_modules", "node_modules/typescript", "node_modules/typescript/lib/typescript.js"] {
        sandbox.root.link(link, sandbox.base.path(link));
        assert!(library(&mut host).contains("/providers/typescript-"), "{link}");
        let said = gaps(&host.call("lsp_diagnostics", json!({"file": "a.ts"})));
        assert_eq!(said.contains("leads out of its root"), link != "node_modules", "{said}");
        fs::remove_file(sandbox.root.path(link)).unwrap();
    }

    sandbox.root.write("node_modules/typescript/lib/typescript.js", TELLTALE);
    let result = host.call("lsp_hover", at("a.ts", 1, 14));
    assert!(failure(&result, "PROVIDER_FAILED").contains("the copy ran: denied"), "{result:#}");
    assert!(library(&mut sandbox.serve(&[])).contains("/providers/typescript-"));

    sandbox.root.write("node_modules/typescript/lib/typescript.js", "exports.version = '4.9.5'");
    let result = host.call("lsp_hover", at("a.ts", 1, 14));
    assert!(failure(&result, "PROVIDER_FAILED").contains("TypeScript 4.9.5, and the oldest"), "{result:#}");
}
