//! Finding code without its name, and reading little of it.

use testkit::{complete, gaps, json, sandbox};

use crate::{all_pages, each};

const SHOP: &str = r#"
--- a_test.py
def test_normalize_url(): ...
--- links/urls.py
def normalize(text): ...
--- util.py
def tidy(text):
    """Normalizes a URL."""
class UrlNormalizer:
    def __init__(self):
        self.seen = normalize_url("")
        normalize_url("")
def normalize_url(
    url: str,  # as it was typed
) -> str:
    local = url
    return local
HOME = normalize_url("")
--- web.ts
import { it } from "./kit";
export const router = { limit: 1, byId: String((id: number) => id) };
export function handle(request: { name: string }): number[] {
  const body = { mail: request.name };
  return [body].map((one) => { const two = one; return two.mail.length; });
}
it("handles", () => { const inner = 1; });
--- kit.ts
export const it = (title: string, run: (id: number) => unknown) => run;
"#;

#[test]
fn words_find_names_and_then_paths_and_doc_comments() {
    let sandbox = sandbox!(SHOP);
    let mut host = sandbox.serve(&[]);
    for (query, expected) in [
        ("normalize url", &["normalize_url", "UrlNormalizer", "normalize", "tidy", "test_normalize_url"][..]),
        ("normalizeURL", &["normalize_url", "UrlNormalizer", "test_normalize_url"]),
        ("test_normalize_url", &["test_normalize_url"]),
        ("where is the home page", &["HOME"]),
        ("links", &["normalize"]),
    ] {
        let found = host.call("lsp_workspace_symbols", json!({"query": query}));
        assert_eq!((each(&found["symbols"], "name"), &found["complete"]), (expected.into(), &json!(true)));
    }
}

#[test]
fn outlines_hits_and_reads_say_much_in_few_lines() {
    let sandbox = sandbox!(SHOP);
    let mut host = sandbox.serve(&[]);
    let mut body =
        |tool, arguments| Vec::from_iter(host.text(tool, arguments).lines().skip(2).map(String::from));
    assert_eq!(
        body("lsp_document_symbols", json!({"file": "web.ts"})),
        [
            "2 export const router = { limit: 1, byId: String((id: number) => id) }",
            "  2 byId: String((id: number) => id)",
            "3-6 export function handle(request: { name: string }): number[]",
            r#"7 it("handles")"#,
        ]
    );
    assert_eq!(
        body("lsp_document_symbols", json!({"file": "util.py"}))[4],
        "7-11 def normalize_url(url: str) -> str"
    );
    let uses = [
        r#"  5:21 self.seen = normalize_url("") [in UrlNormalizer.__init__]"#,
        r#"  6:9 normalize_url("") [same]"#,
        "  7:5 def normalize_url(",
        r#"  12:8 HOME = normalize_url("")"#,
    ];
    assert_eq!(body("lsp_references", json!({"symbol": "normalize_url"})), uses);
    assert_eq!(body("search_text", json!({"pattern": "normalize_url", "path": "util.py"})), uses);

    let symbols = json!({"symbols": ["tidy", "kit.ts:it", "absent", "HOME", "tidy"], "limit": 2});
    assert!(gaps(&host.call("read_code", symbols.clone())).contains("`absent`"));
    let lines = all_pages(&mut host, "read_code", symbols, "lines");
    let lines = lines.iter().map(|line| format!("{}:{}", line["file"].as_str().unwrap(), line["line"]));
    assert_eq!(Vec::from_iter(lines), ["util.py:1", "util.py:2", "util.py:12", "kit.ts:1"]);
}

#[test]
fn a_dependency_is_implemented_by_its_code() {
    let sandbox = sandbox!(
        r#"
--- .gitignore
node_modules
--- tsconfig.json
{"compilerOptions": {"module": "preserve"}}
--- node_modules/twin/index.d.ts
export { Purse } from "./purse";
export declare function native(): void;
--- node_modules/twin/purse.d.ts
export declare class Purse { open(): void; }
--- node_modules/twin/purse.js
class Door { open() {} }
export class Purse { open() {} }
--- node_modules/@types/apart/index.d.ts
export declare function round(): void;
--- node_modules/apart/lib/math.js
exports.round = function () {};
--- node_modules/@types/whole/index.d.ts
declare function whole(): void;
export = whole;
--- node_modules/whole/index.js
module.exports = function () {};
--- till.ts
import { Purse, native } from "twin";
import { round } from "apart";
import whole from "whole";
new Purse().open(); round(); native(); whole();
"#
    );
    let mut host = sandbox.serve(&[]);
    let mut find = |symbol| host.call("lsp_definition", json!({"symbol": symbol, "kind": "implementation"}));
    assert_eq!(complete(&find("Purse.open")), ["node_modules/twin/purse.js:2:22"]);
    for (symbol, file, gap) in [
        ("round", "node_modules/apart/lib/math.js", "by name alone"),
        ("whole", "node_modules/whole/index.js", "by name alone"),
        ("native", "node_modules/twin/index.d.ts", "no code was found"),
    ] {
        let found = find(symbol);
        assert!(each(&found["locations"], "file") == [file] && gaps(&found).contains(gap), "{found:#}");
    }
}
