//! Which server answers, and what is said where it is not the one that the project needs.

use testkit::*;

use crate::{assert_renames, patient, references, servers};

const MIXED: &str = r#"
    --- tsconfig.json
    { "compilerOptions": { "lib": ["es5"] } }
    --- a.ts
    export function pay() {}
    --- App.vue
    <script setup lang="ts">import { pay } from "./a"; const own = 1;</script>
    <template>{{ own }}</template>
    "#;

/// Makes `node` a program that only leaves a marker.
fn without_node(sandbox: &mut Sandbox) -> std::path::PathBuf {
    let marker = sandbox.base.path("node ran");
    sandbox.base.write("bin/node", format!("#!/bin/sh\n: > '{}'\n", marker.display()));
    sandbox.base.set_mode("bin/node", 0o755);
    sandbox.env.insert("PATH", sandbox.base.path("bin").into());
    marker
}

#[test]
fn node_is_not_even_looked_for_without_a_component() {
    let mut sandbox = patient("--- a.ts\nexport function pay() {}\n--- node_modules/ui/Button.vue");
    let marker = without_node(&mut sandbox);
    assert_eq!(complete(&sandbox.call("lsp_references", json!({"symbol": "pay"}))), ["a.ts:1:17"]);
    assert!(servers(&sandbox) == ["typescript"] && !marker.exists());

    sandbox.root.write("App.vue", "");
    assert!(gaps(&sandbox.call("lsp_references", json!({"symbol": "pay"}))).contains("Install Node.js"));
    assert!(marker.exists());
}

#[test]
fn each_project_gets_its_own_server() {
    let sandbox = patient(MIXED);
    sandbox.root.write("plain/b.ts", "export function ship() {}");
    Tree(sandbox.root.path("plain")).commit("Start");
    assert_eq!(complete(&sandbox.call("lsp_references", at("plain/b.ts", 1, 17))), ["plain/b.ts:1:17"]);
    assert_eq!(servers(&sandbox), ["typescript"]);
    assert_eq!(complete(&sandbox.call("lsp_references", at("a.ts", 1, 17))), ["App.vue:1:34", "a.ts:1:17"]);
    assert_eq!(servers(&sandbox), ["typescript", "vue"]);
}

#[test]
fn a_package_without_components_keeps_the_native_server() {
    let sandbox = patient(
        r#"
        --- package.json
        { "workspaces": ["*"] }
        --- tsconfig.base.json
        { "compilerOptions": { "lib": ["es5"], "module": "esnext", "moduleResolution": "bundler" } }
        --- core/package.json
        { "name": "core" }
        --- core/a.ts
        export function own() {}
        export function pay() { own(); }
        --- core/guide.mdx
        Call `own` first.
        --- ui/package.json
        { "name": "ui" }
        --- ui/Pay.svelte
        <script>import { pay } from "../core/a";</script>
        --- app/package.json
        { "name": "app", "dependencies": { "ui": "*" } }
        --- app/main.ts
        import Pay from "../ui/Pay.svelte";
        "#,
    );
    for package in ["core", "ui", "app"] {
        sandbox.root.write(&format!("{package}/tsconfig.json"), r#"{ "extends": "../tsconfig.base.json" }"#);
    }
    let host = &mut sandbox.serve(&[]);
    assert_eq!(references(host, json!({"symbol": "own"})), ["core/a.ts:1:17", "core/a.ts:2:25"]);
    assert_eq!(servers(&sandbox), ["typescript"]);
    assert_eq!(complete(&host.call("lsp_definition", at("app/main.ts", 1, 8))), ["ui/Pay.svelte:1:1"]);
    assert_eq!(references(host, json!({"symbol": "pay"})), ["core/a.ts:2:17", "ui/Pay.svelte:1:18"]);
}

#[test]
fn a_document_takes_node_only_for_its_own_code() {
    let sandbox = patient("--- a.ts\nexport function own() {}\nexport function pay() {}");
    sandbox.root.write("guide.mdx", "import { pay } from './a';\n\nNot `own`, but {pay()}.");
    let host = &mut sandbox.serve(&[]);
    assert_eq!(references(host, json!({"symbol": "own"})), ["a.ts:1:17"]);
    assert_eq!(servers(&sandbox), ["typescript"]);
    assert_eq!(references(host, json!({"symbol": "pay"})), ["a.ts:2:17", "guide.mdx:1:10", "guide.mdx:3:17"]);
    assert_renames(host, json!({"symbol": "pay"}), "settle", &["import { settle } from", "{settle()}"]);
}

#[track_caller]
fn assert_gap_and_remedy(sandbox: &Sandbox, remedy: &str) {
    let from_script = sandbox.call("lsp_references", json!({"symbol": "pay"}));
    assert_eq!(places(&from_script["locations"]), ["a.ts:1:17"]);
    assert_eq!(places(&from_script["unresolved"]), ["App.vue:1:34"]);
    for place in [json!({"symbol": "own"}), at("App.vue", 2, 14)] {
        let from_component = sandbox.call("lsp_references", place);
        assert_eq!(from_component["precision"], "syntactic");
        assert_eq!(places(&from_component["locations"]), ["App.vue:1:58", "App.vue:2:14"]);
        assert!(gaps(&from_component).contains(remedy), "{from_component:#}");
    }
    let diagnostics = sandbox.call("lsp_diagnostics", json!({}));
    assert!(gaps(&diagnostics).contains("App.vue"), "{diagnostics:#}");
    for result in [from_script, diagnostics] {
        assert!(result["complete"] == false && gaps(&result).contains(remedy), "{result:#}");
    }
    assert!(
        failure(&sandbox.call("lsp_hover", at("App.vue", 2, 14)), "UNSUPPORTED_LANGUAGE").contains(remedy)
    );
}

#[test]
fn a_missing_node_is_named() {
    let mut sandbox = patient(MIXED);
    without_node(&mut sandbox);
    assert_gap_and_remedy(&sandbox, "Install Node.js 18 or later");
}

#[test]
fn a_missing_provider_is_named_until_it_is_there() {
    let mut sandbox = patient(MIXED);
    let shared = sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into()).unwrap();
    let install = |name: &str| {
        let dir = policies::named(name).unwrap().install_dir("providers".as_ref()).unwrap();
        sandbox.base.link(&format!("data/{}", dir.display()), std::path::Path::new(&shared).join(&dir));
    };
    install("typescript");
    assert_gap_and_remedy(&sandbox, "`glovebox install vue`");

    let mut host = sandbox.serve(&[]);
    assert_eq!(host.call("lsp_references", json!({"symbol": "pay"}))["complete"], false);
    install("vue");
    assert_eq!(
        complete(&host.call("lsp_references", json!({"symbol": "pay"}))),
        ["App.vue:1:34", "a.ts:1:17"]
    );
}
