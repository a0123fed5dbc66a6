//! Small projects that print the same before and after each refactoring.

use std::process::Command;

use testkit::{Sandbox, Value, failure, json, sandbox, succeed};

use crate::apply;

fn prints_the_same(sandbox: &Sandbox, program: &[&str], steps: &[(&str, Value)]) {
    let run = || succeed(Command::new(program[0]).args(&program[1..]).current_dir(&sandbox.root.0));
    let before = run();
    assert!(!before.is_empty());
    for (tool, arguments) in steps {
        let preview = sandbox.call(tool, arguments.clone());
        assert_eq!(preview["complete"], true, "{preview:#}");
        apply(sandbox, &preview);
        assert_eq!(
            sandbox.call("lsp_diagnostics", json!({}))["diagnostics"],
            json!([]),
            "{}",
            preview["diff"]
        );
        assert_eq!(run(), before, "{}", preview["diff"]);
    }
}

#[test]
fn javascript_in_the_other_server_s_spelling() {
    let sandbox = sandbox!(
        r#"
        --- package.json
        {"type": "module"}
        --- prices.js
        const RATE = 3, FEES = { gross: 1 };

        export function total(prices) {
          let sum = 0;
          for (const price of prices) {
            const gross = price + FEES.gross;
            sum += gross * RATE;
          }
          return sum;
        }

        export const unit = "EUR";
        --- main.js
        import { total as add, unit } from "./prices.js";

        console.log(add([1, 2]), unit);
        "#
    );
    let root = &sandbox.root.0;
    let steps = [
        (
            "refactor_inline_variable",
            json!({"path": root, "filePath": "prices.js", "variableName": "gross", "line": 6}),
        ),
        (
            "refactor_extract_function",
            json!({"path": root, "filePath": "prices.js", "startLine": 4, "endLine": 7, "functionName": "sumUp", "apply": false}),
        ),
        (
            "refactor_move_to_file",
            json!({"path": root, "sourceFile": "prices.js", "symbolName": "total", "targetFile": "lib/total.js"}),
        ),
    ];
    prints_the_same(&sandbox, &["node", "main.js"], &steps);
    assert!(sandbox.root.read("prices.js").contains("sum += (price + FEES.gross) * RATE;"));
    assert!(sandbox.root.read("main.js").contains(r#"import { total as add } from "./lib/total.js";"#));
}

#[test]
fn python_with_a_bom_and_crlf() {
    let sandbox = sandbox!(
        "
        --- shop/__init__.py
        --- main.py
        from shop.prices import total
        import shop.prices

        print(total([1, 2]), shop.prices.total([3]))
        "
    );
    let text = "\u{feff}import math\n\n\ndef total(prices: list[int]) -> int:\n\tlabel = 'é😀'; count = len(prices)\n\tprint(label, count)\n\troot = math.isqrt(sum(prices))\n\treturn root + count\n";
    sandbox.root.write("shop/prices.py", text.replace('\n', "\r\n"));
    let steps = [
        ("refactor_inline_variable", json!({"file": "shop/prices.py", "symbol": "root"})),
        (
            "refactor_extract_function",
            json!({"file": "shop/prices.py", "startLine": 6, "endLine": 6, "name": "show"}),
        ),
        ("refactor_move_to_file", json!({"symbol": "show", "targetFile": "shop/output.py"})),
        ("refactor_move_to_file", json!({"symbol": "total", "targetFile": "shop/sums.py"})),
    ];
    prints_the_same(&sandbox, &["python3", "-B", "main.py"], &steps);
    assert_eq!(sandbox.root.read("shop/prices.py"), "\u{feff}from .sums import total as total\r\n");
    assert_eq!(
        sandbox.root.read("shop/output.py"),
        "def show(label, count: int) -> None:\r\n\tprint(label, count)\r\n"
    );
    assert!(sandbox.root.read("main.py").starts_with("from shop.sums import total\n"));
}

#[test]
fn typescript_parameters_get_the_server_s_types() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {"compilerOptions": {"strict": true}}
        --- a.ts
        export function greet(name: string | undefined) {
          const seen = new Map<string, number[]>();
          if (name) {
            seen.set(name.trim(), []);
          }
          return seen;
        }
        "#
    );
    apply(
        &sandbox,
        &sandbox.call(
            "refactor_extract_function",
            json!({"file": "a.ts", "startLine": 4, "endLine": 4, "name": "note"}),
        ),
    );
    let text = sandbox.root.read("a.ts");
    assert!(text.contains("function note(name: string, seen: Map<string, number[]>) {"), "{text}");
}

#[test]
fn what_only_the_project_can_tell_is_refused() {
    let sandbox = sandbox!(
        "
        --- base.py
        SIZE = 2

        class Base:
            def check(self): ...

        def double(n: int | None) -> int:
            if n is None:
                raise ValueError
            return n * SIZE
        --- child.py
        from base import SIZE, Base

        class Child(Base):
            def run(self):
                print(super().check(), SIZE)

        class Other(Base):
            def run(self):
                print(super().__init__())
        --- a.go
        package a
        "
    );
    let extract = |file, [first, last]: [u32; 2], name, force| {
        sandbox.call(
            "refactor_extract_function",
            json!({"file": file, "startLine": first, "endLine": last, "name": name, "force": force}),
        )
    };
    let refusal = |result: Value| failure(&result, "REFACTORING_REFUSED").to_owned();
    assert!(refusal(extract("child.py", [9, 9], "check", false)).contains("override `check` at base.py:4"));
    assert!(refusal(extract("base.py", [7, 8], "guard", false)).contains("type checker"));
    assert_eq!(extract("base.py", [7, 8], "guard", true)["diagnostics"].as_array().unwrap().len(), 1);
    assert!(
        refusal(sandbox.call("refactor_inline_variable", json!({"file": "base.py", "line": 1})))
            .contains("also used at child.py:1")
    );
    failure(&extract("a.go", [1, 1], "a", false), "UNSUPPORTED_LANGUAGE");
    failure(&extract("base.py", [8, 7], "a", false), "INVALID_ARGUMENT");
    let move_to =
        |file| sandbox.call("refactor_move_to_file", json!({"symbol": "double", "targetFile": file}));
    failure(&move_to("b.ts"), "INVALID_ARGUMENT");
    failure(&move_to("../b.py"), "PATH_OUTSIDE_WORKSPACE_BOUNDARY");
    assert!(refusal(move_to("my file.py")).contains("cannot import"));
}

/// "complete", "refused", or else the gaps.
fn outcome(result: &Value) -> String {
    match result["complete"].as_bool().filter(|_| result["error"].is_null()) {
        Some(true) => "complete".into(),
        Some(false) => testkit::gaps(result),
        None => format!("refused: {}", failure(result, "REFACTORING_REFUSED")),
    }
}

#[test]
fn inlining_asks_the_server_whether_a_member_is_a_getter() {
    let sandbox = sandbox!(
        "
        --- a.ts
        class Ticket { count = 0; get next() { return ++this.count; } }
        interface Source { next: number }
        export function stored(t: Ticket) { const a = t.count; return a + a; }
        export function library(s: string) { const b = s.length; return b + b; }
        export function element(s: number[]) { const c = s[0]; return c + c; }
        export function getter(t: Ticket) { const d = t.next; return d + d; }
        export function once(t: Ticket) { const e = t.next; return e; }
        export function untyped(t: any) { const f = t.count; return f + f; }
        export function implemented(t: Source) { const g = t.next; return g + g; }
        --- b.py
        class Ticket:
            def __init__(self):
                self.count = 0
            @property
            def next(self):
                self.count += 1
                return self.count
        def stored(t: Ticket):
            a = t.count
            return a, a
        def getter(t: Ticket):
            d = t.next
            return d, d
        def between(t: Ticket):
            e = t.count
            return t.next, e
        def untyped(t):
            f = t.count
            return f, f
        "
    );
    let mut host = sandbox.serve(&[]);
    for (file, line, symbol, wanted) in [
        ("a.ts", 3, "a", "complete"),
        ("a.ts", 4, "b", "complete"),
        ("a.ts", 5, "c", "complete"),
        ("a.ts", 6, "d", "refused: the value of `d` may have side effects"),
        ("a.ts", 7, "e", "complete"),
        ("a.ts", 8, "f", "`t.count` at line 8 may run a getter"),
        ("a.ts", 9, "g", "`t.next` at line 9 may run a getter"),
        ("b.py", 9, "a", "complete"),
        ("b.py", 12, "d", "refused: the value of `d` may have side effects"),
        ("b.py", 15, "e", "evaluated after `t.next`"),
        ("b.py", 18, "f", "`t.count` at line 18 may run a getter"),
    ] {
        let result =
            host.call("refactor_inline_variable", json!({"file": file, "line": line, "symbol": symbol}));
        assert!(outcome(&result).contains(wanted), "{file}:{line}: {result:#}");
    }
}

#[test]
fn extracting_asks_the_server_whether_a_context_manager_swallows() {
    let function = |name: &str, manager: &str| {
        format!(
            "def {name}(m):\n    step = 0\n    with {manager}:\n        step = 1\n        m()\n    return step\n"
        )
    };
    let sandbox = sandbox!(
        "
        --- managers.py
        class Quiet:
            def __enter__(self): ...
            def __exit__(self, *error: object) -> bool: return True
        class Catcher:
            def __enter__(self): ...
            def __exit__(self, *error: object) -> None: ...
        "
    );
    let functions =
        [function("a", "Quiet()"), function("b", "Catcher(), open('é') as f"), function("c", "m")];
    sandbox.root.write("a.py", format!("from managers import Catcher, Quiet\n{}", functions.concat()));
    let mut host = sandbox.serve(&[]);
    for (first, wanted) in [
        (5, "refused: `step` is read after an exception"),
        (11, "complete"),
        (17, "`m` at line 16 may swallow"),
    ] {
        let arguments = json!({"file": "a.py", "startLine": first, "endLine": first + 1, "name": "piece"});
        let result = host.call("refactor_extract_function", arguments);
        assert!(outcome(&result).contains(wanted), "{first}: {result:#}");
    }
}
