//! Matches that nothing proves either way stay open, each with its reason.

use testkit::*;

use crate::{check, first};

#[test]
fn templates_settings_and_scripts_are_searched() {
    check(
        "ring_up",
        r#"
        --- shop/till.py
        def ring_up(): ...
        --- Dockerfile
        CMD gunicorn shop.till:ring_up
        --- bin/nightly
        #!/usr/bin/env python3
        from shop.till import ring_up
        --- pyproject.toml
        [project.scripts]
        till = "shop.till:ring_up"
        other = "warehouse.stock:ring_up"
        --- templates/till.html
        <p>We ring_up here.</p>
        <p>{{ ring_up() }}</p>
        "#,
        &[
            "Dockerfile:1 in-setting",
            "bin/nightly:2 in-script",
            "pyproject.toml:2 in-setting",
            "templates/till.html:2 in-template",
        ],
    );
}

#[test]
fn prose_leaves_an_answer_complete() {
    check(
        "ring_up",
        r#"
        --- till.py
        def ring_up():
            """Call ring_up() once."""
            # ring_up is slow
            raise ValueError("cannot ring_up twice")
        --- README.md
        Use `till.ring_up`.
        --- templates/till.html
        {# ring_up #}<script>alert("ring_up has failed")</script>
        --- settings.yml
        # till:ring_up
        title: how to ring_up a sale
        "#,
        &[],
    );
}

#[test]
fn a_derived_spelling_is_open() {
    check(
        "__pin",
        "--- a.py\nclass Card:\n    __pin = 1\n--- b.py\ndef peek(c): return c._Card__pin",
        &["b.py:1 respelled"],
    );
    check(
        "is_open",
        "--- a.py\nclass Shop:\n    is_open = True\n--- b.py\ndict(shop__is_open=True)",
        &["b.py:1 respelled"],
    );
}

#[test]
fn a_computed_name_is_open_only_where_the_name_fits() {
    let python = "
        --- a.py
        class Reader:
            def parse_list(self): ...
            def reset(self): ...
            def parse(self, kind): return getattr(self, 'parse_' + kind)()
        ";
    check("parse_list", python, &["a.py:4 computed"]);
    check("reset", python, &[]);
    let script = "--- a.js\nexport class Bus {\n  onStop() {}\n  emit(event) { this[`on${event}`](); }\n}";
    check("onStop", script, &["a.js:3 computed"]);
}

#[test]
fn members_that_meet_by_shape_are_open() {
    check(
        "area",
        "
        --- a.py
        class Square:
            def area(self): return 1
            def side(self): return 1
        class Field:
            def area(self): return 2
            def crop(self): return 2
        --- b.py
        from typing import Protocol
        class Flat(Protocol):
            def area(self) -> int: ...
        ",
        &["b.py:3 same-shape"],
    );
    check(
        "retries",
        "
        --- a.ts
        export interface Options { url: string; retries?: number }
        export function load(options: Options) { return options.retries; }
        --- b.ts
        import { load } from './a';
        const given = { url: '', retries: 3 };
        const unrelated = { retries: 0, name: '' };
        load(given);
        ",
        &["b.ts:2 same-shape"],
    );
}

#[test]
fn a_string_that_is_just_the_name_is_open_unless_it_is_only_shown() {
    let python = "--- a.py\nclass Job:\n    def retry(self): ...\nSTEPS = ['retry']\nprint('retry')";
    check("retry", python, &["a.py:3 in-string"]);
    check("Bag", "--- a.ts\nexport class Bag { [Symbol.toStringTag] = 'Bag'; }", &[]);
}

#[test]
fn a_parameter_is_sought_only_where_it_can_be_set() {
    let fixture = "
        --- a.py
        def size(length, unit='m'): return length, unit
        def wrap(**options): return size(1, **options)
        --- b.py
        from a import wrap
        def other(path): return path.length, 'length', dict(length=1)
        wrap(unit='cm')
        ";
    check("length", fixture, &[]);
    check("unit", fixture, &["b.py:3 keyword"]);
    check("length", "--- a.js\nexport const f = (length, path) => path.length + length + 'length';", &[]);
}

#[test]
fn a_class_may_stand_in_for_one_whose_methods_it_has() {
    let fixture = "
        --- a.py
        class Disk:
            def save(self): ...
            def close(self): ...
        --- b.py
        class Memory:
            def save(self): ...
            def close(self): ...
        class Window:
            def close(self): ...
            def draw(self): ...
        ";
    check("close", fixture, &["b.py:3 same-shape"]);
}

#[test]
fn a_module_that_is_passed_around_may_stand_in_for_a_type() {
    let fixture = "
        --- csv.ts
        export const title = 'csv';
        export function setUp() {}
        --- main.ts
        import * as csv from './csv';
        interface Plugin { title: string; setUp?(): void }
        export const plugin: Plugin = ";
    check("setUp", &format!("{fixture}csv;"), &["main.ts:2 same-shape"]);
    check("setUp", &format!("{fixture}{{ title: csv.title }};"), &[]);
}

#[test]
fn names_that_become_keys_of_data_are_open() {
    let dumped =
        "--- a.py\nclass Row:\n    def __init__(self): self.city = 1\n    def text(self): return vars(self)";
    check("city", dumped, &["a.py:3 as-data"]);
    check("city", "--- a.py\nclass Row:\n    city = 1\n--- b.py\nprint(vars(print))", &[]);
    check(
        "dry",
        "--- a.py\ndef main(dry=False): ...\ndef run(args): main(**vars(args))",
        &["a.py:2 as-data"],
    );
    let filled =
        "--- a.py\nclass User:\n    role = ''\n    def __init__(self, **fields): ...\nUser(role='a')";
    check("role", filled, &["a.py:4 keyword"]);
    check(
        "tag",
        "--- a.ts\nexport interface Row { tag: 1 }\nJSON.parse('{\"tag\": 1}') as Row;",
        &["a.ts:2 in-string"],
    );
    check(
        "Leaf",
        "--- a.py\nclass Leaf: ...\nclass Walk:\n    def visit_Leaf(self): ...",
        &["a.py:3 respelled"],
    );
}

#[test]
fn a_keyword_may_reach_a_function_that_a_dependency_was_handed() {
    let fixture = "
        --- a.py
        import atexit
        def on_exit(reason): ...
        HANDLERS = [on_exit]
        --- b.py
        import atexit, a
        atexit.register(a.HANDLERS[0], reason='done')
        ";
    check("reason", fixture, &["b.py:2 keyword"]);
}

#[test]
fn an_assignment_that_unpacks_a_member_is_open() {
    let fixture =
        "--- size.js\nexports.height = 1;\n--- main.js\nlet height;\n({ height } = require('./size'));";
    check("height", fixture, &["main.js:2 unresolved"]);
}

#[test]
fn a_variable_that_holds_a_method_is_no_use_of_it() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export interface Schema { parse(): void }
        export function run(schema: Schema) {
          const parse = schema.parse;
          parse();
        }
        "
    );
    let result = sandbox.call("lsp_references", first(&sandbox, "a.ts", "parse"));
    assert_eq!(complete(&result), ["a.ts:1:27", "a.ts:3:24"]);
}

#[test]
fn a_string_s_line_that_starts_like_a_comment_is_still_read() {
    let fixture =
        "--- a.py\nclass Row:\n    def title(self): ...\n--- b.py\nPAGE = '''\n# {{ row.title }}\n'''";
    check("title", fixture, &["b.py:2 in-template"]);
}

#[test]
fn a_property_that_holds_a_method_is_no_use_of_it() {
    let sandbox = sandbox!(
        "
        --- a.ts
        export class Schema { parse() {} check() {} }
        export class Other { parse() {} load() {} }
        export function run(schema: Schema, either: Other | Schema) {
          const held = { parse: schema.parse };
          held.parse();
          either.parse();
        }
        "
    );
    let mut host = sandbox.serve(&[]);
    let mut uses = |line, column| {
        let result = host.call("lsp_references", at("a.ts", line, column));
        let rows = result["locations"].as_array().unwrap().iter();
        Vec::from_iter(rows.map(|row| format!("{}:{}", row["line"], row["column"])))
    };
    assert_eq!(uses(1, 23), ["1:23", "4:32", "6:10"]);
    assert_eq!(uses(5, 8), ["4:18", "5:8"]);
}
