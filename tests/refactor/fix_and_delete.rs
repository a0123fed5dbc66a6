use testkit::*;

use crate::{WRITES, applying};

#[track_caller]
fn apply(host: &mut Host, tool: &str, arguments: Value) {
    let answer = host.call(tool, applying(arguments));
    assert!(answer["applied"] == true && answer["complete"] == true, "{answer:#}");
}

#[test]
fn fix_only_chooses_among_the_server_s_fixes() {
    let sandbox = sandbox!(
        "
        --- tsconfig.json
        {}
        --- sums.ts
        export const total = 1, spare = 2, rate = 3;
        --- till.ts
        import { spare, rate } from './sums';
        export const due = total * rate;
        --- till.py
        import os, sys
        import readline  # noqa
        from sums import signal, passed_on
        print(sys.argv, Fraction)
        --- sums.py
        signal = passed_on = 1
        --- other.py
        from till import passed_on
        "
    );
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    for (arguments, told) in [
        (
            json!({"file": "till.py", "line": 4, "fix": "import os; os.abort()"}),
            "«import fractions.Fraction»",
        ),
        (json!({"file": "till.py", "line": 1}), "no diagnostic"),
        (json!({"file": "till.py", "fix": "import"}), "needs the `line`"),
    ] {
        let answer = host.call("refactor_fix", applying(arguments));
        assert!(failure(&answer, "INVALID_ARGUMENT").contains(told), "{answer}");
    }
    assert_eq!(sandbox.root.contents(), before);

    apply(&mut host, "refactor_fix", json!({"file": "till.ts", "line": 2}));
    apply(&mut host, "refactor_fix", json!({"file": "till.ts"}));
    assert!(sandbox.root.read("till.ts").starts_with("import { rate, total } from './sums';\n"));
    failure(&host.call("refactor_fix", json!({"file": "till.ts"})), "REFACTORING_REFUSED");

    apply(
        &mut host,
        "refactor_fix",
        json!({"file": "till.py", "line": 4, "fix": "import fractions.Fraction"}),
    );
    apply(&mut host, "refactor_fix", json!({"file": "till.py"}));
    let text = sandbox.root.read("till.py");
    let mut lines = Vec::from_iter(text.lines().filter(|line| line.contains("import")));
    lines.sort();
    assert_eq!(
        lines,
        [
            "from fractions import Fraction",
            "from sums import passed_on",
            "import readline  # noqa",
            "import sys"
        ]
    );
}

#[test]
fn delete_removes_an_unused_symbol_with_its_listings_and_its_own_imports() {
    let sandbox = sandbox!(
        r#"
        --- tsconfig.json
        {}
        --- rate.ts
        export const rate = 2;
        --- sums.ts
        import { rate } from './rate';

        /** Of all rows. */
        export function total(n: number): number;
        export function total(n: string): number;
        export function total(n: any): number { return n && total(n - 1) * rate; }

        export class Cart {
          size = 1;

          private spare(): void {}
        }
        --- all.ts
        export { total, Cart } from './sums';
        --- common.js
        function first() {}
        function second() {}
        module.exports = { first, second };
        --- tools.py
        import json

        __all__ = ("dump", "Box")


        def dump(value):
            return json.dumps(value)


        class Box:
            def _only(self): ...
        "#
    );
    let mut host = sandbox.serve(WRITES);
    for symbol in ["total", "Cart.spare", "first", "dump", "Box._only"] {
        apply(&mut host, "refactor_delete", json!({"symbol": symbol}));
    }
    assert_eq!(sandbox.root.read("sums.ts"), "export class Cart {\n  size = 1;\n}\n");
    assert_eq!(sandbox.root.read("all.ts"), "export { Cart } from './sums';\n");
    assert_eq!(sandbox.root.read("common.js"), "function second() {}\nmodule.exports = { second };\n");
    assert_eq!(sandbox.root.read("tools.py"), "__all__ = (\"Box\",)\n\n\nclass Box:\n    pass\n");
}

#[test]
fn delete_refuses_a_use_and_doubts_what_may_be_one() {
    let sandbox = sandbox!(
        r#"
        --- a.py
        import dataclasses
        def used(extra): ...
        def named(): ...
        def connect(): ...
        _link = connect()
        @dataclasses.dataclass
        class Row:
            width: int
        --- b.py
        import a
        a.used(1)
        getattr(a, "named")
        "#
    );
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    for (arguments, told) in [
        (json!({"symbol": "used"}), "still used at b.py:2:3"),
        (at("a.py", 2, 10), "part of something else"),
        (json!({"symbol": "named"}), "b.py:3"),
        (json!({"symbol": "_link"}), "`connect` at line 5 would no longer run"),
        (json!({"symbol": "Row.width"}), "may read the field"),
    ] {
        let answer = host.call("refactor_delete", applying(arguments));
        assert!(failure(&answer, "REFACTORING_REFUSED").contains(told), "{answer}");
    }
    failure(&host.call("refactor_delete", json!({"file": "a.py"})), "INVALID_ARGUMENT");
    assert_eq!(sandbox.root.contents(), before);
}

#[test]
fn organizing_spares_or_doubts_what_is_loaded_for_its_effects_and_names_a_lost_comment() {
    let sandbox = sandbox!(
        "
        --- tsconfig.json
        {}
        --- a.ts
        export const a = 1, b = 2;
        --- polyfill.ts
        export {};
        --- main.ts
        import './polyfill';
        import { a, b } from './a';
        console.log(a);
        --- noted.ts
        import {
          b, // in cents
          a } from './a';
        console.log(a, b);
        --- shell.py
        import os, readline
        "
    );
    let mut host = sandbox.serve(WRITES);
    apply(&mut host, "refactor_fix", json!({"file": "main.ts"}));
    assert!(sandbox.root.read("main.ts").starts_with("import './polyfill';\nimport { a } from './a';\n"));
    for (file, told) in
        [("main.ts", "is not sorted"), ("noted.ts", "first at noted.ts:2"), ("shell.py", "`readline` may be")]
    {
        let answer = host.call("refactor_fix", applying(json!({"file": file})));
        let message = failure(&answer, "REFACTORING_REFUSED");
        assert!(message.contains(told) && !message.contains("`os`"), "{answer}");
    }
}

#[test]
fn what_stays_keeps_its_comments_and_its_meaning() {
    let sandbox = sandbox!(
        "
        --- tsconfig.json
        {}
        --- pair.ts
        export const left = 1, // first
          right = 2;
        --- loose.js
        let count = 1
        function idle() {}
        [1].map(n => n + count)
        export {}
        --- shop/__init__.py
        --- shop/cart.py
        --- shop/tax.py
        __all__ = (
            'spare',
            'rate'  # why
        )
        rate = 1
        spare = 2
        --- only.py
        from shop import (
            # why
            cart,  # noqa
        )
        --- both.py
        from shop import (
            cart,  # noqa
            # why
            tax,
        )
        "
    );
    let till = "from shop.tax import (\r\n    rate,  # noqa\r\n    # later\r\n";
    sandbox.root.write("till.py", format!("{till}    spare,  # old\r\n)\r\n"));
    let mut host = sandbox.serve(WRITES);
    for symbol in ["right", "idle", "spare"] {
        apply(&mut host, "refactor_delete", json!({"symbol": symbol}));
    }
    apply(&mut host, "refactor_move_file", json!({"file": "shop/cart.py", "targetFile": "shop/web/cart.py"}));
    for (file, text) in [
        ("pair.ts", "export const left = 1; // first\n"),
        ("loose.js", "let count = 1\n;[1].map(n => n + count)\nexport {}\n"),
        ("shop/tax.py", "__all__ = (\n    'rate',  # why\n)\nrate = 1\n"),
        ("till.py", &format!("{till})\r\n")),
        ("only.py", "from shop.web import (\n    # why\n    cart,  # noqa\n)\n"),
        ("both.py", "from shop import (\n    # why\n    tax,\n)\nfrom shop.web import cart  # noqa\n"),
    ] {
        assert_eq!(sandbox.root.read(file), text, "{file}");
    }
}
