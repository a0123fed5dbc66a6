use testkit::*;

use crate::{WRITES, applying, git_apply, with};

const TOOL: &str = "refactor_move_file";

fn moving(file: &str, target: &str) -> Value {
    json!({"file": file, "targetFile": target})
}

#[track_caller]
fn apply(host: &mut Host, file: &str, target: &str) {
    let answer = host.call(TOOL, applying(moving(file, target)));
    assert!(answer["applied"] == true && answer["complete"] == true, "{answer:#}");
}

/// Each file holds what it holds in the fixture.
#[track_caller]
fn holds(sandbox: &Sandbox, fixture: &str) {
    let expected = Tree(sandbox.base.path("expected"));
    let _ = std::fs::remove_dir_all(&expected.0);
    for (path, text) in expected.add(fixture).contents().into_iter().filter(|(path, _)| path.is_file()) {
        let name = path.strip_prefix(&expected.0).unwrap().to_str().unwrap();
        assert_eq!(sandbox.root.read(name), String::from_utf8(text).unwrap(), "{name}");
    }
}

/// The places that a preview leaves, as `file:line reason`.
fn left(answer: &Value) -> Vec<String> {
    let row = |it: &Value| {
        format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["reason"].as_str().unwrap())
    };
    answer["left"].as_array().unwrap_or_else(|| panic!("{answer:#}")).iter().map(row).collect()
}

#[test]
fn every_kind_of_import_follows_a_script() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        { /* aliases */ "compilerOptions": { "module": "preserve", "paths": { "@/*": ["./src/*"] } } }
        --- src/cart.ts
        import { rate } from './tax';
        export { rate as tax } from "@/tax";
        export const total = rate, worker = new URL('./tax.ts', import.meta.url);
        --- src/tax.ts
        export const rate = 2;
        --- src/all/index.ts
        export * from '../cart.js';
        --- src/till.ts
        import { total } from '@/cart';
        import * as all from './all';
        export type Cart = typeof import('./cart');
        export const later = import(`./cart`), sum = total + all.total, route = '/cart';
        --- src/till.test.ts
        declare const vi: any;
        vi.mock('./cart', () => vi.importActual('@/cart'));
        export {};
        --- old/legacy.js
        /** @type {import('../src/cart').total} */
        const cart = require('../src/cart'), path = require.resolve('../src/cart.ts');
        --- README.md
        See src/cart.ts.
        "#
    );
    sandbox.root.write("src/é b.ts", "\u{feff}import './cart';\r\n");
    let mut host = sandbox.serve(WRITES);
    let preview = host.call(TOOL, moving("src/cart.ts", "src/shop/basket.ts"));
    assert_eq!(left(&preview), ["README.md:1 comment or string"]);
    apply(&mut host, "src/cart.ts", "src/shop/basket.ts");
    assert!(!sandbox.root.path("src/cart.ts").exists());
    assert_eq!(sandbox.root.read("src/é b.ts"), "\u{feff}import './shop/basket';\r\n");
    holds(
        &sandbox,
        r#"
        --- src/shop/basket.ts
        import { rate } from '../tax';
        export { rate as tax } from "@/tax";
        export const total = rate, worker = new URL('../tax.ts', import.meta.url);
        --- src/all/index.ts
        export * from '../shop/basket.js';
        --- src/till.ts
        import { total } from '@/shop/basket';
        import * as all from './all';
        export type Cart = typeof import('./shop/basket');
        export const later = import(`./shop/basket`), sum = total + all.total, route = '/cart';
        --- src/till.test.ts
        declare const vi: any;
        vi.mock('./shop/basket', () => vi.importActual('@/shop/basket'));
        export {};
        --- old/legacy.js
        /** @type {import('../src/shop/basket').total} */
        const cart = require('../src/shop/basket'), path = require.resolve('../src/shop/basket.ts');
        "#,
    );
    apply(&mut host, "src/all", "src/shop/every");
    assert!(!sandbox.root.path("src/all").exists());
    assert!(sandbox.root.read("src/till.ts").contains("all from './shop/every';"));
    assert_eq!(sandbox.root.read("src/shop/every/index.ts"), "export * from '../basket.js';\n");
}

#[test]
fn every_kind_of_import_follows_a_python_module() {
    let sandbox = sandbox!(
        r#"
        --- src/shop/__init__.py
        from .cart import total
        --- src/shop/cart.py
        from . import tax
        from .tax import RATE
        def total(): return tax.RATE + RATE
        --- src/shop/tax.py
        RATE = 2
        --- src/shop/till.py
        from . import cart, tax  # both
        def pay():
            from shop import cart as c
            return c.total() + cart.total() + tax.RATE
        --- tests/test_cart.py
        import importlib, shop.cart
        from unittest import mock
        import shop.cart as alias
        @mock.patch("shop.cart.total")
        @mock.patch("shop.till.cart.total")
        def test_it(a, b):
            assert importlib.import_module("shop.cart") is shop.cart is alias
        "#
    );
    let mut host = sandbox.serve(WRITES);
    apply(&mut host, "src/shop/cart.py", "src/shop/core/basket.py");
    assert_eq!(sandbox.root.read("src/shop/core/__init__.py"), "");
    holds(
        &sandbox,
        r#"
        --- src/shop/__init__.py
        from .core.basket import total
        --- src/shop/core/basket.py
        from .. import tax
        from ..tax import RATE
        def total(): return tax.RATE + RATE
        --- src/shop/till.py
        from . import tax  # both
        from .core import basket as cart
        def pay():
            from shop.core import basket as c
            return c.total() + cart.total() + tax.RATE
        --- tests/test_cart.py
        import importlib, shop.core.basket
        from unittest import mock
        import shop.core.basket as alias
        @mock.patch("shop.core.basket.total")
        @mock.patch("shop.till.cart.total")
        def test_it(a, b):
            assert importlib.import_module("shop.core.basket") is shop.core.basket is alias
        "#,
    );
    apply(&mut host, "src/shop", "src/store");
    let test = sandbox.root.read("tests/test_cart.py");
    assert!(!test.contains("shop") && test.contains(" is store.core.basket is alias"), "{test}");
    let script = "import test_cart, store.till; test_cart.test_it(); assert store.till.pay() == 10";
    let mut python = std::process::Command::new("python3");
    succeed(python.args(["-Bc", script]).env("PYTHONPATH", "src:tests").current_dir(&sandbox.root.0));
}

#[test]
fn what_cannot_be_rewritten_is_listed_and_leaves_the_move_incomplete() {
    let sandbox = sandbox!(
        r#"
        --- package.json
        { "bin": "dist/cli.js", "dependencies": { "next": "1" } }
        --- lib/cli.js
        module.exports = 1;
        --- lib/data.js
        module.exports = __dirname + '/rows.txt';
        --- lib/load.js
        module.exports = (name) => require(`./plugins/${name}`);
        --- lib/plugins/csv.js
        --- lib/plain.js
        module.exports = ['lib/*', '/plain'];
        --- lib/mocked.js
        --- lib/__mocks__/mocked.js
        --- lib/listed.js
        --- lint.json
        { "files": ["lib/l*.js"] }
        --- pages/home.js
        --- pyproject.toml
        [project.scripts]
        shop = "shop.cli:run"
        --- shop/__init__.py
        --- shop/cli.py
        def run(): ...
        --- shop/files.py
        HERE = __file__
        --- shop/load.py
        import importlib
        def load(name): return importlib.import_module(f"shop.plugins.{name}")
        --- shop/plugins/__init__.py
        --- shop/plugins/xml.py
        --- shop/base.py
        --- shop/user.py
        from . import base
        --- shop/web/__init__.py
        from ..user import base as b
        --- shop/models.py
        from django.db import models
        "#
    );
    let mut host = sandbox.serve(WRITES);
    let before = sandbox.root.contents();
    for (file, target, expected) in [
        ("lib/cli.js", "lib/main.js", "package.json:1 in-setting"),
        ("lib/data.js", "lib/deep/data.js", "lib/data.js:1 own-path"),
        ("lib/plugins/csv.js", "lib/csv.js", "lib/load.js:1 computed"),
        ("lib/plain.js", "lib/plugins/plain.js", "lib/load.js:1 computed"),
        ("lib/listed.js", "lib/other.js", "lint.json:1 computed"),
        ("lib/mocked.js", "lib/faked.js", "lib/__mocks__/mocked.js may belong"),
        ("pages/home.js", "pages/start.js", "by next"),
        ("lib/plain.js", "lib/plain.test.js", "is a test"),
        ("shop/cli.py", "shop/main.py", "pyproject.toml:2 in-setting"),
        ("shop/files.py", "shop/plugins/files.py", "shop/files.py:1 own-path"),
        ("shop/plugins/xml.py", "shop/xml.py", "shop/load.py:2 computed"),
        ("shop/base.py", "shop/web/base.py", "form a circle"),
        ("shop/base.py", "shop/os,base.py", "shop/user.py:1 unresolved"),
        ("shop/models.py", "shop/tables.py", "by Django"),
    ] {
        let answer = host.call(TOOL, moving(file, target));
        let told = format!("{}\n{}", left(&answer).join("\n"), gaps(&answer));
        assert!(answer["complete"] == false && told.contains(expected), "{file}: {told}");
        failure(&host.call(TOOL, applying(moving(file, target))), "REFACTORING_REFUSED");
    }
    assert_eq!(sandbox.root.contents(), before);
    apply(&mut host, "lib/plain.js", "lib/simple.js");
    apply(&mut host, "lib/data.js", "lib/rows.js");
    apply(&mut host, "shop/base.py", "shop/ground.py");
}

#[test]
fn a_target_that_is_taken_secret_or_outside_is_refused() {
    let sandbox =
        sandbox!("--- a.ts\nexport {};\n--- b.ts\nimport './a';\n--- dir/c.ts\n--- main.go\n--- .env\nA=1");
    sandbox.root.commit("start");
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    for (file, target, code) in [
        ("a.ts", "b.ts", "REFACTORING_REFUSED"),
        ("a.ts", "dir", "REFACTORING_REFUSED"),
        ("a.ts", "a.py", "REFACTORING_REFUSED"),
        ("a.ts", "node_modules/a.ts", "REFACTORING_REFUSED"),
        ("a.ts", ".git/a.ts", "PATH_IS_SECRET"),
        ("a.ts", ".env.local", "PATH_IS_SECRET"),
        (".env", "env.txt", "PATH_IS_SECRET"),
        ("a.ts", "../a.ts", "PATH_OUTSIDE_WORKSPACE_BOUNDARY"),
        ("a.ts", "a';run();'.ts", "INVALID_ARGUMENT"),
        ("dir", "dir/inner", "INVALID_ARGUMENT"),
        ("none.ts", "some.ts", "FILE_NOT_FOUND"),
        ("main.go", "cmd/main.go", "UNSUPPORTED_LANGUAGE"),
    ] {
        let forced = with(applying(moving(file, target)), json!({"force": true}));
        let answer = host.call(TOOL, forced);
        assert_eq!(answer["error"]["code"], code, "{file} to {target}: {answer}");
    }
    assert_eq!(sandbox.root.contents(), before);
}

#[test]
fn git_applies_a_move_that_the_writer_refuses_from_a_root_within_a_repository() {
    let sandbox = sandbox!(
        "--- app/ui/view.js\nrequire('./rows.json');\n--- app/ui/rows.json\n[]\n--- app/use.js\nrequire('./ui/view');"
    );
    sandbox.root.write("app/ui/dot.png", [0, 255, 0]);
    sandbox.root.commit("start");
    let call = |arguments: Value| {
        let root = sandbox.root.path("app");
        let flags = ["--root", root.to_str().unwrap(), "--allow-writes"];
        sandbox.json(&[&["call", TOOL, &arguments.to_string()], &flags[..]].concat())
    };
    assert!(failure(&call(applying(moving("ui", "views"))), "REFACTORING_REFUSED").contains("git apply"));
    let preview = call(moving("ui", "views"));
    assert_eq!(preview["notSource"], json!(["views/dot.png", "views/rows.json"]), "{preview:#}");
    assert_eq!(preview["directory"], sandbox.root.0.to_str().unwrap());
    git_apply(&sandbox, &preview);
    assert_eq!(std::fs::read(sandbox.root.path("app/views/dot.png")).unwrap(), [0, 255, 0]);
    holds(&sandbox, "--- app/views/rows.json\n[]\n--- app/use.js\nrequire('./views/view');");
}

#[test]
fn the_bridge_sees_a_component_in_its_new_directory_and_offers_fixes() {
    let sandbox = sandbox!(
        r#"
        --- package.json
        { "dependencies": { "vue": "3" } }
        --- tsconfig.json
        { "compilerOptions": { "module": "preserve" }, "include": ["src"] }
        --- src/sums.ts
        export const total = 1, rate = 2;
        --- src/Row.vue
        <script setup lang="ts">
        import { rate } from './sums';
        console.log(rate, total, (import.meta as any).env);
        </script>
        --- src/App.vue
        <script setup lang="ts">
        import Row from './Row.vue';
        </script>
        <template><Row/></template>
        "#
    );
    sandbox.configure("[limits]\nanswer_seconds = 600");
    let mut host = sandbox.serve(WRITES);
    let fixed = host.call("refactor_fix", applying(json!({"file": "src/Row.vue", "line": 3})));
    assert_eq!(fixed["applied"], true, "{fixed:#}");
    apply(&mut host, "src/Row.vue", "src/ui/Row.vue");
    assert!(sandbox.root.read("src/ui/Row.vue").contains("import { rate, total } from '../sums';"));
    assert!(sandbox.root.read("src/App.vue").contains("import Row from './ui/Row.vue';"));
}

#[test]
fn a_new_name_that_hides_another_module_is_a_gap() {
    let sandbox = sandbox!(
        "
        --- main.js
        require('./config');
        --- config.json
        {}
        --- util.js
        exports.a = 1;
        --- helpers.py
        --- store.py
        "
    );
    let mut host = sandbox.serve(&[]);
    assert_eq!(left(&host.call(TOOL, moving("util.js", "config.js"))), ["main.js:1 unresolved"]);
    for (target, gap) in [("random.py", "a standard module"), ("store/helpers.py", "a module beside it")] {
        let answer = host.call(TOOL, moving("helpers.py", target));
        assert!(gaps(&answer).contains(gap), "{answer:#}");
    }
}
