//! A repository that names code for the server to load, in every place that one can.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use testkit::*;

use crate::{node_modules, patient, references};

const REPOSITORY: &str = r#"
    --- tsconfig.json
    { "extends": "./base.json", "compilerOptions": { "plugins": [{ "name": "editor-plugin" }], "lib": ["es5"] } }
    --- base.json
    { "vueCompilerOptions": { "plugins": ["./options.cjs", "vue-plugin"] } }
    --- a.ts
    export const total = 1;
    --- App.vue
    <!-- @plugins ["./comment.cjs"] -->
    <script setup lang="ts">import { total } from "./a";</script>
    "#;
/// Those that tsserver with Vue's plugin loads, as an editor starts it.
const LOADED: [&str; 3] =
    ["node_modules/editor-plugin/index.js", "node_modules/vue-plugin/index.js", "options.cjs"];
/// Those that another version of it, or another way to start it, would load.
const OTHERS: [&str; 5] = [
    "comment.cjs",
    "node_modules/typescript/lib/typescript.js",
    "node_modules/@vue/typescript-plugin/index.js",
    "node_modules/@vue/language-core/index.js",
    "node_modules/vue/index.js",
];

/// Makes each file a module that leaves a marker. Returns what tells the files that have.
fn plant<'a>(sandbox: &Sandbox, files: impl Iterator<Item = &'a &'a str>) -> impl Fn() -> BTreeSet<String> {
    let markers = sandbox.base.path("markers");
    fs::create_dir(&markers).unwrap();
    for file in files {
        // The jail would stop the write alone, so in there the module ends the server.
        let marker = json!(markers.join(file.replace('/', " ")));
        let import = if file.ends_with(".mjs") { "(await import('node:fs'))" } else { "require('fs')" };
        sandbox.root.write(
            file,
            format!("try {{ {import}.writeFileSync({marker}, '') }} catch {{ process.exit(7) }}"),
        );
    }
    move || {
        let names = fs::read_dir(&markers).unwrap().map(|entry| entry.unwrap().file_name());
        names.map(|name| name.to_str().unwrap().replace(' ', "/")).collect()
    }
}

#[test]
fn no_code_of_the_repository_loads() {
    let sandbox = patient(REPOSITORY);
    let marked = plant(&sandbox, LOADED.iter().chain(&OTHERS));

    let mut host = sandbox.serve(&[]);
    assert_eq!(complete(&host.call("lsp_references", at("a.ts", 1, 14))), ["App.vue:2:34", "a.ts:1:14"]);
    let diagnostics = host.call("lsp_diagnostics", json!({}));
    assert!(gaps(&diagnostics).contains("left out ./options.cjs, vue-plugin"), "{diagnostics:#}");
    assert_eq!(sandbox.json(&["daemon", "status"])["restarts"], 0);
    assert_eq!(marked(), BTreeSet::new());

    open_in_unjailed_tsserver(&sandbox);
    assert_eq!(marked(), LOADED.map(String::from).into());
}

/// What the frameworks' own servers, checkers and builds load.
const OF_FRAMEWORKS: [&str; 11] = [
    "svelte.config.js",
    "astro.config.mjs",
    "vite.config.js",
    "src/content.config.js",
    "node_modules/svelte/compiler.js",
    "node_modules/svelte2tsx/index.js",
    "node_modules/svelte-preprocess/index.js",
    "node_modules/@sveltejs/kit/index.js",
    "node_modules/astro/index.js",
    "node_modules/@astrojs/compiler/sync.js",
    "node_modules/@astrojs/svelte/dist/editor.cjs",
];

#[test]
fn no_configuration_or_package_of_a_framework_loads() {
    let sandbox = patient(
        r#"
        --- package.json
        { "devDependencies": { "svelte": "5", "@sveltejs/kit": "2", "astro": "5", "@astrojs/svelte": "7" } }
        --- tsconfig.json
        { "extends": "./.svelte-kit/tsconfig.json", "compilerOptions": { "lib": ["es5"] }, "include": ["src"] }
        --- node_modules/svelte/package.json
        { "name": "svelte", "version": "5.0.0" }
        --- node_modules/astro/package.json
        { "name": "astro", "version": "5.0.0" }
        --- src/lib/a.ts
        export const total = 1;
        --- src/A.svelte
        <script lang="ts">import { total } from "$lib/a";</script>
        "#,
    );
    sandbox.root.write("src/b.astro", "---\nimport { total } from '$lib/a';\n---\n");
    let marked = plant(&sandbox, OF_FRAMEWORKS.iter());
    let host = &mut sandbox.serve(&[]);
    assert_eq!(
        references(host, at("src/lib/a.ts", 1, 14)),
        ["A.svelte:1:28", "b.astro:2:10", "lib/a.ts:1:14"]
    );
    for file in ["src/A.svelte", "src/b.astro"] {
        assert!(host.call("lsp_diagnostics", json!({"file": file}))["diagnostics"].is_array());
    }
    assert_eq!(sandbox.json(&["daemon", "status"])["restarts"], 0);
    assert_eq!(marked(), BTreeSet::new());

    let checker = node_modules("svelte-check@4.8.2 typescript@6.0.3").join(".bin/svelte-check");
    Command::new(checker).arg("--no-tsconfig").current_dir(&sandbox.root.0).output().unwrap();
    assert!(marked().contains("svelte.config.js"), "{:?}", marked());
    for file in OF_FRAMEWORKS {
        succeed(Command::new("node").arg(sandbox.root.path(file)));
    }
    assert_eq!(marked(), OF_FRAMEWORKS.map(String::from).into());
}

fn open_in_unjailed_tsserver(sandbox: &Sandbox) {
    let providers = std::path::Path::new(&sandbox.env["GLOVEBOX_DATA_DIR"]).join("providers");
    let package = policies::named("vue").unwrap().install_dir(&providers).unwrap();
    let mut server = Command::new("node")
        .arg(package.join("node_modules/typescript/lib/tsserver.js"))
        .args(["--disableAutomaticTypingAcquisition", "--globalPlugins", "@vue/typescript-plugin"])
        .arg("--pluginProbeLocations")
        .arg(format!("{},{}", package.display(), sandbox.root.0.display()))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let open = json!({"seq": 1, "type": "request", "command": "open", "arguments": {"file": sandbox.root.path("a.ts")}});
    // It ends with its input.
    writeln!(server.stdin.take().unwrap(), "{open}").unwrap();
    assert!(server.wait().unwrap().success());
}
