//! A field whose name becomes data is in doubt, and one whose object goes nowhere near such code is not.

use crate::check;

#[test]
fn a_python_field_is_dumped_whatever_its_receiver_is_called() {
    let class = "--- a.py\nclass Row:\n    def __init__(this): this.city = 1\n    def text(me): return ";
    check("city", &format!("{class}vars(me)"), &["a.py:3 as-data"]);
    check("city", &format!("{class}me.__dict__['city']"), &["a.py:3 in-string"]);
    check("city", &format!("{class}me.__dict__.get('town')"), &[]);
}

#[test]
fn a_python_dump_is_found_beside_a_use_in_a_base_and_in_a_helper() {
    let fixture = "
        --- a.py
        from base import Record
        class Row(Record):
            city = 1
        def load() -> Row: return Row()
        --- base.py
        class Root:
            def text(self): return str(self.__dict__)
        class Record(Root): ...
        class Stranger:
            def text(self): return str(self.__dict__)
        --- helpers.py
        def unused(value): return vars(value)
        def to_data(value): return vars(value)
        --- loaders.py
        import zipfile, a
        def describe(archive: zipfile.ZipFile, row: a.Row): return vars(archive), vars(row).values()
        --- main.py
        import argparse, a, helpers
        options = argparse.ArgumentParser().parse_args()
        print(vars(options), helpers.to_data(a.Row()))
        --- other.py
        from a import load
        row = load()
        row.city = 2
        print(row.__dict__)
        ";
    check("city", fixture, &["base.py:2 as-data", "helpers.py:2 as-data", "other.py:4 as-data"]);
}

#[test]
fn an_enumeration_gives_its_members_names() {
    let python = "
        --- a.py
        import enum
        class Color(enum.Enum):
            RED = 1
            BLUE = 2
        --- b.py
        from pathlib import Path
        from a import Color
        def show(color: Color, file: Path, text: str): return ";
    for (code, open) in [
        ("color.name", &["b.py:3 as-data"][..]),
        ("Color[text]", &["b.py:3 as-data"]),
        ("color.value, file.name, Color.BLUE.name", &[]),
    ] {
        check("RED", &format!("{python}{code}"), open);
    }
    let script = "--- a.ts\nexport enum Color { Red }\nexport const show = (all: Color[]) => ";
    check("Red", &format!("{script}Color[all[0]];"), &["a.ts:2 as-data"]);
    check("Red", &format!("{script}all[0];"), &[]);
}

#[test]
fn a_typescript_field_is_in_doubt_where_its_object_is_dumped() {
    let fixture = "
        --- a.ts
        export interface Row { city: string }
        export type Size = { width: number };
        export class Shop { owner = ''; }
        export declare function load(): Row;
        --- call.ts
        import { load, type Row } from './a';
        JSON.stringify({ row: load() });
        --- heir.ts
        import type { Row } from './a';
        interface Capital extends Row { flag: string }
        export function show(it: Capital) { for (const key in it) console.log(key, it.city); }
        --- keys.ts
        import { Shop, type Size } from './a';
        export const keys = (size: Size) => Object.keys(size);
        export const entries = Object.entries(new Shop());
        --- list.ts
        import type { Row } from './a';
        export const text = (rows: Row[]) => JSON.stringify(rows);
        --- other.ts
        import type { Row } from './a';
        export const text = (row: Row, id: { id: 1 }) => JSON.stringify([row.city, id]);
        ";
    check("city", fixture, &["call.ts:2 as-data", "heir.ts:3 as-data", "list.ts:2 as-data"]);
    check("width", fixture, &["keys.ts:2 as-data"]);
    check("owner", fixture, &["keys.ts:3 as-data"]);
    check(
        "city",
        "--- a.js\nconst row = { city: 1 };\nexport default JSON.stringify(row);",
        &["a.js:2 as-data"],
    );
}
