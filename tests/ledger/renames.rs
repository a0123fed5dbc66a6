//! A complete rename is written, and the program then prints what it printed before.

use std::process::Command;

use testkit::*;

use crate::{first, renaming};

pub fn output(sandbox: &Sandbox) -> String {
    let is_python = sandbox.root.path("main.py").exists();
    let (program, arguments) =
        if is_python { ("python3", &["-B", "main.py"][..]) } else { ("node", &["main.js"][..]) };
    succeed(Command::new(program).args(arguments).current_dir(&sandbox.root.0))
}

/// Renames the first `name` in the fixture's first file. `kept` is how often the old name must remain.
#[track_caller]
fn keeps_behaviour(name: &str, fixture: &str, kept: usize) {
    let sandbox = sandbox!(fixture);
    let before = output(&sandbox);
    let mut arguments =
        renaming(first(&sandbox, fixture.split_whitespace().nth(1).unwrap(), name), "renamed");
    arguments["apply"] = true.into();
    let result = sandbox.serve(&["--allow-writes"]).call("refactor_rename", arguments);
    assert!(result["applied"] == true && result["complete"] == true, "{result:#}");
    assert_eq!(output(&sandbox), before, "{result:#}");
    let texts = sandbox.root.contents().into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(texts.map(|text| text.matches(name).count()).sum::<usize>(), kept, "{result:#}");
}

#[test]
fn a_parameter_is_carried_through_overrides() {
    keeps_behaviour(
        "loud",
        "
        --- main.py
        class Base:
            def say(self, loud=False): return loud
        class Child(Base):
            def say(self, loud=False): return not super().say(loud=loud)
        def ask(one: Base): return one.say(loud=True)
        print(ask(Base()), ask(Child()), Child().say(loud=False))
        ",
        0,
    );
}

#[test]
fn a_record_s_field_is_carried_to_its_keywords() {
    keeps_behaviour(
        "price",
        "
        --- item.py
        from dataclasses import dataclass
        @dataclass
        class Item:
            price: int
        @dataclass
        class Book(Item):
            title: str = ''
        --- main.py
        from item import Book, Item
        print(Item(price=1).price, Book(price=2).price)
        ",
        0,
    );
}

#[test]
fn a_name_is_carried_through_all_its_bindings() {
    keeps_behaviour(
        "greet",
        "
        --- words.py
        import functools, sys
        def greet(): return 'hi'
        greet = functools.cache(greet)
        if sys.platform == 'nowhere':
            def greet(): return 'ho'
        --- main.py
        from unittest import mock
        import words
        with mock.patch('words.greet', lambda: 'mocked'):
            print(words.greet())
        print(words.greet())
        ",
        0,
    );
}

#[test]
fn a_commonjs_export_is_renamed_where_it_is_taken() {
    keeps_behaviour(
        "boil",
        "
        --- kettle.js
        function boil() { return 100; }
        module.exports = { boil };
        --- main.js
        const { boil } = require('./kettle');
        const { boil: heat } = require('./kettle');
        console.log(boil(), heat(), require('./kettle').boil());
        ",
        0,
    );
}

#[test]
fn a_property_that_holds_the_symbol_keeps_its_name() {
    keeps_behaviour(
        "boil",
        "--- main.js\nfunction boil() { return 1; }\nconst o = { boil };\nconsole.log(o.boil());",
        2,
    );
}

#[test]
fn a_constructor_function_s_members_are_renamed() {
    let fixture = "
        --- router.js
        const Table = require('./table');
        function Router() {
          if (!(this instanceof Router)) return new Router();
          this.table = new Table();
        }
        Router.prototype.listen = function () { return this.table.lookup(); };
        Router.prototype.start = function () { return this.listen(); };
        module.exports = Router;
        --- router.d.ts
        declare function Router(): Router.Instance;
        declare namespace Router { interface Instance { listen(): number; start(): number } }
        export = Router;
        --- main.js
        const Router = require('./router');
        const router = Router();
        console.log(router.listen(), router.start());
        ";
    let table = "\n        --- table.js\n        module.exports = class Table { lookup() { return 1; } };";
    keeps_behaviour("listen", &(fixture.trim_end().to_owned() + table), 0);
    keeps_behaviour("lookup", &(table.to_owned() + fixture), 0);
}

#[test]
fn methods_that_one_call_may_run_are_renamed_together() {
    let classes = ["Leaf", "Branch", "Root"]
        .map(|class| format!("class {class} {{ count() {{ return '{class}'; }} walk() {{}} }}"));
    for turn in 0..classes.len() {
        let mut classes = classes.clone();
        classes.rotate_left(turn);
        let fixture = format!(
            "--- main.js\n{}\nclass Other {{ count() {{}} reset() {{}} }}\n/** @param {{Leaf | Branch | Root}} node */\n\
             const tally = (node) => node.count();\nconsole.log([new Leaf(), new Branch(), new Root()].map(tally));",
            classes.join("\n")
        );
        keeps_behaviour("count", &fixture, 1);
    }
}

#[test]
fn a_twin_module_and_a_mock_follow() {
    let sandbox = sandbox!(
        "
        --- buzz.ts
        export function buzz() {}
        --- buzz.ios.ts
        export function buzz() {}
        --- a.test.ts
        import { buzz } from './buzz';
        declare const vi: { mock(path: string, factory: () => object): void };
        vi.mock('./buzz', () => ({ buzz: () => {} }));
        buzz();
        "
    );
    let mut arguments = renaming(first(&sandbox, "buzz.ts", "buzz"), "hum");
    arguments["apply"] = true.into();
    let result = sandbox.serve(&["--allow-writes"]).call("refactor_rename", arguments);
    assert_eq!(result["complete"], true, "{result:#}");
    assert_eq!(sandbox.root.read("buzz.ios.ts"), "export function hum() {}\n");
    assert!(sandbox.root.read("a.test.ts").contains("vi.mock('./buzz', () => ({ hum: () => {} }));"));
}

#[test]
fn a_name_that_would_mean_something_else_is_refused() {
    let sandbox = sandbox!(
        "
        --- a.py
        class Box:
            def size(self): return 0
        print(Box().size())
        --- a.jsx
        function Badge() { return null; }
        export const page = <Badge />;
        "
    );
    let mut host = sandbox.serve(&[]);
    for (file, name, new_name, cause) in [
        ("a.py", "size", "__len__", "special name"),
        ("a.py", "size", "__size", "two underscores"),
        ("a.jsx", "Badge", "badge", "HTML element"),
    ] {
        let result = host.call("refactor_rename", renaming(first(&sandbox, file, name), new_name));
        assert!(failure(&result, "REFACTORING_REFUSED").contains(cause), "{result:#}");
    }
}

#[test]
fn a_script_s_own_declaration_hides_a_global_and_another_script_s() {
    keeps_behaviour("status", "--- main.js\nconst status = 'ok';\nconsole.log(status);", 0);
    let script = "const limits = { most: 1 };\nconsole.log(limits.most);";
    for files in [["main.js", "other.js"], ["other.js", "main.js"]] {
        keeps_behaviour("limits", &files.map(|file| format!("--- {file}\n{script}\n")).concat(), 2);
    }
}

#[test]
fn an_assigned_export_is_renamed_where_it_is_taken_apart() {
    keeps_behaviour(
        "height",
        "
        --- size.js
        exports.height = 1;
        --- main.js
        const size = require('./size');
        const { height } = size;
        function orElse() { const { height = 2 } = require('./size'); return height; }
        console.log(height, orElse());
        ",
        0,
    );
}
