use testkit::*;

fn references(sandbox: &Sandbox, symbol: &str) -> Value {
    sandbox.call("lsp_references", json!({"symbol": symbol}))
}

#[test]
fn aliases_and_re_exports_count_but_namesakes_comments_and_strings_do_not() {
    let sandbox = sandbox!(
        r#"
        --- lib.ts
        export function pad() {}
        export default pad;
        --- index.ts
        export { pad as fill } from "./lib";
        --- app.ts
        import { fill as f } from "./index";
        import stuff from "./lib";
        f(); stuff(); // pad
        ({ pad() {} }).pad(); "pad";
        "#
    );
    let result = references(&sandbox, "lib.pad");
    let expected = ["app.ts:1:10", "app.ts:1:18", "app.ts:2:8", "app.ts:3:1", "app.ts:3:6"];
    assert_eq!(
        complete(&result),
        [&expected[..], &["index.ts:1:10", "index.ts:1:17", "lib.ts:1:17", "lib.ts:2:16"]].concat()
    );
    assert_eq!((&result["otherSymbols"], &result["commentsAndStrings"]), (&json!(2), &json!(2)));
    let uses = sandbox
        .call("lsp_references", json!({"symbol": "lib.pad", "includeDeclaration": false, "countOnly": true}));
    assert_eq!((&uses["total"], &uses["locations"]), (&json!(8), &json!([])));
}

#[test]
fn a_match_that_nothing_resolves_is_listed_apart() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export class A { ship() {} }
        export const go = (thing: any) => thing.ship();
        --- b.py
        class B:
            def send(self): ...
        def go(thing):
            thing.send()
        "
    );
    for (symbol, verified, unresolved) in
        [("ship", "a.ts:1:18", "a.ts:2:41"), ("send", "b.py:2:9", "b.py:4:11")]
    {
        let result = references(&sandbox, symbol);
        assert_eq!(
            (places(&result["locations"]), places(&result["unresolved"])),
            (vec![verified.into()], vec![unresolved.into()])
        );
        assert_eq!(result["complete"], false);
    }
}

#[test]
fn a_variable_is_no_certain_use_before_an_import_rebinds_it() {
    let sandbox = sandbox!(
        "
        --- lib.py
        class Client: ...
        --- app.py
        def make(given):
            cls = given
            if cls is None:
                from lib import Client as cls
            return cls()
        "
    );
    let result = references(&sandbox, "Client");
    assert_eq!(places(&result["locations"]), ["app.py:4:25", "app.py:4:35", "app.py:5:12", "lib.py:1:7"]);
    assert_eq!(places(&result["unresolved"]), ["app.py:2:5", "app.py:3:8"]);
}

/// Asserts the verified and the unresolved places.
#[track_caller]
fn check(sandbox: &Sandbox, symbol: &str, verified: &[&str], unresolved: &[&str]) -> Value {
    let result = references(sandbox, symbol);
    assert_eq!(result["error"], Value::Null);
    assert_eq!(places(&result["locations"]), verified, "{result:#}");
    assert_eq!(places(&result["unresolved"]), unresolved, "{result:#}");
    result
}

#[test]
fn a_python_override_may_be_reached_through_its_base() {
    let sandbox = sandbox!(
        "
        --- a.py
        import threading
        class Base:
            def __init__(self): self.size = 0
            def pay(self): ...
            def go(self): self.pay()
        class Card(Base):
            def pay(self): self.size = 9
        class Other:
            def pay(self): ...
            def refund(self): ...
        class Job(threading.Thread):
            def run(self): ...
        "
    );
    check(&sandbox, "Card.pay", &["a.py:7:9"], &["a.py:4:9", "a.py:5:24"]);
    check(&sandbox, "Base.pay", &["a.py:4:9", "a.py:5:24"], &["a.py:7:9"]);
    check(&sandbox, "Base.size", &["a.py:3:30"], &["a.py:7:25"]);
    assert_eq!(complete(&references(&sandbox, "Other.pay")), ["a.py:9:9"]);
    assert!(gaps(&references(&sandbox, "Job.run")).contains("threading.pyi"));
}

#[test]
fn a_module_that_is_loaded_whole_is_followed_or_doubted() {
    let sandbox = sandbox!(
        "
        --- page.ts
        export default function Page() {}
        export function load() {}
        export const api = { load };
        --- use.ts
        export const later = () => import('./page');
        const { load } = await import('./page');
        load();
        (await import('./page')).api.load();
        --- app.js
        function create() {}
        module.exports = create;
        --- index.js
        module.exports = require('./app');
        --- main.js
        const make = require('./index');
        make();
        const take = require('./lib').three;
        take();
        --- lib.js
        exports.three = function () {};
        "
    );
    check(&sandbox, "Page", &["page.ts:1:25"], &["use.ts:1:36"]);
    check(&sandbox, "load", &["page.ts:2:17", "page.ts:3:22", "use.ts:2:9", "use.ts:3:1"], &["use.ts:4:30"]);
    check(&sandbox, "create", &["app.js:1:10", "app.js:2:18", "main.js:1:7", "main.js:2:1"], &[]);
    check(&sandbox, "three", &["lib.js:1:9", "main.js:3:7", "main.js:3:31", "main.js:4:1"], &[]);
}

#[test]
fn a_string_that_names_a_member_is_not_mere_text() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export interface User { mail: string }
        export type Brief = Pick<User, 'mail'>;
        export const label = 'mail';
        --- a.py
        from typing import TypedDict
        class Row(TypedDict):
            price: int
        def ship(row: Row): return row['price'], getattr(row, 'ship'), {'ship': 'price'}
        "
    );
    for (symbol, quoted) in [
        ("mail", &["a.ts:2:33", "a.ts:3:23"][..]),
        ("price", &["a.py:4:33", "a.py:4:74"]),
        ("ship", &["a.py:4:56"]),
    ] {
        let result = references(&sandbox, symbol);
        let listed = [places(&result["locations"]), places(&result["unresolved"])].concat();
        assert_eq!(&listed[1..], quoted, "{result:#}");
    }
}

#[test]
fn a_python_module_is_used_by_every_form_of_import() {
    let sandbox =
        sandbox!("--- m.py\ndef f(): ...\n--- a.py\nfrom m import f\n--- b.py\nimport m as z\nz.f()");
    assert_eq!(
        complete(&sandbox.json(&["refs", "a.py:1:6"])),
        ["a.py:1:6", "b.py:1:8", "b.py:1:13", "b.py:2:1"]
    );
}

#[test]
fn a_receiver_that_is_shadowed_is_judged_at_each_place() {
    let sandbox = sandbox!(
        "
        --- lib.ts
        export function pay() {}
        --- other.ts
        export const shop = { pay: 1 };
        --- app.ts
        import { shop } from './other';
        shop.pay; shop.pay;
        export const go = (shop: any) => shop.pay();
        "
    );
    check(&sandbox, "lib.pay", &["lib.ts:1:17"], &["app.ts:3:39"]);
}

#[test]
fn packages_that_import_each_other_need_no_project_references() {
    let sandbox = sandbox!(
        r#"
        --- util/package.json
        {"name": "util-kit", "exports": {".": "./src/index.ts"}}
        --- util/tsconfig.json
        {"include": ["src"]}
        --- util/src/index.ts
        export function fmt() {}
        --- util/tool.config.ts
        import { fmt } from "./src/index";
        --- app/tsconfig.json
        {"compilerOptions": {"module": "esnext", "moduleResolution": "bundler"}}
        --- app/main.ts
        import { fmt } from "util-kit";
        "#
    );
    sandbox.root.link("node_modules/util-kit", "../util");
    assert_eq!(
        complete(&references(&sandbox, "fmt")),
        ["app/main.ts:1:10", "util/src/index.ts:1:17", "util/tool.config.ts:1:10"]
    );
}

#[test]
fn ignore_and_exclude_rules_hide_no_tracked_file() {
    let sandbox = sandbox!(
        r#"
        --- lib.py
        def pay(): ...
        --- hidden/use.py
        from lib import pay
        "#
    );
    sandbox.root.commit("Add");
    sandbox.root.add("--- .gitignore\nhidden\nout\n--- ty.toml\n[src]\nexclude = ['hidden']\n--- out/copy.py\nfrom lib import pay");
    assert_eq!(complete(&references(&sandbox, "pay")), ["hidden/use.py:1:17", "lib.py:1:5"]);
}

#[test]
fn files_that_could_not_be_searched_are_named() {
    let sandbox = sandbox!("--- a.ts\nexport function pay() {}");
    sandbox.configure("[limits]\nfile_mb = 1");
    sandbox.root.write("latin.ts", b"pay(); // \xe9");
    sandbox.root.write("huge.ts", "pay();\n".repeat(200_000));
    let result = references(&sandbox, "pay");
    assert_eq!(places(&result["locations"]), ["a.ts:1:17"]);
    for file in ["latin.ts", "huge.ts"] {
        assert_eq!(gaps(&result).matches(file).count(), 1, "{result:#}");
    }
}

#[test]
fn an_edit_is_in_the_next_answer_and_nothing_is_written() {
    let sandbox = sandbox!("--- a.ts\nexport function pay() {}\n--- a.py\ndef ship(): ...");
    sandbox.root.commit("Add");
    let mut host = sandbox.serve(&[]);
    for round in 0..4 {
        sandbox.root.write("b.ts", format!("import {{ pay }} from './a';{}", "\npay();".repeat(round)));
        sandbox.root.write("b.py", format!("from a import ship{}", "\nship()".repeat(round)));
        let before = sandbox.root.contents();
        for symbol in ["pay", "ship"] {
            assert_eq!(complete(&host.call("lsp_references", json!({"symbol": symbol}))).len(), round + 2);
        }
        assert_eq!(host.call("lsp_diagnostics", json!({}))["total"], 0);
        assert_eq!(sandbox.root.contents(), before);
    }
}

#[test]
fn an_entry_of_all_is_a_use_only_where_its_file_binds_the_symbol() {
    let sandbox = sandbox!(
        "
        --- pk/__init__.py
        from ._core import *
        __all__ = ['Cart']
        --- pk/_core.py
        __all__ = ['Cart']
        class Cart: ...
        "
    );
    let at = json!({"file": "pk/_core.py", "line": 2});
    let uses = ["pk/__init__.py:2:13", "pk/_core.py:1:13", "pk/_core.py:2:7"];
    assert_eq!(complete(&sandbox.call("lsp_references", at.clone())), uses);
    sandbox.root.add(
        "--- pk/old.py\nclass Cart: ...\n--- pk/both.py\nfrom ._core import *\nfrom .old import *\n__all__ = ['Cart']",
    );
    assert_eq!(places(&sandbox.call("lsp_references", at)["locations"]), uses);
}

#[test]
fn many_open_matches_are_counted_in_the_text_until_they_are_asked_for() {
    let sandbox = sandbox!("--- a.py\nclass Cart:\n    def total(self): ...");
    sandbox.root.write("b.py", format!("def show(anything):\n{}", "    anything.total()\n".repeat(13)));
    let text = |arguments: &str| succeed(&mut sandbox.command(&["call", "lsp_references", arguments]));
    let folded = text(r#"{"symbol":"Cart.total"}"#);
    assert!(!folded.contains("Unresolved in") && folded.contains("pass limit 14"), "{folded}");
    let listed = text(r#"{"symbol":"Cart.total","limit":14}"#);
    assert_eq!(listed.matches("anything.total()").count(), 13, "{listed}");
    assert_eq!(
        places(&sandbox.call("lsp_references", json!({"symbol": "Cart.total"}))["unresolved"]).len(),
        13
    );
}

#[test]
fn a_destructured_name_means_its_member_only_where_it_is_declared() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export interface Box { size: number }
        export function grown(box: Box) {
          const { size } = box;
          return [size + 1, { size }];
        }
        export const shrunk = (box: Box) => box.size - 1;
        --- b.ts
        import type { Box } from './a';
        export function size() {}
        export const same = ({ size }: Box) => size;
        "
    );
    let host = &mut sandbox.serve(&[]);
    let mut references = |file, line, column| complete(&host.call("lsp_references", at(file, line, column)));
    assert_eq!(references("a.ts", 4, 11), ["a.ts:3:11", "a.ts:4:11", "a.ts:4:23"]);
    let both = ["a.ts:1:24", "a.ts:3:11", "a.ts:4:11", "a.ts:4:23", "a.ts:6:41", "b.ts:3:24"];
    assert_eq!(references("a.ts", 3, 11), both);
    assert_eq!(references("b.ts", 2, 17), ["b.ts:2:17"]);
}

#[test]
fn the_importers_of_an_unpacked_variable_are_no_uses_of_its_member() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export class Box { size = 1 }
        export const { size } = new Box();
        --- b.ts
        import * as all from './a';
        import { size } from './a';
        console.log(all.size, size, new all.Box().size);
        "
    );
    let found = complete(&sandbox.call("lsp_references", at("a.ts", 1, 20)));
    assert_eq!(found, ["a.ts:1:20", "a.ts:2:16", "b.ts:3:43"]);
}
