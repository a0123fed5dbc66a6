use std::process::Command;

use testkit::*;

fn definition(sandbox: &Sandbox, file: &str, symbol: &str) -> Value {
    sandbox.call("lsp_definition", json!({"file": file, "symbol": symbol}))
}

/// A real environment, whose interpreter lies outside the jail, with one package.
fn environment(dir: &Tree, source: &str) {
    succeed(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&dir.0));
    let packages = succeed(
        Command::new(dir.path("bin/python")).args(["-c", "import site; print(site.getsitepackages()[0])"]),
    );
    Tree(packages.trim().into()).write("dep/__init__.py", source);
}

#[test]
fn project_references_and_paths() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {"files": [], "references": [{"path": "core"}, {"path": "app"}]}
        --- core/tsconfig.json
        {"compilerOptions": {"composite": true, "outDir": "dist"}}
        --- core/math.ts
        export const twice = (n: number) => n * 2;
        --- app/tsconfig.json
        // People leave comments here.
        {"compilerOptions": {"composite": true, "paths": {"@core/*": ["../core/*"]},}, "references": [{"path": "../core"}]}
        --- app/main.ts
        import { twice } from "@core/math";
        twice(1);
        "#
    );
    assert_eq!(
        complete(&sandbox.json(&["refs", "twice"])),
        ["app/main.ts:1:10", "app/main.ts:2:1", "core/math.ts:1:14"]
    );
}

#[test]
fn plain_javascript_with_no_configuration() {
    let sandbox = sandbox!(
        "
        --- lib.js
        function pad() {}
        module.exports = { pad };
        --- app.cjs
        const { pad } = require('./lib');
        pad();
        "
    );
    assert_eq!(
        complete(&sandbox.json(&["refs", "lib.js:1:10"])),
        ["app.cjs:1:9", "app.cjs:2:1", "lib.js:1:10", "lib.js:2:20"]
    );
}

#[test]
fn commonjs_exports_are_followed_under_any_name() {
    let sandbox = sandbox!(
        "
        --- lib.js
        function pad() {}
        module.exports = { fill: pad };
        --- index.js
        const { fill } = require('./lib');
        exports.stuff = fill;
        --- app.js
        require('./index').stuff();
        "
    );
    let expected = [
        "app.js:1:20",
        "index.js:1:9",
        "index.js:2:9",
        "index.js:2:17",
        "lib.js:1:10",
        "lib.js:2:20",
        "lib.js:2:26",
    ];
    assert_eq!(complete(&sandbox.json(&["refs", "pad"])), expected);
}

#[test]
fn a_src_layout() {
    let sandbox =
        sandbox!("--- src/shop/__init__.py\ndef pay(): ...\n--- tests/test_pay.py\nfrom shop import pay");
    assert_eq!(
        complete(&sandbox.json(&["refs", "pay"])),
        ["src/shop/__init__.py:1:5", "tests/test_pay.py:1:18"]
    );
}

#[test]
fn python_packages_find_each_other_with_no_environment() {
    let sandbox = sandbox!(
        "
        --- packages/core/pyproject.toml
        --- packages/core/src/core/__init__.py
        def pay(): ...
        --- packages/app/main.py
        from core import pay
        "
    );
    assert_eq!(
        complete(&sandbox.json(&["refs", "pay"])),
        ["packages/app/main.py:1:18", "packages/core/src/core/__init__.py:1:5"]
    );
}

#[test]
fn each_project_uses_the_environment_beside_it() {
    for namespaces in [true, false] {
        let sandbox = sandbox!(
            "--- a.py\nfrom dep import run\n--- api/a.py\nfrom dep import run\n--- jobs/a.py\nfrom dep import run"
        );
        sandbox.configure(&format!("[jail]\nnamespaces = {namespaces}"));
        let projects = [("a.py", "venv/"), ("api/a.py", "api/.venv/"), ("jobs/a.py", "jobs/venv/")];
        for (_, dir) in projects {
            environment(&Tree(sandbox.root.path(dir)), "def run(): ...");
        }
        for (file, dir) in projects {
            let found = complete(&definition(&sandbox, file, "run"));
            assert!(found[0].starts_with(dir) && found[0].ends_with("dep/__init__.py:1:5"), "{found:?}");
        }
    }
}

#[test]
fn an_outside_environment_needs_a_grant() {
    let mut sandbox = sandbox!("--- a.py\nfrom dep import run\nrun()");
    let outside = sandbox.base.path("env");
    environment(&Tree(outside.clone()), "def run(): ...");
    assert!(gaps(&definition(&sandbox, "a.py", "run")).contains("Dependencies are missing: dep."));

    let by_flag = sandbox.json(&["def", "a.py:2:1", "--read", outside.to_str().unwrap()]);
    sandbox.env.insert("VIRTUAL_ENV", outside.into());
    for result in [by_flag, definition(&sandbox, "a.py", "run")] {
        assert!(complete(&result)[0].ends_with("dep/__init__.py:1:5"));
        assert_eq!(
            (&result["locations"][0]["external"], &result["locations"][0]["text"]),
            (&json!(true), &json!("def run(): ..."))
        );
    }
}

#[test]
fn packages_above_the_root_need_a_grant() {
    let sandbox = sandbox!("--- a.ts\nimport { run } from 'dep';\nrun();");
    sandbox.base.add("--- node_modules/dep/index.d.ts\nexport function run(): void;");
    assert!(gaps(&definition(&sandbox, "a.ts", "run")).contains("Dependencies are missing: dep."));
    let granted = sandbox.json(&["def", "a.ts:2:1", "--read", "../node_modules"]);
    assert!(complete(&granted)[0].ends_with("node_modules/dep/index.d.ts:1:17"));
}

#[test]
fn configuration_above_the_root_is_no_obstacle() {
    for namespaces in [true, false] {
        let sandbox = sandbox!(
            "--- a.py\ndef pay(): ...\n--- b.py\nfrom a import pay\n--- a.ts\nexport const ship = 1;"
        );
        sandbox.configure(&format!("[jail]\nnamespaces = {namespaces}"));
        sandbox
            .base
            .add("--- pyproject.toml\n[project]\nname = 'outer'\n--- tsconfig.json\n{}\n--- .gitignore\n*");
        assert_eq!(complete(&sandbox.json(&["refs", "pay"])), ["a.py:1:5", "b.py:1:15"]);
        assert_eq!(complete(&sandbox.json(&["refs", "ship"])), ["a.ts:1:14"]);
    }
}

#[test]
fn a_broken_configuration_is_named_once() {
    for (config, content) in [
        ("tsconfig.json", r#"{"compilerOptions": {"#),
        ("tsconfig.json", r#"{"extends": "./gone.json"}"#),
        ("pyproject.toml", "[project"),
    ] {
        let file = if config.ends_with("json") { "a.ts" } else { "a.py" };
        let sandbox = sandbox!("--- a.ts\nexport const pay = 1;\n--- a.py\npay = 1");
        sandbox.root.write(config, content);
        for tool in ["lsp_diagnostics", "lsp_references"] {
            let symbol = (tool == "lsp_references").then_some("pay");
            let result = sandbox.json(&[
                "call",
                tool,
                &json!({"file": file, "symbol": symbol}).to_string(),
                "--no-daemon",
            ]);
            assert_eq!(
                gaps(&result).lines().filter(|gap| gap.contains(config)).count(),
                1,
                "{tool}: {result:#}"
            );
        }
    }
}
