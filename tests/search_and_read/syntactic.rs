use testkit::{Value, failure, gaps, json, places, sandbox};

use crate::each;

/// The places of a result that must say that it goes by syntax.
#[track_caller]
fn syntactic(result: &Value, field: &str) -> Vec<String> {
    assert_eq!(
        (&result["precision"], &result["complete"]),
        (&json!("syntactic"), &json!(false)),
        "{result:#}"
    );
    assert!(gaps(result).contains("by syntax alone"), "{result:#}");
    places(&result[field])
}

#[test]
fn every_extension_is_navigable() {
    let c = "void\nwork() {}\nvoid f() {\nwork(); } // work";
    let languages = [
        ("sh bash", "\nwork() { :; }\n\nwork # work"),
        ("c h cc cpp cxx hh hpp hxx", c),
        ("cs", "class A { void\nwork() {}\nvoid f() {\nwork(); } } // work"),
        ("go", "package p; func\nwork() {}\nfunc f() {\nwork() } // work"),
        ("java", "class A { void\nwork() {}\nvoid f() {\nwork(); } } // work"),
        ("php", "<?php function\nwork() {}\n\nwork(); // work"),
        ("rb rake", "def\nwork; end\n\nwork # work"),
        ("rs", "fn\nwork() {}\nfn f() {\nwork() } // work"),
    ];
    let sandbox = sandbox!("").without_toolchains();
    let mut host = sandbox.serve(&[]);
    for (extensions, text) in languages {
        for file in extensions.split(' ').map(|extension| format!("a.{extension}")) {
            sandbox.root.write(&file, text);
            let [declared, used] = [2, 4].map(|line| format!("{file}:{line}:1"));
            let outline = host.call("lsp_document_symbols", json!({"file": file}));
            assert!(syntactic(&outline, "symbols").contains(&declared), "{outline}");
            let found = host.call("lsp_workspace_symbols", json!({"query": "WOR"}));
            assert_eq!(syntactic(&found, "symbols"), [declared.as_str()]);
            for place in [json!({"symbol": "work"}), json!({"file": file, "line": 4, "column": 2})] {
                assert_eq!(
                    syntactic(&host.call("lsp_definition", place.clone()), "locations"),
                    [declared.as_str()]
                );
                assert_eq!(
                    syntactic(&host.call("lsp_references", place), "locations"),
                    [declared.as_str(), &used]
                );
            }
            std::fs::remove_file(sandbox.root.path(&file)).unwrap();
        }
    }
}

#[test]
fn names_are_followed_across_files() {
    let sandbox = sandbox!(
        "
        --- Cart.java
        class Cart { Cart() {} void add() {} }
        class List { void add() {} }
        --- App.java
        class App { void run(Cart cart) {
          cart.add(); print(\"add\");
        } }
        --- sum.h
        int sum(void);
        --- sum.c
        int sum(void) { return 1; }
        --- a.rb
        def empty?; end
        def empty; end
        empty?
        --- typed.py
        def typed(): ..."
    )
    .without_toolchains();
    let mut host = sandbox.serve(&[]);
    let mut definitions = |place| syntactic(&host.call("lsp_definition", place), "locations");
    assert_eq!(definitions(json!({"symbol": "Cart"})), ["Cart.java:1:7"]);
    assert_eq!(definitions(json!({"file": "App.java", "symbol": "Cart.add"})), ["Cart.java:1:29"]);
    assert_eq!(
        definitions(json!({"file": "App.java", "symbol": "add"})),
        ["Cart.java:1:29", "Cart.java:2:19"]
    );
    assert_eq!(definitions(json!({"file": "App.java", "line": 2, "column": 3})), ["App.java:1:27"]);
    assert_eq!(definitions(json!({"symbol": "sum"})), ["sum.c:1:5", "sum.h:1:5"]);
    assert_eq!(definitions(json!({"file": "a.rb", "line": 3})), ["a.rb:1:5"]);

    assert!(
        failure(&host.call("lsp_references", json!({"symbol": "add"})), "AMBIGUOUS_SYMBOL")
            .contains("List.add")
    );
    let uses = host.call("lsp_references", json!({"symbol": "Cart.add", "includeDeclaration": false}));
    assert_eq!(syntactic(&uses, "locations"), ["App.java:2:8"]);
    failure(
        &host.call("lsp_references", json!({"file": "App.java", "line": 2, "column": 23})),
        "SYMBOL_NOT_FOUND",
    );
    for tool in ["lsp_hover", "lsp_call_hierarchy"] {
        let refused = host.call(tool, json!({"symbol": "sum"}));
        assert!(failure(&refused, "UNSUPPORTED_LANGUAGE").contains("clangd was not found"));
    }
    assert!(gaps(&host.call("lsp_diagnostics", json!({"file": "sum.c"}))).contains("clangd was not found"));

    let typed = host.call("lsp_workspace_symbols", json!({"query": "typed"}));
    assert_eq!((each(&typed["symbols"], "name"), &typed["complete"]), (vec!["typed"], &json!(true)));
    assert_eq!(typed["precision"], "semantic");
}

#[test]
fn a_bundled_server_that_is_missing_is_an_error() {
    let mut sandbox = sandbox!("--- a.py\ndef f(): ...");
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("nothing").into());
    failure(&sandbox.call("lsp_references", json!({"symbol": "f"})), "PROVIDER_NOT_INSTALLED");
}
