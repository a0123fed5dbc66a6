//! TypeScript by the project's version.

use testkit::*;

use crate::{assert_clean, errors, uses};

const FLAG: &str = "--allow-workspace-typescript";
const LAX: &str = r#"
    --- node_modules/@types/node/index.d.ts
    declare var process: { env: Record<string, string> };
    --- tsconfig.json
    {"compilerOptions": {"target": "es2020", "module": "commonjs"}, "include": ["src"]}
    --- src/a.ts
    export function twice(n) { return n * 2; }
    export const port = process.env.PORT;
    import "./styles.css";
    export const wrong: number = "one";
"#;

fn with_version(fixture: &str, version: &str) -> Sandbox {
    let sandbox = sandbox!(fixture);
    sandbox.root.write("package.json", json!({"devDependencies": {"typescript": version}}).to_string());
    sandbox
}

#[test]
fn each_version_has_its_own_defaults_and_a_change_of_version_is_seen() {
    let sandbox = with_version(LAX, "^5.4.0");
    let (found, result) = errors(&sandbox);
    assert_eq!((found, gaps(&result)), (vec!["src/a.ts:4 2322".into()], "".into()));
    let note = result["notes"][0].as_str().unwrap();
    assert!(note.contains("TypeScript 5.4") && note.contains(FLAG), "{note}");

    sandbox.root.write("node_modules/typescript/package.json", r#"{"version": "7.0.2"}"#);
    let (found, result) = errors(&sandbox);
    assert_eq!(
        (&found[..2], &result["notes"]),
        (&["src/a.ts:1 7006".into(), "src/a.ts:2 2591".into()][..], &json!([]))
    );
}

#[test]
fn a_project_with_components_gets_those_defaults_too() {
    let sandbox = with_version(LAX, "5.4.5");
    sandbox.configure("[limits]\nanswer_seconds = 600");
    sandbox.root.write("src/A.vue", "<script lang='ts'>\nexport const a = 1;\n</script>\n");
    let result = sandbox.call("lsp_diagnostics", json!({"file": "src/a.ts"}));
    assert_eq!(each(&result["diagnostics"], "code"), ["2322"]);
    assert!(result["notes"][0].as_str().unwrap().starts_with("TypeScript 6"), "{result:#}");
}

#[test]
fn base_url_and_node_s_old_resolution_hold_however_the_files_are_saved() {
    let sandbox = sandbox!(
        r#"
        --- my café/tsconfig.json
        {"extends": "../shared/base", "include": ["src"]}
        --- my café/src/lib/money.ts
        export function format(n: number) { return `${n}`; }
        --- my café/src/page.ts
        import { format } from "lib/money";
        import { format as same } from "@/money";
        import { hidden } from "dep/deep";
        --- node_modules/dep/package.json
        {"exports": {".": "./index.js"}}
        --- node_modules/dep/deep.d.ts
        export const hidden: 1;
        "#
    );
    let options = r#""baseUrl": "../my café/src", "paths": {"@/*": ["lib/*"]}, "moduleResolution": "node","#;
    sandbox
        .root
        .write("shared/base.json", format!("\u{feff}// Ours.\r\n{{\"compilerOptions\": {{{options}}}}}\r\n"));
    assert_clean(&sandbox);
    let page = |line| format!("my café/src/page.ts:{line}");
    assert_eq!(uses(&sandbox, "my café/src/lib/money.ts", "format")[1..], [page(1), page(2), page(2)]);

    sandbox.root.write("shared/base.json", r#"{"compilerOptions": {"baseUrl": "${configDir}/src"}}"#);
    sandbox
        .root
        .write("my café/src/page.ts", "import { a } from 'lib/gone';\nimport { format } from '@/money';\n");
    assert_eq!(errors(&sandbox).0, [page(1) + " 2307", page(2) + " 2307"]);
}

#[test]
fn where_the_compilers_cannot_agree_the_answer_names_the_flag_and_asks_for_no_edit() {
    for (options, code, reason) in [
        (r#""module": "amd""#, "", "`module: amd`"),
        (r#""keyofStringsOnly": true"#, "", "`keyofStringsOnly`"),
        ("", "import * as run from 'dep';\nrun();", "1 error may come from `esModuleInterop`"),
    ] {
        let sandbox = with_version(
            "--- node_modules/dep/index.d.ts\ndeclare function f(): void;\ndeclare namespace f {}\nexport = f;",
            "4.9",
        );
        sandbox.root.write("tsconfig.json", format!(r#"{{"compilerOptions": {{{options}}}}}"#));
        sandbox.root.write("a.ts", code);
        let said = gaps(&errors(&sandbox).1);
        assert!(said.contains(reason) && said.contains(FLAG) && !said.contains("tsconfig"), "{said}");
    }
}

#[test]
fn a_package_that_adds_to_its_own_modules_is_read_as_node_10_s_resolution_read_it() {
    let sandbox = sandbox!(
        r#"
        --- package.json
        {"dependencies": {"fonts": "1"}}
        --- tsconfig.json
        {"compilerOptions": {"moduleResolution": "node"}}
        --- node_modules/fonts/package.json
        {"name": "fonts", "exports": {"./sans": "./dist/sans.js"}}
        --- node_modules/fonts/dist/sans.d.ts
        export {};
        --- node_modules/fonts/sans.d.ts
        export {};
        declare module "fonts/sans" { export const sans: string; }
        --- a.ts
        import { sans } from "fonts/sans";
        "#
    );
    assert_clean(&sandbox);
}

#[test]
fn a_removed_suppression_still_suppresses() {
    let sandbox =
        with_version("--- a.ts\nexport const pick = (of: { a: 1 }, key: string) => of[key];", "4.9.5");
    let config = |suppresses| json!({"compilerOptions": {"strict": true, "suppressImplicitAnyIndexErrors": suppresses}});
    sandbox.root.write("tsconfig.json", config(true).to_string());
    assert_clean(&sandbox);
    sandbox.root.write("tsconfig.json", config(false).to_string());
    assert_eq!(errors(&sandbox).0, ["a.ts:1 7053"]);
}

#[test]
fn an_installed_package_without_types_is_not_missing() {
    let sandbox = sandbox!(
        r#"
        --- node_modules/hasher/index.js
        (function (f) { module["exports"] = f() })(function () { return {} });
        --- tsconfig.json
        {"compilerOptions": {"strict": true}}
        --- a.ts
        import { hash } from "hasher";
        import { other } from "hasher/gone";
        hash();
        "#
    );
    let (found, result) = errors(&sandbox);
    assert_eq!((found, gaps(&result)), (vec!["a.ts:1 7016".into(), "a.ts:2 2307".into()], "".into()));
    assert!(!gaps(&sandbox.call("lsp_definition", at("a.ts", 3, 1))).contains("missing"));
}

#[test]
fn deno_is_not_taken_for_node() {
    let sandbox = sandbox!(
        r#"
        --- deno.jsonc
        // Deno allows comments.
        {"workspace": ["./text"], "imports": {"@/": "./src/", "@std/path": "jsr:@std/path@1"}, "compilerOptions": {"lib": ["deno.ns"]}}
        --- text/deno.json
        {"name": "@demo/text", "exports": "./mod.ts"}
        --- text/mod.ts
        export const trim = (text: string) => text.trim();
        --- src/env.ts
        export function home(server?: Deno.HttpServer): string { return Deno.cwd(); }
        --- main.ts
        import { home } from "@/env.ts";
        import { trim } from "@demo/text";
        if (import.meta.main) Deno.serve((request) => new Response(trim(home())));
        await fetch(process.env.URL);
        "#
    );
    assert_clean(&sandbox);
    assert_eq!(uses(&sandbox, "text/mod.ts", "trim"), ["main.ts:2", "main.ts:3", "text/mod.ts:1"]);

    sandbox.root.write(
        "b.ts",
        "import { join } from '@std/path';\nimport fs from 'node:fs';\nconst n: number = '';\n",
    );
    let (found, result) = errors(&sandbox);
    assert_eq!(found, ["b.ts:3 2322"]);
    assert!(gaps(&result).starts_with("No types were found for @std/path, node:fs,"), "{result:#}");
    assert!(result["notes"][0].as_str().unwrap().contains("deno check"));
}
