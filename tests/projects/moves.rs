//! A move points each import at the new file in that import's own style.

use testkit::*;

/// The lines that moving `HEADER` adds to the files other than its new one.
#[track_caller]
fn added(sandbox: &Sandbox, from: &str, to: &str) -> Vec<String> {
    let preview =
        sandbox.call("refactor_move_to_file", json!({"symbol": "HEADER", "file": from, "targetFile": to}));
    assert_eq!(preview["diagnostics"], json!([]), "{preview:#}");
    let lines = preview["diff"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix('+'));
    lines.filter(|line| line.contains(" from ")).map(Into::into).collect()
}

#[test]
fn an_alias_stays_an_alias_where_one_reaches_the_new_file() {
    let paths = r#""paths": {"@/*": ["./src/*"], "@constants": ["./src/lib/constants.ts"]}"#;
    for (options, written, to, expected) in [
        (paths, "@/lib/constants", "src/lib/headers.ts", "@/lib/headers"),
        (paths, "@/lib/constants.js", "src/http/new/headers.ts", "@/http/new/headers.js"),
        (paths, "@/lib/constants", "tools/headers.ts", "../tools/headers"),
        (paths, "./lib/constants", "src/headers.ts", "./headers"),
        (r#""paths": {"constants": ["./src/lib/constants.ts"]}"#, "constants", "src/headers.ts", "./headers"),
        (r#""baseUrl": "src", "module": "preserve""#, "lib/constants", "src/http/headers.ts", "http/headers"),
        ("", "#src/lib/constants", "src/headers.ts", "#src/headers"),
    ] {
        let sandbox =
            sandbox!("--- src/lib/constants.ts\nexport const HEADER = 'x';\nexport const OTHER = 1;");
        sandbox.root.write("package.json", r##"{"imports": {"#src/*": "./src/*.ts"}}"##);
        sandbox.root.write("tsconfig.json", format!(r#"{{"compilerOptions": {{{options}}}}}"#));
        sandbox.root.write(
            "src/api.ts",
            format!("import {{ HEADER }} from '{written}';\nexport const h = HEADER;\n"),
        );
        assert_eq!(
            added(&sandbox, "src/lib/constants.ts", to),
            [format!("import {{ HEADER }} from '{expected}';")]
        );
    }
}

#[test]
fn no_import_is_pointed_into_another_package_s_files() {
    let sandbox = sandbox!(
        r#"
        --- package.json
        {"workspaces": ["*"]}
        --- tsconfig.json
        {}
        --- core/package.json
        {"name": "core", "exports": {".": "./src/main.ts"}}
        --- core/src/main.ts
        export const HEADER = "x";
        export const OTHER = 1;
        --- app/package.json
        {"name": "app", "dependencies": {"core": "*"}}
        --- app/a.ts
        import { HEADER } from "core";
        export const h = HEADER;
        "#
    );
    let lines = added(&sandbox, "core/src/main.ts", "core/src/headers.ts");
    assert!(
        matches!(&lines[..], [only] if only.starts_with("export { HEADER } from") && only.contains("./headers")),
        "{lines:?}"
    );
}
