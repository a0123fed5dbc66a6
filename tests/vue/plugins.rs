//! A repository that names code for the server to load, in every place that one can.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use testkit::*;

use crate::patient;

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

#[test]
fn no_code_of_the_repository_loads() {
    let sandbox = patient(REPOSITORY);
    let markers = sandbox.base.path("markers");
    fs::create_dir(&markers).unwrap();
    for file in LOADED.iter().chain(&OTHERS) {
        // The jail would stop the write alone, so in there the module ends the server.
        let marker = json!(markers.join(file.replace('/', " ")));
        let code = format!("try {{ require('fs').writeFileSync({marker}, '') }} catch {{ process.exit(7) }}");
        sandbox.root.write(file, code);
    }
    let marked = || -> BTreeSet<_> {
        fs::read_dir(&markers)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().to_str().unwrap().replace(' ', "/"))
            .collect()
    };

    let mut host = sandbox.serve(&[]);
    assert_eq!(complete(&host.call("lsp_references", at("a.ts", 1, 14))), ["App.vue:2:34", "a.ts:1:14"]);
    let diagnostics = host.call("lsp_diagnostics", json!({}));
    assert!(gaps(&diagnostics).contains("left out ./options.cjs, vue-plugin"), "{diagnostics:#}");
    assert_eq!(sandbox.json(&["daemon", "status"])["restarts"], 0);
    assert_eq!(marked(), BTreeSet::new());

    open_in_unjailed_tsserver(&sandbox);
    assert_eq!(marked(), LOADED.map(String::from).into());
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
