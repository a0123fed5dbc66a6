//! A workspace's packages lead to their sources.

use testkit::*;

use crate::{assert_clean, errors, uses};

const PACKAGES: &str = r#"
    --- .gitignore
    dist
    node_modules
    --- pk/core/package.json
    {"name": "@demo/core", "exports": {".": {"types": "./dist/index.d.ts", "default": "./dist/index.js"}, "./*": "./dist/*.js"}}
    --- pk/core/tsconfig.json
    {"compilerOptions": {"module": "nodenext", "outDir": "dist", "rootDir": "src", "paths": {"~/*": ["./src/*"]}}}
    --- pk/core/src/index.ts
    export { Mode } from "~/mode.js";
    --- pk/core/src/mode.ts
    export enum Mode { Fast, Slow }
    --- pk/cli/package.json
    {"name": "@demo/cli", "dependencies": {"@demo/core": "*"}}
    --- pk/cli/tsconfig.json
    {"compilerOptions": {"module": "nodenext", "composite": true, "outDir": "dist", "rootDir": "src"}}
    --- pk/cli/src/main.ts
    import { Mode } from "@demo/core";
    import * as deep from "@demo/core/mode";
    export const modes = [Mode.Slow, deep.Mode.Slow];
"#;
const NPM: &str = "--- package.json\n{\"workspaces\": [\"pk/*\"]}";

#[test]
fn under_each_package_manager_built_or_not() {
    let built = "--- pk/core/dist/index.d.ts\nexport enum Mode { Fast }\n--- pk/core/dist/index.js";
    for (manager, link, output) in [
        (NPM, Some("node_modules"), ""),
        (NPM, Some("node_modules"), built),
        ("--- pnpm-workspace.yaml\npackages:\n  - pk/*", Some("pk/cli/node_modules"), built),
        ("--- package.json\n{\"workspaces\": {\"packages\": [\"pk/**\"]}}\n--- .pnp.cjs\nthrow 1", None, ""),
    ] {
        let sandbox = sandbox!(PACKAGES);
        sandbox.root.add(manager).add(output);
        link.inspect(|dir| sandbox.root.link(&format!("{dir}/@demo/core"), sandbox.root.path("pk/core")));
        assert_clean(&sandbox);
        assert!(errors(&sandbox).1.to_string().contains("packages were read from their sources"));
        let expected = ["pk/cli/src/main.ts:3", "pk/cli/src/main.ts:3", "pk/core/src/mode.ts:1"];
        assert_eq!(uses(&sandbox, "pk/core/src/mode.ts", "Mode.Slow"), expected);
    }
}

#[test]
fn an_edit_or_a_rename_in_one_package_reaches_the_other_before_any_build() {
    let sandbox = sandbox!(PACKAGES);
    sandbox.root.add(NPM);
    let rename = json!({"file": "pk/core/src/mode.ts", "symbol": "Mode.Slow", "newName": "Lazy"});
    let preview = sandbox.call("refactor_rename", rename);
    assert!(preview["diff"].as_str().unwrap().contains("[Mode.Lazy, deep.Mode.Lazy]"), "{preview:#}");
    assert_eq!(preview["diagnostics"], json!([]));
    sandbox.root.write("pk/core/src/mode.ts", "export enum Mode { Fast }\n");
    assert_eq!(errors(&sandbox).0, ["pk/cli/src/main.ts:3 2339"; 2]);
}

#[test]
fn plain_javascript_under_plug_n_play_needs_no_configuration() {
    let sandbox = sandbox!(
        r#"
        --- .pnp.cjs
        --- pk/text/package.json
        {"name": "text", "main": "lib/main.js"}
        --- pk/text/lib/main.js
        export function squeeze(text) { return text; }
        --- pk/app/package.json
        {"name": "app", "dependencies": {"text": "workspace:^", "react": "19"}}
        --- pk/app/a.js
        import { squeeze } from "text";
        import { useId } from "react";
        useId(squeeze(""));
        "#
    );
    sandbox.root.add(NPM);
    assert_eq!(
        uses(&sandbox, "pk/text/lib/main.js", "squeeze"),
        ["pk/app/a.js:1", "pk/app/a.js:3", "pk/text/lib/main.js:1"]
    );
    assert!(
        gaps(&sandbox.call("lsp_definition", at("pk/app/a.js", 3, 1)))
            .contains("No types were found for react")
    );
}

#[test]
fn a_default_export_and_a_mock_are_followed_through_an_alias() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {"compilerOptions": {"paths": {"shop": ["./src/cart.ts"], "other": ["./src/shop.ts"]}}}
        --- src/cart.ts
        export default function total() {}
        export function pay() {}
        --- src/shop.ts
        export default function open() {}
        --- src/a.ts
        import sum from "shop";
        import sale from "other";
        --- src/a.test.ts
        declare const vi: any;
        vi.mock("shop", () => ({ pay: 1 }));
        "#
    );
    assert_eq!(uses(&sandbox, "src/cart.ts", "total"), ["src/a.ts:1", "src/cart.ts:1"]);
    assert_eq!(uses(&sandbox, "src/cart.ts", "pay"), ["src/a.test.ts:2", "src/cart.ts:2"]);
}

#[test]
fn a_declaration_map_leads_to_an_installed_package_s_source() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {}
        --- a.ts
        import { pay } from "shop";
        pay();
        --- node_modules/shop/package.json
        {"name": "shop", "types": "dist/index.d.ts"}
        --- node_modules/shop/src/index.ts
        export function pay() {}
        --- node_modules/shop/dist/index.d.ts
        export declare function pay(): void;
        //# sourceMappingURL=index.d.ts.map
        --- node_modules/shop/dist/index.d.ts.map
        {"version":3,"file":"index.d.ts","sources":["../src/index.ts"],"names":[],"mappings":"AAAA,wBAAgB,GAAG,SAAK"}
        "#
    );
    let found = complete(&sandbox.call("lsp_definition", at("a.ts", 2, 1)));
    assert_eq!(found, ["node_modules/shop/src/index.ts:1:17"]);
}
