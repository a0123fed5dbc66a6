//! `lsp_diagnostics` with a base.

use testkit::*;

const SHOP: &str = "
    --- tsconfig.json
    {\"compilerOptions\": {\"strict\": true}}
    --- web/price.ts
    export function price(cents: number) { return cents; }
    export const old: number = 'one';
    --- web/cart.ts
    import { price } from './price';
    export const total = price(1);
    --- web/deep/page.ts
    import { total } from '../cart';
    export const shown: number = total;
    export const stale: string = 1;
    --- shop/__init__.py
    --- shop/rate.py
    def rate() -> int:
        return 1
    --- shop/tax.py
    from .rate import rate
    old: str = rate()
    def tax(cents: int) -> int:
        return cents
    --- shop/order.py
    from shop.tax import tax
    due = tax(1)
    --- top.py
    name = 1
    --- main.py
    import top
";

fn shop() -> Sandbox {
    let sandbox = sandbox!(SHOP);
    sandbox.root.commit("Start");
    sandbox
}

#[track_caller]
fn new(sandbox: &Sandbox) -> Vec<String> {
    let result = sandbox.call("lsp_diagnostics", json!({"base": "HEAD"}));
    assert_eq!(result["complete"], true, "{result:#}");
    places(&result["diagnostics"])
}

fn reset(sandbox: &Sandbox) {
    sandbox.root.git(&["reset", "-q", "--hard"]);
    sandbox.root.git(&["clean", "-qfd"]);
}

#[test]
fn only_what_an_edit_broke_is_listed_however_far_away() {
    let sandbox = shop();
    let edit = |file, from, to| sandbox.root.write(file, sandbox.root.read(file).replacen(from, to, 1));
    assert_eq!(new(&sandbox), [""; 0]);
    edit("web/price.ts", "export", "\n\nexport");
    edit("shop/tax.py", "old", "\nfirst: str = rate()\nold");
    assert_eq!(new(&sandbox), ["shop/tax.py:3:14"]);
    edit("web/price.ts", "return cents", "return `${cents}`");
    edit("shop/tax.py", "cents: int", "cents: int, land: str");
    sandbox.root.write("web/added.ts", "export const added: string = 1;\n");
    let all = ["shop/order.py:2:7", "shop/tax.py:3:14", "web/added.ts:1:14", "web/deep/page.ts:2:14"];
    assert_eq!(new(&sandbox), all);

    let some =
        sandbox.call("lsp_diagnostics", json!({"base": "HEAD", "files": ["web/deep", "shop/order.py"]}));
    assert_eq!((places(&some["diagnostics"]), &some["old"]), (vec![all[0].into(), all[3].into()], &json!(1)));
    // The next answer is of the files on disk again.
    assert_eq!(sandbox.call("lsp_diagnostics", json!({}))["errors"], 7);
}

#[test]
fn a_deleted_file_breaks_its_importers_and_a_renamed_one_keeps_its_errors() {
    let sandbox = shop();
    sandbox.root.git(&["rm", "-q", "web/price.ts", "shop/tax.py", "top.py"]);
    assert_eq!(new(&sandbox), ["main.py:1:8", "shop/order.py:1:6", "web/cart.ts:1:23"]);
    reset(&sandbox);
    for (from, to) in
        [("web/deep", "web/far"), ("shop/tax.py", "shop/duty.py"), ("web/price.ts", "web/cost.ts")]
    {
        std::fs::rename(sandbox.root.path(from), sandbox.root.path(to)).unwrap();
    }
    assert_eq!(new(&sandbox), ["shop/order.py:1:6", "web/cart.ts:1:23"]);
}

#[test]
fn a_python_module_that_moves_with_its_imports_adds_nothing() {
    let sandbox = shop();
    sandbox
        .root
        .add("--- shop/order.py\nfrom shop.tax import tax\ndue = tax('old')\n--- shop/law/__init__.py");
    sandbox.root.commit("Call it wrongly");
    sandbox.root.git(&["mv", "shop/tax.py", "shop/law/duty.py"]);
    let edit = |file, from, to| sandbox.root.write(file, sandbox.root.read(file).replace(from, to));
    edit("shop/order.py", "shop.tax", "shop.law.duty");
    assert_eq!(new(&sandbox), ["shop/law/duty.py:1:7"]);
    edit("shop/law/duty.py", ".rate", "..rate");
    assert_eq!(new(&sandbox), [""; 0]);
}

#[test]
fn what_cannot_be_compared_is_a_gap_and_a_secret_stays_shut() {
    let sandbox = shop();
    let since = |base| sandbox.call("lsp_diagnostics", json!({"base": base}));
    sandbox.root.write("tsconfig.json", "{}");
    assert!(gaps(&since("HEAD")).contains("tsconfig.json"));
    failure(&since("HEAD~1..HEAD"), "INVALID_ARGUMENT");
    failure(&since("absent"), "INVALID_ARGUMENT");
    reset(&sandbox);

    sandbox.root.write(".env", "export const key: 'hunter2' = 1;\n");
    sandbox.root.commit("Add a secret");
    sandbox.root.git(&["mv", ".env", "web/key.ts"]);
    let result = since("HEAD");
    assert!(gaps(&result).contains("withheld or too large): web/key.ts"), "{result:#}");
    assert_eq!(places(&result["diagnostics"]), ["web/key.ts:1:14"]);
}

#[test]
fn a_language_with_only_a_grammar_has_syntax_errors() {
    let sandbox = sandbox!("--- a.rb\nputs(1 2 ]\n--- b.rb\nputs 1");
    let all = sandbox.call("lsp_diagnostics", json!({}));
    assert_eq!(all["byFile"].as_object().unwrap().keys().collect::<Vec<_>>(), ["a.rb"]);
    assert!(gaps(&all).contains("Only syntax was checked in 2 ruby files"), "{all:#}");
    sandbox.root.commit("Start");
    sandbox.root.add("--- a.rb\n# Moved down.\nputs(1 2 ]\n--- b.rb\nputs 1 ]");
    let result = sandbox.call("lsp_diagnostics", json!({"base": "HEAD"}));
    assert_eq!(places(&result["diagnostics"]), ["b.rb:1:8"]);
}

#[test]
fn a_long_answer_opens_with_counts_and_severity_narrows_it() {
    let sandbox = sandbox!("--- b.py\ndef f(a: bool):\n    return 1 // 0\nreveal_type(1)");
    sandbox.root.write("a.py", "a: int = ''\n".repeat(30));
    let mut host = sandbox.serve(&[]);
    let text = host.text("lsp_diagnostics", json!({}));
    assert!(text.contains("By kind: error invalid-assignment (30), "), "{text}");
    assert!(text.contains("\n  2:10 the same\n"), "{text}");
    assert!(text.contains("By file: a.py (30), b.py ("), "{text}");
    assert_eq!(host.call("lsp_diagnostics", json!({"severity": "error"}))["byFile"], json!({"a.py": 30}));
}
