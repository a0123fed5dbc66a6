use testkit::*;

use crate::SHOP;

#[test]
fn definitions_types_and_implementations() {
    let sandbox = sandbox!(SHOP);
    let mut host = sandbox.serve(&[]);
    let mut find = |arguments| complete(&host.call("lsp_definition", arguments));
    assert_eq!(find(json!({"file": "app.ts", "line": 4, "column": 10})), ["cart.ts:3:3"]);
    assert_eq!(find(json!({"file": "app.ts", "symbol": "Cart.save"})), ["cart.ts:3:3"]);
    assert_eq!(find(json!({"file": "app.ts", "symbol": "cart", "kind": "type"})), ["cart.ts:2:14"]);
    assert_eq!(find(json!({"symbol": "Store", "kind": "implementation"})), ["cart.ts:2:14"]);
    assert_eq!(find(json!({"symbol": "Store.save", "kind": "implementation"})), ["cart.ts:3:3"]);
    assert_eq!(find(json!({"file": "orders.py", "line": 4, "symbol": "gross"})), ["prices.py:9:5"]);
    assert_eq!(find(json!({"file": "prices.py", "symbol": "tax", "kind": "type"})), ["prices.py:1:7"]);
    assert_eq!(find(json!({"symbol": "Tax.rate", "kind": "implementation"})), ["prices.py:6:9"]);
}

#[test]
fn two_candidates_are_both_named() {
    let result = sandbox!(SHOP).call("lsp_definition", json!({"symbol": "rate"}));
    let message = failure(&result, "AMBIGUOUS_SYMBOL");
    assert!(
        message.contains("Tax.rate at prices.py:2:9") && message.contains("LowTax.rate at prices.py:6:9")
    );
}

#[test]
fn built_ins_are_defined_in_the_providers_libraries() {
    let sandbox = sandbox!("--- a.ts\n[1].map(String);\n--- a.py\nimport os\nos.path.join('a', 'b')");
    let mut host = sandbox.serve(&[]);
    for (symbol, library) in [("Array.map", "lib.es5.d.ts"), ("os.path.join", "posixpath.pyi")] {
        let result = host.call("lsp_definition", json!({"symbol": symbol}));
        assert!(complete(&result).iter().any(|place| place.contains(library)), "{result:#}");
        let found = &result["locations"][0];
        assert_eq!(found["external"], true);
        let hover = host.call(
            "lsp_hover",
            json!({"file": found["file"], "line": found["line"], "column": found["column"]}),
        );
        assert!(
            hover["contents"].as_str().unwrap().contains(symbol.rsplit('.').next().unwrap()),
            "{hover:#}"
        );
    }
}

#[test]
fn the_shortcuts_print_text() {
    let sandbox = sandbox!(SHOP);
    let print = |args: &[&str]| succeed(&mut sandbox.command(args));
    assert_eq!(
        print(&["def", "orders.py:4:12"]),
        "1 definition of `gross`. Complete. Asked the language server.\nprices.py\n  9:5 def gross(cents: int) -> int:\n    |     \"\"\"Adds the \
         tax.\"\"\"\n    |     tax = Tax()\n    |     return cents + tax.rate()\n"
    );
    assert!(print(&["hover", "cart.ts:5"]).contains("function log(text: string): void"));
    assert!(print(&["outline", "prices.py"]).contains("\n1-3 class Tax\n  2-3 def rate(self) -> int\n"));
    assert_eq!(
        print(&["refs", "gross", "--count"]),
        "3 references to `gross` in 2 files. Complete. Searched 2 source files and 2 other files.\n"
    );
}

#[test]
fn the_call_hierarchy_goes_both_ways_to_a_depth() {
    let sandbox = sandbox!(SHOP);
    let mut host = sandbox.serve(&[]);
    let mut edges = |symbol, direction| {
        let result =
            host.call("lsp_call_hierarchy", json!({"symbol": symbol, "direction": direction, "maxDepth": 2}));
        let edge = |call: &Value| format!("{}>{}", call["from"]["name"], call["to"]["name"]).replace('"', "");
        result["calls"].as_array().unwrap_or_else(|| panic!("{result}")).iter().map(edge).collect::<Vec<_>>()
    };
    assert_eq!(edges("log", "incoming"), ["save>log", "main>save"]);
    assert_eq!(edges("total", "outgoing"), ["total>gross", "gross>Tax", "gross>rate"]);
    assert_eq!(edges("Tax.rate", "incoming"), ["gross>rate", "total>gross"]);
}
