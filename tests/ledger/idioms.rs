//! Idioms in which a server's references are wrong, or leave out what depends on a name.

use testkit::*;

const AS_DATA: Result<&str, &str> = Err("a key of data");
const SAME_SHAPE: Result<&str, &str> = Err("can stand in for its own");
const IN_STRING: Result<&str, &str> = Err("in a string");
const HANDED_ON: Result<&str, &str> = Err("hand its object");

#[test]
fn a_python_class_reads_the_module_s_name_until_it_sets_its_own() {
    let sandbox = sandbox!(
        "
        --- a.py
        _limit = 5
        class Date: ...
        class Client:
            _limit = _limit
            Date: Date
        --- b.py
        class Page:
            size = size
            def list(self) -> list[int]: return []
            def make(self) -> 'Inner': return self.Inner()
            class Inner: ...
        --- c.py
        from a import _limit
        class Server: _limit = _limit
        "
    );
    sandbox.check_renames(&[
        ("a.py _limit", Ok("+    _limit = other")),
        ("c.py _limit", Ok("+class Server: _limit = other")),
        ("a.py Date Day", Ok("+    Date: Day")),
        ("b.py size", Ok("+    other = size")),
        ("b.py list", Ok("def other(self) -> list[int]")),
        ("b.py Inner Part", Ok("-> 'Part': return self.Part()\n+    class Part")),
    ]);
    let uses = complete(&sandbox.call("lsp_references", at("a.py", 4, 14)));
    assert_eq!(uses, ["a.py:1:1", "a.py:4:14", "c.py:1:15", "c.py:2:24"]);
}

#[test]
fn a_keyword_that_is_passed_to_a_variable_ties_the_functions_that_it_may_hold() {
    sandbox!(
        "
        --- base.py
        class Base:
            def __init__(self, title, size=0): ...
            @classmethod
            def make(cls): return cls(title='a', size=1)
        --- kid.py
        from base import Base
        class Kid(Base):
            def __init__(self, title, **rest): super().__init__(title, **rest)
        --- hooks.py
        def default(error=None): ...
        def run(callback=default): return callback(error=1)
        --- mine.py
        from hooks import run
        def mine(error=None): ...
        run(mine)
        --- plain.py
        def plain(error=None, width=0): ...
        plain(error=2)
        --- show.py
        import functools
        @functools.singledispatch
        def show(value, indent=0): ...
        def wide(gap=0, **options): ...
        later = functools.partial(wide, verbose=1)
        "
    )
    .check_renames(&[
        ("base.py title", Err("another function that one of its calls can reach")),
        ("base.py size", Ok("cls(title='a', other=1)")),
        ("kid.py title", Err("as a keyword: base.py:4")),
        ("hooks.py error", Err("another function that one of its calls can reach")),
        ("mine.py error", Err("as a keyword: hooks.py:2")),
        ("plain.py error", Ok("plain(other=2)")),
        ("show.py indent", Err("whichever function is registered")),
        ("show.py gap verbose", Err("may come to take the keyword `verbose` at show.py:5")),
    ]);
}

#[test]
fn python_turns_names_into_data_in_many_ways() {
    sandbox!(
        r#"
        --- listed.py
        import dataclasses
        @dataclasses.dataclass
        class Row:
            city: str
        @dataclasses.dataclass
        class Plain:
            town: str
        print(dataclasses.fields(Row))
        --- loaded.py
        import csv, dataclasses
        @dataclasses.dataclass
        class Line:
            price: str
        lines = [Line(**row) for row in csv.DictReader(open('a'))]
        --- body.py
        import json, typing
        class Body(typing.TypedDict):
            token: int
        print(json.dumps(Body(token=1)))
        --- schemas.py
        class BaseModel: ...
        class Person(BaseModel): ...
        class User(Person):
            email: str
        def CharField(): ...
        class Book(Person):
            isbn = CharField()
        print(User().email, Book().isbn)
        --- registry.py
        TOOLS = {}
        def tool(function):
            TOOLS[function.__name__] = function
            return function
        def logged(function):
            print(f'{function.__name__} is ready')
            return function
        class Plugin:
            def __init_subclass__(cls): TOOLS[cls.__name__.lower()] = cls
        --- tools.py
        from registry import Plugin, logged, tool
        @tool
        def search(): ...
        @logged
        def fetch(): ...
        class Csv(Plugin): ...
        class Shell:
            def greet(self): ...
            def run(self, verb): getattr(self, verb)()
        --- strings.py
        class Point:
            left = top = depth = dry_run = 0
        names = 'left top'.split()
        print(eval('Point.depth + 1'))
        def declare(parser): parser.add_argument('--dry-run')
        "#
    )
    .check_renames(&[
        ("listed.py city", AS_DATA),
        ("listed.py town", Ok("other: str")),
        ("loaded.py price", AS_DATA),
        ("body.py token", AS_DATA),
        ("schemas.py email", AS_DATA),
        ("schemas.py isbn", Err("a column or a key")),
        ("tools.py search", AS_DATA),
        ("tools.py fetch", Ok("def other()")),
        ("tools.py Csv", AS_DATA),
        ("tools.py Shell Console", Ok("class Console")),
        ("tools.py greet", Err("computes its members' names")),
        ("strings.py left", IN_STRING),
        ("strings.py depth", Err("in a script")),
        ("strings.py dry_run", Err("a spelling that is derived")),
    ]);
}

#[test]
fn python_modules_and_nested_classes_stand_in_for_one_another() {
    sandbox!(
        "
        --- dev.py
        URL = 1
        def helper(): ...
        --- prod.py
        URL = 2
        --- main.py
        import os
        if os.environ: import dev as settings
        else: import prod as settings
        print(settings.URL)
        --- shop/app.py
        def start(): ...
        --- shop/cli.py
        def start(): ...
        --- sites.py
        def one(): from blog import app
        def two(): from wiki import app
        --- star.py
        from dev import *
        helper()
        --- views.py
        class Base:
            class Options: order = 1
            def first(self): return self.Options.order
        class Kid(Base):
            class Options: order = 2
        "
    )
    .check_renames(&[
        ("dev.py URL", SAME_SHAPE),
        ("shop/app.py start", Ok("def other()")),
        ("dev.py helper _helper", Err("adds 1 error")),
        ("views.py order", SAME_SHAPE),
    ]);
}

#[test]
fn typescript_members_that_the_compiler_keeps_apart_are_joined() {
    sandbox!(
        "
        --- tsconfig.json
        { \"compilerOptions\": { \"allowJs\": true, \"strict\": true, \"target\": \"es2022\" } }
        --- model.ts
        export class Model { static table = ''; static sql() { return this.table; } }
        --- user.ts
        import { Model } from './model';
        export class User extends Model { static table = 'users'; static label = ''; }
        export class Desk { static table = 'oak'; }
        --- config.ts
        interface Config { port: number }
        const config = { port: 1 } satisfies Config;
        export const doubled = config.port * 2;
        --- mixin.ts
        export class Plain { say() { return 1; } go() { return this.say(); } }
        export const loud = <B extends new (...all: any[]) => {}>(base: B) => class extends base { say() { return 2; } };
        --- typed.js
        /** @param {{ retries?: number }} options */
        const run = (options) => options.retries;
        const given = { retries: 3 };
        export default run(given);
        --- setup.js
        global.report = () => 1;
        --- main.js
        require('./setup');
        report();
        --- old.js
        function Old() { this.depth = 1; }
        Old.prototype.next = function () { return this.depth; };
        module.exports = Old;
        "
    )
    .check_renames(&[
        ("model.ts table", Ok("static other = 'users'; static label = ''; }\n export class Desk { static table")),
        ("user.ts table", Ok("return this.other;")),
        ("user.ts label sql", Err("would collide")),
        ("config.ts port", Ok("config.other * 2")),
        ("mixin.ts say", SAME_SHAPE),
        ("typed.js retries", SAME_SHAPE),
        ("setup.js report", Err("main.js:2")),
        ("old.js depth next", Err("would collide")),
    ]);
}

#[test]
fn a_typescript_field_goes_wherever_its_object_goes() {
    sandbox!(
        r#"
        --- tsconfig.json
        { "compilerOptions": { "allowJs": true, "strict": true, "target": "es2022", "jsx": "preserve" } }
        --- base.ts
        export class Entity { created = 1; }
        export type Named = { title: string };
        export interface Account { secret: string; mail: string }
        --- user.ts
        import { Entity, type Named } from './base';
        export class User extends Entity {}
        export type Post = Named & { body: string };
        --- send.ts
        import { User, type Post } from './user';
        export const user = JSON.stringify(new User());
        export const post = (it: Post) => JSON.stringify(it);
        --- rest.ts
        import type { Account } from './base';
        export const body = ({ secret, ...rest }: Account) => JSON.stringify(rest);
        --- format.ts
        const options = { maximumFractionDigits: 1, unit2: 'a' };
        export const text = (1.25).toLocaleString('en', options) + options.maximumFractionDigits + options.unit2;
        --- untyped.js
        const fs = require('fs');
        const flags = { encoding: 'utf8' };
        module.exports = [fs.readFileSync('a', flags), flags.encoding];
        --- button.tsx
        type Props = { label: string; disabled?: boolean };
        export const Button = ({ label, ...rest }: Props) => <button {...rest}>{label}</button>;
        export const off = <Button label="a" disabled />;
        --- table.ts
        export interface Cell { span: number }
        export class Table { [key: string]: any; at(cell: Cell) { show(this[show(cell)]); return this[show(cell)].span + cell.span; } }
        declare function show(it: unknown): string;
        --- rows.ts
        export interface Row { total: number; year: string }
        export const query = 'select sum(price) as total from sales';
        export const date = /(?<year>\d+)/.exec('1')!.groups as unknown as Row;
        "#
    )
    .check_renames(&[
        ("base.ts created", AS_DATA),
        ("base.ts title", AS_DATA),
        ("base.ts mail", AS_DATA),
        ("base.ts secret", Ok("{ other: secret, ...rest }")),
        ("format.ts maximumFractionDigits", HANDED_ON),
        ("format.ts unit2", Ok("options.other")),
        ("untyped.js encoding", HANDED_ON),
        ("button.tsx disabled", HANDED_ON),
        ("button.tsx label", Ok("<Button other=")),
        ("table.ts span", Err("could not be resolved")),
        ("rows.ts total", IN_STRING),
        ("rows.ts year", IN_STRING),
    ]);
}
