//! Each proof that dismisses a match, beside the cases in which it must not hold.

use testkit::*;

use crate::{check, first, renaming};

const BARRELS: &str = "
    --- shapes.ts
    export function tuple() {}
    export function list() {}
    --- all.ts
    export * from './shapes';
    --- index.ts
    import * as shapes from './all';
    export { shapes as kit };
    --- kinds.ts
    export const kind = { type: 'tuple' };
    --- main.ts
    import { kit } from './index';
    import { kind } from './kinds';
    ";

#[test]
fn a_string_cannot_name_an_export_that_nothing_looks_up() {
    for code in [
        "kit.tuple();",
        "(kit.tuple as any)();",
        "const mine = { ...kit }; mine.list();",
        "const { list } = await import('./all');",
        "export const call = (value: any) => value.tuple();",
    ] {
        check("tuple", &format!("{BARRELS}{code}"), &[]);
    }
}

#[test]
fn a_string_may_name_an_export_once_its_module_or_itself_is_handed_on() {
    for code in [
        "(kit as any)[kind.type]();",
        "const mine = { ...kit }; Object.values(mine);",
        "const { list, ...rest } = kit;",
        "import('./all').then(console.log);",
        "import * as top from './index'; console.log(top.kit);",
        "await import(kind.type);",
        "new Worker('./shapes.js');",
        "[kit.tuple].map(shape => shape.name);",
        "console.log(kit.tuple.name);",
    ] {
        check("tuple", &format!("{BARRELS}{code}"), &["kinds.ts:1 in-string"]);
    }
    let named =
        format!("{BARRELS}console.log(kit.tuple);").replace("function tuple() {}", "const tuple = class {};");
    check("tuple", &named, &["kinds.ts:1 in-string"]);
    let nested =
        "--- a.ts\nexport namespace N { export function tuple() {} }\n--- b.ts\nimport { N } from './a';\n";
    check("tuple", &format!("{nested}export const kind = ['tuple'];"), &["b.ts:2 in-string"]);
}

#[test]
fn a_string_may_name_a_class_unless_it_titles_a_namesake() {
    let fixture = "
        --- old.ts
        export class Cart {}
        --- main.ts
        import { Cart } from './old';
        new Cart();
        --- new.ts
        declare function define(name: string, make?: () => void): unknown;
        export const Cart = ";
    check("Cart", &format!("{fixture}define('Cart', () => {{}});"), &[]);
    check("Cart", &format!("{fixture}define('Cart');"), &["new.ts:2 in-string"]);
}

const FIXTURES: &str = "
    --- shop.py
    class Till:
        def ring_up(self): ...
        def count(self): ...
    class Bell:
        def ring_up(self): ...
        def mute(self): ...
    class Shop:
        def till(self) -> Till: return Till()
    --- conftest.py
    import pytest
    from shop import Bell, Shop
    @pytest.fixture
    def shop(tmp_path):
        return Shop()
    @pytest.fixture
    def till(shop):
        opened = shop.till()
        yield opened
    @pytest.fixture
    def alarm():
        return Bell()
    --- test_shop.py
    import pytest
    ";

#[test]
fn a_fixture_gives_its_parameter_a_type() {
    let tests = "def test_a(till, shop, alarm):\n        till.ring_up()\n        shop.till().ring_up()\n        alarm.ring_up()";
    let sandbox = sandbox!(&format!("{FIXTURES}{tests}"));
    let (mut host, place) = (sandbox.serve(&[]), first(&sandbox, "shop.py", "ring_up"));
    let references = host.call("lsp_references", place.clone());
    assert_eq!(references["doubts"], json!(["inferred"]), "{references:#}");
    let rename = host.call("refactor_rename", renaming(place, "other"));
    assert_eq!(rename["complete"], true, "{rename:#}");
    let added = rename["diff"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix("+ "));
    assert_eq!(
        Vec::from_iter(added.map(str::trim)),
        ["def other(self): ...", "till.other()", "shop.till().other()"]
    );
}

#[test]
fn a_parameter_that_may_hold_something_else_stays_unresolved() {
    for (before, line) in [
        ("@pytest.mark.parametrize('alarm', [])\n    def test_a(alarm):", 4),
        ("@patch('a.b')\n    def test_a(alarm):", 4),
        ("from plugin import alarm\n    def test_a(alarm):", 4),
        ("@pytest.fixture\n    def alarm(request): return request.param\n    def test_a(alarm):", 5),
        ("def test_a(alarm, other):\n        alarm = other", 4),
        ("def helper(alarm):", 3),
        (
            "from unittest.mock import Mock\n    @pytest.fixture\n    def alarm():\n        return Mock()\n    def test_a(alarm):",
            7,
        ),
    ] {
        let fixture = format!("{FIXTURES}{before}\n        alarm.ring_up()");
        check("ring_up", &fixture, &[&format!("test_shop.py:{line} unresolved")]);
    }
}

#[test]
fn a_submodule_that_another_file_imports_is_followed() {
    let sandbox = sandbox!(
        "
        --- shop/__init__.py
        --- shop/models.py
        class Order:
            PAID = 1
        --- shop/views.py
        import shop
        print(shop.models.Order.PAID)
        "
    );
    let rename = sandbox.call("refactor_rename", renaming(first(&sandbox, "shop/models.py", "PAID"), "DONE"));
    assert_eq!(rename["complete"], true, "{rename:#}");
    assert!(rename["diff"].as_str().unwrap().contains("+print(shop.models.Order.DONE)"), "{rename:#}");
}
