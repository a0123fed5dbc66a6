use testkit::*;

use crate::{WRITES, applying, git_apply, renaming, with};

/// Renames what `at` points to, which must give `expected`, and then renames it back.
#[track_caller]
fn check(sandbox: &Sandbox, host: &mut Host, at: Value, [old, new]: [&str; 2], expected: &str) {
    let before = sandbox.root.contents();
    let preview = host.call("refactor_rename", with(at.clone(), renaming(old, new)));
    assert!(preview["complete"] == true && preview["diagnostics"] == json!([]), "{preview:#}");
    assert_eq!(sandbox.root.contents(), before);
    git_apply(sandbox, &preview);
    let renamed = sandbox.root.contents();
    sandbox.root.add(expected);
    assert!(sandbox.root.contents() == renamed, "{}", preview["diff"].as_str().unwrap());
    let back = host.call("refactor_rename", applying(with(at, renaming(new, old))));
    assert!(back["applied"] == true && sandbox.root.contents() == before, "{back:#}");
}

#[test]
fn typescript_keeps_shorthands_and_aliases_right_across_packages() {
    let sandbox = sandbox!(
        "
        --- lib/tsconfig.json
        {}
        --- lib/a.ts
        export const tax = 1; // the tax
        export const rates = { tax };
        export interface Item { cost: number }
        --- lib/index.ts
        export { tax, rates, type Item } from './a';
        --- app/tsconfig.json
        {}
        --- app/main.ts
        import { tax, tax as duty, rates, type Item } from '../lib';
        const cost = tax + duty + rates.tax;
        export const item: Item = { cost };
        export function f({ cost }: Item, { length }: string) {
          return cost + length + item['cost']; }
        "
    );
    let host = &mut sandbox.serve(WRITES);
    let expected = "
        --- lib/a.ts
        export const levy = 1; // the tax
        export const rates = { tax: levy };
        export interface Item { cost: number }
        --- lib/index.ts
        export { levy, rates, type Item } from './a';
        --- app/main.ts
        import { levy, levy as duty, rates, type Item } from '../lib';
        const cost = levy + duty + rates.tax;
        export const item: Item = { cost };
        export function f({ cost }: Item, { length }: string) {
          return cost + length + item['cost']; }
    ";
    check(&sandbox, host, json!({"file": "app/main.ts", "line": 2, "column": 14}), ["tax", "levy"], expected);
    let (a, main) = (sandbox.root.read("lib/a.ts"), sandbox.root.read("app/main.ts"));
    let changed = main.replace("{ cost }", "{ price: cost }").replace("'cost'", "'price'");
    let expected = format!("--- lib/a.ts\n{}--- app/main.ts\n{changed}", a.replace("cost", "price"));
    check(&sandbox, host, json!({"file": "lib/a.ts", "line": 3}), ["cost", "price"], &expected);
    let expected = format!("--- app/main.ts\n{}", main.replace("duty", "toll"));
    check(&sandbox, host, json!({"file": "app/main.ts", "line": 2}), ["duty", "toll"], &expected);
    let expected = format!(
        "--- app/main.ts\n{}",
        main.replace("{ length", "{ length: size").replace("+ length", "+ size")
    );
    check(&sandbox, host, json!({"file": "app/main.ts", "line": 5}), ["length", "size"], &expected);
}

#[test]
fn a_destructured_name_is_its_variable() {
    let sandbox = sandbox!("--- a.ts\nexport const f = ({ length }: string) => length;");
    let arguments = json!({"file": "a.ts", "line": 1, "column": 21, "newName": "size"});
    git_apply(&sandbox, &sandbox.call("refactor_rename", arguments));
    assert_eq!(sandbox.root.read("a.ts"), "export const f = ({ length: size }: string) => size;\n");
}

#[test]
fn a_member_and_the_variables_that_unpack_it_are_renamed_apart() {
    let project = |[member, local, exported]: [&str; 3]| {
        let pair = |key: &str, value: &str| if key == value { key.into() } else { format!("{key}: {value}") };
        let (inner, outer) = (pair(member, local), pair(member, exported));
        format!(
            "--- a.ts
export interface Box {{ {member}: number }}
export const {{ {outer} }}: Box = {{ {member}: 1 }};
export function grown({{ {inner} }}: Box) {{ return {local} + 1; }}
--- b.ts
import {{ {exported}, grown }} from './a';
grown({{ {outer} }});
console.log({exported});"
        )
    };
    let sandbox = sandbox!(&format!("--- tsconfig.json\n{{}}\n{}", project(["size"; 3])));
    let host = &mut sandbox.serve(&[]);
    for (line, column, names) in [
        (1, 24, ["bulk", "size", "size"]),
        (3, 25, ["size", "bulk", "size"]),
        (3, 47, ["size", "bulk", "size"]),
        (2, 16, ["size", "size", "bulk"]),
    ] {
        let preview =
            host.call("refactor_rename", with(at("a.ts", line, column), json!({"newName": "bulk"})));
        assert!(preview["complete"] == true && preview["diagnostics"] == json!([]), "{preview:#}");
        git_apply(&sandbox, &preview);
        let renamed = sandbox.root.contents();
        sandbox.root.add(&project(names));
        assert!(sandbox.root.contents() == renamed, "{}", preview["diff"].as_str().unwrap());
        sandbox.root.add(&project(["size"; 3]));
    }
}

#[test]
fn an_imported_name_in_a_shorthand_is_its_export() {
    let sandbox =
        sandbox!("--- a.js\nexport const tax = 1;\n--- b.js\nimport { tax } from './a.js';\nf({ tax });");
    let host = &mut sandbox.serve(&[]);
    assert_eq!(complete(&host.call("lsp_definition", at("b.js", 2, 5))), ["a.js:1:14"]);
    git_apply(&sandbox, &host.call("refactor_rename", with(at("b.js", 2, 5), json!({"newName": "levy"}))));
    assert_eq!(sandbox.root.read("a.js"), "export const levy = 1;\n");
    assert_eq!(sandbox.root.read("b.js"), "import { levy } from './a.js';\nf({ tax: levy });\n");
}

#[test]
fn commonjs_exports_follow() {
    let sandbox = sandbox!(
        "
        --- a.js
        function tax() {}
        module.exports = { tax };
        --- b.js
        const { tax } = require('./a');
        tax();
        require('./a').tax();
        "
    );
    let expected = ["a.js", "b.js"].map(|file| format!("--- {file}\n{}", sandbox.root.read(file))).concat();
    let at = json!({"file": "a.js", "line": 1});
    check(&sandbox, &mut sandbox.serve(WRITES), at, ["tax", "levy"], &expected.replace("tax", "levy"));
}

#[test]
fn either_side_of_a_shorthand_is_renamed_alone_and_an_unused_export_follows() {
    let project = |variable: &str, pair: &str, property: &str| {
        format!(
            "--- a.js\nconst {variable} = 1;\nconst rates = {{ {pair} }};\nrates.{property};\nexport {{ {variable} }};"
        )
    };
    let sandbox = sandbox!(&project("tax", "tax", "tax"));
    let host = &mut sandbox.serve(WRITES);
    check(
        &sandbox,
        host,
        json!({"file": "a.js", "line": 1}),
        ["tax", "levy"],
        &project("levy", "tax: levy", "tax"),
    );
    check(
        &sandbox,
        host,
        json!({"file": "a.js", "line": 3}),
        ["tax", "levy"],
        &project("tax", "levy: tax", "levy"),
    );
}

#[test]
fn python_keeps_keywords_exports_and_overrides_right() {
    const PROJECT: &str = "
        --- shop/__init__.py
        from .core import Base as Base, charge
        __all__ = ['Base', 'charge']
        --- shop/core.py
        def charge(cents: int) -> int:
            return cents
        class Base:
            def settle(self) -> None: ...
        --- app.py
        import shop
        from shop import Base, charge as bill
        class Left(Base):
            def settle(self) -> None:
                super().settle()
        class Right(Base):
            def settle(self) -> None: ...
        bill(cents=shop.charge(cents=1))
        Right().settle()
    ";
    let sandbox = sandbox!(PROJECT);
    let host = &mut sandbox.serve(WRITES);
    for (file, line, names) in [
        ("shop/core.py", 1, ["charge", "collect"]),
        ("shop/core.py", 1, ["cents", "amount"]),
        ("shop/core.py", 3, ["Base", "Root"]),
        ("app.py", 4, ["settle", "close"]),
        ("app.py", 8, ["bill", "invoice"]),
    ] {
        check(
            &sandbox,
            host,
            json!({"file": file, "line": line}),
            names,
            &PROJECT.replace(names[0], names[1]),
        );
    }
}

#[test]
fn bad_names_and_collisions_are_refused() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export function one(p: number) { return ((inner: number) => inner + p + parseInt('1'))(1); }
        export const two = 2, three = 3;
        export class A { first() {} }
        export class B extends A { second() {} }
        export function elsewhere() { const spare = 1; return spare; }
        export class L extends Array { push() { return 1; } }
        --- a.py
        import json
        def uno(arg):
            return len(arg)
        def dos(): ...
        class P:
            def primero(self): ...
            def tercero(self): ...
        class Q(P):
            def segundo(self): ...
        class E(json.JSONEncoder):
            def encode(self, o): return ''
            def extra(self, o): ...
        "
    );
    let mut host = sandbox.serve(&[]);
    for (symbol, name, cause) in [
        ("one", "class", "keyword"),
        ("uno", "lambda", "keyword"),
        ("P.primero", "class", "keyword"),
        ("one", "1st", "not a valid name"),
        ("one", "a; b", "not a valid name"),
        ("one", "", "not a valid name"),
        ("uno", "$a", "not a valid name"),
        ("one", "one", "already"),
    ] {
        let result = host.call("refactor_rename", renaming(symbol, name));
        assert!(failure(&result, "INVALID_ARGUMENT").contains(cause), "{result}");
    }
    let parameter = with(renaming("p", "inner"), json!({"file": "a.ts", "line": 1}));
    let pairs = [
        ("one", "two"),
        ("two", "three"),
        ("two", "parseInt"),
        ("first", "second"),
        ("second", "first"),
        ("uno", "dos"),
        ("dos", "len"),
        ("primero", "tercero"),
        ("primero", "segundo"),
        ("extra", "default"),
    ];
    for arguments in pairs.map(|(symbol, name)| renaming(symbol, name)).into_iter().chain([parameter]) {
        let result = host.call("refactor_rename", arguments.clone());
        assert!(result["error"]["message"].to_string().contains("collide"), "{arguments}: {result:#}");
    }
    for symbol in ["E.encode", "L.push"] {
        let result = host.call("refactor_rename", renaming(symbol, "other"));
        assert!(failure(&result, "REFACTORING_REFUSED").contains("dependency"), "{result}");
    }
    let module = with(renaming("json", "other"), json!({"file": "a.py", "line": 10}));
    failure(&host.call("refactor_rename", module), "REFACTORING_REFUSED");
    // The same name in another scope is no collision, and a member may be called anything.
    for (symbol, name) in [("two", "spare"), ("first", "delete"), ("dos", "arg"), ("one", "$é")] {
        let result = host.call("refactor_rename", renaming(symbol, name));
        assert!(result["complete"] == true && result["diagnostics"] == json!([]), "{result:#}");
    }
}

#[test]
fn what_is_left_is_listed_and_holds_back_the_write() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export class A { pay() {} } // pay
        export function f(any: any) { new A().pay(); any.pay(); return 'pay now'; }
        "
    );
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    let preview = host.call("refactor_rename", renaming("A.pay", "settle"));
    assert_eq!(places(&preview["left"]), ["a.ts:2:50", "a.ts:1:32", "a.ts:2:65"]);
    assert_eq!((&preview["complete"], &preview["left"][0]["reason"]), (&json!(false), &json!("unresolved")));
    let arguments = applying(renaming("A.pay", "settle"));
    let refusal = host.call("refactor_rename", arguments.clone());
    assert!(failure(&refusal, "REFACTORING_REFUSED").contains("could not be resolved"));
    assert_eq!(sandbox.root.contents(), before);
    let forced = host.call("refactor_rename", with(arguments, json!({"force": true})));
    assert_eq!((&forced["applied"], &forced["complete"]), (&json!(true), &json!(false)));
    assert!(sandbox.root.read("a.ts").contains("new A().settle(); any.pay();"));
}

#[test]
fn project_scope_calls_work_as_they_are_written() {
    let sandbox = sandbox!(crate::TRIO);
    let mut host = sandbox.serve(&[]);
    let own = host.call("refactor_rename", renaming("total", "sum"));
    for spelling in ["symbolName", "oldName"] {
        let theirs = json!({"path": sandbox.root.0, "filePath": "a.ts", spelling: "total", "newName": "sum", "apply": false});
        assert_eq!(host.call("refactor_rename", theirs)["diff"].as_str().unwrap(), own["diff"]);
    }
}
