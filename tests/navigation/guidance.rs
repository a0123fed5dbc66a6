//! An agent's first try leads to the answer, or to the call that gives it.

use testkit::*;

const PROJECT: &str = "
    --- src/shop/cart.py
    class Base:
        def discount(self): ...
    class Cart(Base):
        def __init__(self):
            self.total = add_tax(1) + add_tax(2)
    def add_tax(cents):
        return len(cents)
    hook = add_tax
    --- web/cart.ts
    export class Till { #dispatch() {} }
";

#[test]
fn a_near_miss_names_what_was_meant() {
    let sandbox = sandbox!(PROJECT);
    let mut host = sandbox.serve(&[]);
    let tax = "add_tax at src/shop/cart.py:6:5";
    for (arguments, code, meant) in [
        (json!({"symbol": "add_txa"}), "SYMBOL_NOT_FOUND", tax),
        (json!({"symbol": "add_tax", "file": "src/shop/cart.py", "line": 7}), "SYMBOL_NOT_FOUND", tax),
        (json!({"symbol": "Till.discount"}), "SYMBOL_NOT_FOUND", "Base.discount at src/shop/cart.py:2:9"),
        (json!({"symbol": "Till.dispatch"}), "SYMBOL_NOT_FOUND", "Till.#dispatch at web/cart.ts:1:21"),
        (json!({"symbol": "add_tax", "file": "shop/cart.py"}), "FILE_NOT_FOUND", "src/shop/cart.py"),
    ] {
        for tool in ["lsp_references", "read_code"] {
            let result = host.call(tool, arguments.clone());
            assert!(failure(&result, code).ends_with(&format!("Did you mean {meant}?")), "{result}");
        }
    }
    assert!(
        !failure(&host.call("lsp_hover", json!({"symbol": "add_everything"})), "SYMBOL_NOT_FOUND")
            .contains("mean")
    );
}

#[test]
fn callers_are_named_with_their_class_and_other_uses_are_counted() {
    let sandbox = sandbox!(PROJECT);
    assert_eq!(
        sandbox.serve(&[]).text("lsp_call_hierarchy", json!({"symbol": "add_tax"})),
        "1 caller and 1 callee of `add_tax`. Complete. Followed the calls of 1 function.
Callers of add_tax (src/shop/cart.py:6:5)
  Cart.__init__ (src/shop/cart.py:4:9), called on line 5
Callees of add_tax (src/shop/cart.py:6:5)
  len (external, in builtins.pyi), called on line 7
Left out: 1 use without a call. See lsp_references."
    );
}

#[test]
fn an_empty_search_says_how_it_read_the_pattern() {
    let sandbox = sandbox!(PROJECT);
    let mut host = sandbox.serve(&[]);
    assert!(host.text("search_text", json!({"pattern": "def add.*"})).contains("Pass `regex`"));
    assert!(
        !host.text("search_text", json!({"pattern": "def sub.*", "regex": true})).contains("Pass `regex`")
    );
    assert!(host.text("lsp_workspace_symbols", json!({"query": "add levy"})).contains("search_text"));
}

#[test]
fn git_takes_a_file_as_its_path_and_names_the_branch() {
    let sandbox = sandbox!(PROJECT);
    sandbox.root.git(&["init", "--initial-branch=main"]);
    let unborn = sandbox.call("lsp_diagnostics", json!({"base": "HEAD"}));
    assert!(failure(&unborn, "INVALID_ARGUMENT").contains("has no commit yet"));
    sandbox.root.commit("Start");
    sandbox.root.write("other.txt", "");
    sandbox.root.commit("Other");
    let commits = &sandbox.call("git_commit_history", json!({"path": "web/cart.ts"}))["commits"];
    assert_eq!((&commits[0]["subject"], &commits[1]), (&json!("Start"), &Value::Null));
    let result = sandbox.call("git_diff", json!({"base": "master"}));
    assert!(failure(&result, "INVALID_ARGUMENT").ends_with("The current branch is main"));
}

#[test]
fn configurations_with_one_fault_share_a_gap() {
    let package = |name| {
        format!(
            "--- {name}/tsconfig.json\n{{\"compilerOptions\": {{\"types\": [\"node\"]}}}}\n--- {name}/a.ts\nexport {{}};\n"
        )
    };
    let reasons = gaps(&sandbox!(&["a", "b"].map(package).concat()).call("lsp_diagnostics", json!({})));
    assert!(reasons.contains("a/tsconfig.json, b/tsconfig.json did not load cleanly"), "{reasons}");
}

#[test]
fn the_instructions_name_only_tools_that_are_offered() {
    let sandbox = sandbox!("");
    for (toolsets, least) in [("lsp", 5), ("compat", 12)] {
        let mut host = Host::start(&mut sandbox.command(&["serve", "--toolsets", toolsets]));
        let instructions = host.initialize(json!({}))["instructions"].as_str().unwrap().to_owned();
        let listed = host.request("tools/list", json!({})).to_string();
        let tools: Vec<_> =
            instructions.lines().filter_map(|line| line.strip_prefix("- ")?.rsplit(' ').next()).collect();
        assert!(tools.len() >= least && tools.iter().all(|tool| listed.contains(tool)), "{instructions}");
    }
}
