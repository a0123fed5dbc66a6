//! Calls that a language server's own hierarchy leaves out.

use testkit::*;

fn check(project: &str, expected: &[(&str, &str, &[&str])]) {
    let sandbox = sandbox!(project);
    let mut host = sandbox.serve(&[]);
    for (symbol, direction, wanted) in expected {
        let arguments = json!({"symbol": symbol, "direction": direction, "maxDepth": 3});
        let result = host.call("lsp_call_hierarchy", arguments);
        let edge = |call: &Value| format!("{}>{}", call["from"]["name"], call["to"]["name"]).replace('"', "");
        let calls = result["calls"].as_array().unwrap_or_else(|| panic!("{symbol}: {result}"));
        assert_eq!(Vec::from_iter(calls.iter().map(edge)), *wanted, "{direction} of {symbol}");
    }
    failure(&host.call("lsp_call_hierarchy", json!({"symbol": "plain"})), "SYMBOL_NOT_FOUND");
}

#[test]
fn wrapped_functions_call_and_are_called() {
    check(
        "
        --- a.ts
        function once<T>(work: T): T { return work; }
        function fetchRates() { return 7; }
        export const loadRates = once(once(() => fetchRates()));
        function slow() { return 1; }
        export const fast = once(slow);
        export const plain = once(fetchRates());
        export const mapped = [1].map(slow);
        --- b.ts
        import { loadRates, fast } from './a';
        export function quote() { return loadRates() * fast(); }
        --- c.py
        def keep(work): return work
        def read_rates(): return 7
        get_rates = keep(lambda: read_rates())
        def price(): return get_rates()
        ",
        &[
            ("quote", "outgoing", &["quote>loadRates", "quote>fast", "loadRates>fetchRates", "fast>slow"]),
            ("loadRates", "both", &["quote>loadRates", "loadRates>fetchRates"]),
            ("fetchRates", "incoming", &["a.ts>fetchRates", "loadRates>fetchRates", "quote>loadRates"]),
            ("slow", "incoming", &["fast>slow", "quote>fast"]),
            ("price", "outgoing", &["price>get_rates", "get_rates>read_rates"]),
            ("read_rates", "incoming", &["get_rates>read_rates", "price>get_rates"]),
        ],
    );
}

#[test]
fn overloads_and_accessors_are_one_function() {
    check(
        "
        --- a.ts
        function clamp(n: number) { return n; }
        export function size(n: number): number;
        export function size(n: string): number;
        export function size(n: any) { return clamp(n); }
        function verify(n: number) {}
        export class Box {
          get width() { return 1; }
          set width(n: number) { verify(n); }
        }
        export function resize(box: Box) { box.width = size(2); }
        export const plain = 1;
        --- b.py
        from typing import overload
        def limit(n): return n
        @overload
        def measure(n: int) -> int: ...
        @overload
        def measure(n: str) -> int: ...
        def measure(n): return limit(n)
        def validate(n): ...
        class Crate:
            @property
            def depth(self): return 1
            @depth.setter
            def depth(self, n): validate(n)
        def deepen(crate: Crate): crate.depth = measure(2)
        ",
        &[
            ("resize", "outgoing", &["resize>size", "resize>width", "size>clamp", "width>verify"]),
            ("clamp", "incoming", &["size>clamp", "resize>size"]),
            ("verify", "incoming", &["width>verify", "resize>width"]),
            ("deepen", "outgoing", &["deepen>measure", "deepen>depth", "measure>limit", "depth>validate"]),
            ("limit", "incoming", &["measure>limit", "deepen>measure"]),
            ("validate", "incoming", &["depth>validate", "deepen>depth"]),
        ],
    );
}

#[test]
fn a_call_through_an_unpacked_method_or_an_heir_counts() {
    check(
        "
        --- a.ts
        export class Store { add() {} get total() { return 1; } }
        export class Base { constructor(public size: number) {} }
        class Kid extends Base {}
        export function make() { return new Kid(1); }
        export function page(store: Store) { const { add } = store; add(); }
        export function form(store: Store) { const { add: put } = store; put(); }
        export function sum({ total }: Store) { return total + total; }
        export const plain = 1;
        --- b.py
        class Job: ...
        class Nightly(Job): ...
        def plan(): return Nightly()
        ",
        &[
            ("Store.add", "incoming", &["page>add", "form>add"]),
            ("Store.total", "incoming", &["sum>total"]),
            ("Base", "incoming", &["make>Base"]),
            ("Job", "incoming", &["plan>Job"]),
        ],
    );
}
