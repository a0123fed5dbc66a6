//! Qualified names of members that their owner does not declare.

use testkit::*;

#[track_caller]
fn check(fixture: &str, cases: &[(&str, &str)]) {
    let sandbox = sandbox!(fixture);
    let mut host = sandbox.serve(&[]);
    for (symbol, expected) in cases {
        let result = host.call("lsp_definition", json!({"symbol": symbol}));
        assert!(result["error"].is_null(), "{symbol}: {result:#}");
        assert_eq!(places(&result["locations"]), [*expected], "{symbol}");
    }
}

#[test]
fn an_inherited_member_is_that_of_the_nearest_base() {
    check(
        "
        --- base.py
        class Base:
            def load(self): pass
            def save(self): pass
        class Left(Base): pass
        class Right(Base):
            def save(self): pass
        --- views.py
        import base
        from base import Left as First
        class Orders(First, base.Right): pass
        --- store.ts
        export class Store<T> { load(): void {} }
        export interface Named { name: string }
        --- cart.ts
        import { Store, Named } from './store';
        class Middle extends Store<string> {}
        export class Cart extends Middle {}
        export interface Item extends Named {}
        --- Till.java
        class Machine { void start() {} }
        class Till extends Machine {}",
        &[
            ("Orders.load", "base.py:2:9"),
            ("views.Orders.save", "base.py:6:9"),
            ("Cart.load", "store.ts:1:25"),
            ("Item.name", "store.ts:2:26"),
            ("Till.start", "Till.java:1:22"),
        ],
    );
}

#[test]
fn an_objects_member_is_found_whatever_its_value() {
    const ROUTERS: &str = "
        --- a.ts
        const make = <T>(value: T): T => value;
        export const postRouter = { byId: make(1), admin: make({ byId: 'x' }) } satisfies object;
        export function byId() {}";
    check(ROUTERS, &[("postRouter.byId", "a.ts:2:29"), ("admin.byId", "a.ts:2:58"), ("byId", "a.ts:3:17")]);
    let read = sandbox!(ROUTERS).call("read_code", json!({"file": "a.ts", "symbol": "postRouter.byId"}));
    assert_eq!((&read["complete"], &read["lines"][0]["line"]), (&json!(true), &json!(2)), "{read:#}");
}

#[test]
fn a_constructor_functions_member_is_named_with_or_without_its_prototype() {
    let sandbox = sandbox!(
        "
        --- a.js
        function Router() {
          this.routes = [];
        }
        Router.prototype.on = function () {};
        Router.make = function () {};
        Router.prototype.make = function () {};
        function Socket() {}
        Socket.prototype.on = function () {};"
    );
    let mut host = sandbox.serve(&[]);
    for (symbol, line) in [
        ("Router.on", 4),
        ("Router.prototype.on", 4),
        ("Socket.on", 8),
        ("Router.make", 5),
        ("Router.prototype.make", 6),
        ("Router.routes", 2),
    ] {
        let read = host.call("read_code", json!({"symbol": symbol}));
        assert_eq!(
            (&read["total"], &read["lines"][0]["line"]),
            (&json!(1), &json!(line)),
            "{symbol}: {read:#}"
        );
    }
    failure(&host.call("read_code", json!({"symbol": "on"})), "AMBIGUOUS_SYMBOL");
}
