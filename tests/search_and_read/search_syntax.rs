use testkit::{complete, failure, gaps, json, places, sandbox};

use crate::{all_pages, each};

/// Each has an import on line 1, a type on line 2, a function on line 3 and a call on line 4.
const SOURCES: [(&str, &str); 13] = [
    ("a.c", "#include <a.h>\nstruct A { int a; };\nvoid f() {\ng(); }"),
    ("a.cpp", "#include <a>\nclass A {};\nvoid f() {\ng(); }"),
    ("a.cs", "using B;\nclass A {\nvoid F() {\nG(); } }"),
    ("a.go", "package p; import \"b\"\ntype A int\nfunc f() {\ng() }\n"),
    ("a.java", "import b.B;\nclass A {\nvoid f() {\ng(); } }"),
    ("a.js", "import 'b';\nclass A {}\nconst f = () =>\ng();"),
    ("a.php", "<?php use B;\nclass A {}\nfunction f() {\ng(); }"),
    ("a.py", "import b\nclass A:\n  def f():\n    g()"),
    ("a.rb", "require 'b'\nclass A\ndef f\ng()\nend\nend"),
    ("a.rs", "use b;\nstruct A;\nfn f() {\ng() }"),
    ("a.sh", "source b\n\nf() {\ng; }"),
    ("a.ts", "import 'b';\ninterface A {}\nfunction f() {\ng(<A>1) }"),
    ("a.tsx", "import 'b';\nclass A {}\nfunction f() {\ng(<A/>) }"),
];

#[test]
fn the_ready_made_queries_work_in_every_language() {
    let sandbox = sandbox!("");
    SOURCES.iter().for_each(|(file, text)| sandbox.root.write(file, text));
    let mut host = sandbox.serve(&[]);
    for (query, line) in [("imports", 1), ("classes", 2), ("functions", 3), ("calls", 4)] {
        let found = complete(&host.call("search_syntax", json!({"query": query})));
        let mut lines: Vec<_> = found.iter().map(|place| place.rsplit_once(':').unwrap().0).collect();
        // Their imports are calls too.
        lines.retain(|place| query != "calls" || !["a.rb:1", "a.sh:1"].contains(place));
        let files =
            SOURCES.iter().map(|(file, _)| file).filter(|file| (**file, query) != ("a.sh", "classes"));
        assert_eq!(lines, Vec::from_iter(files.map(|file| format!("{file}:{line}"))), "{query}");
    }
}

#[test]
fn a_query_gives_its_captures_and_names_the_files_that_it_cannot_suit() {
    let sandbox = sandbox!("--- a.py\n# eval(x)\nrun(1)\né = eval(\n  x)\n--- b.go\npackage p");
    let query = r#"(call function: (identifier) @_name (#eq? @_name "eval")) @danger"#;
    let mut host = sandbox.serve(&[]);
    let found = host.call("search_syntax", json!({"query": query, "language": "Python"}));
    assert_eq!(complete(&found), ["a.py:3:5"]);
    assert_eq!(
        (each(&found["locations"], "capture"), &found["locations"][0]["endLine"]),
        (vec!["danger"], &json!(4))
    );

    let mixed = host.call("search_syntax", json!({"query": query}));
    assert_eq!(places(&mixed["locations"]), ["a.py:3:5"]);
    assert!(gaps(&mixed).contains("does not suit go") && gaps(&mixed).contains("b.go"), "{mixed}");

    sandbox.root.write("a.py", "f(1)\n".repeat(400) + "def (");
    assert_eq!(all_pages(&mut host, "search_syntax", json!({"query": "calls"}), "locations").len(), 400);
    assert!(gaps(&host.call("search_syntax", json!({"query": "calls"}))).contains("do not parse"));
}

#[test]
fn a_bad_query_names_its_fault() {
    let sandbox = sandbox!("--- a.py\nf()");
    let mut host = sandbox.serve(&[]);
    for (query, fault) in [
        ("(cal) @a", "no node type \"cal\" at line 1, column 2"),
        ("(call\n  nme: (_)) @a", "no field \"nme\" at line 2"),
        ("(call @a", "syntax error"),
        ("(call)", "captures nothing"),
        ("((call) @a (#like? @a \"f\"))", "#like? is not supported"),
        ("methods", "functions, classes, imports, calls"),
    ] {
        let result = host.call("search_syntax", json!({"query": query}));
        assert!(failure(&result, "INVALID_ARGUMENT").contains(fault), "{result}");
    }
    let unknown = host.call("search_syntax", json!({"query": "calls", "language": "cobol"}));
    assert!(failure(&unknown, "INVALID_ARGUMENT").contains("python"));
    failure(&host.call("search_syntax", json!({"query": "calls", "language": "go"})), "UNSUPPORTED_LANGUAGE");
}

#[test]
fn code_that_no_grammar_reads_is_a_gap() {
    let sandbox = sandbox!(
        "--- a.ts\nimport 'b';\n--- a.py\nimport b\n--- App.vue\n<script>import 'b';</script>\n--- A.kt\nimport b.B\n--- a.md\nimport"
    );
    let mut host = sandbox.serve(&[]);
    for (language, expected) in
        [(None, [true, true]), (Some("typescript"), [true, false]), (Some("python"), [false; 2])]
    {
        let answer = host.call("search_syntax", json!({"query": "imports", "language": language}));
        let said = answer["gaps"].to_string();
        assert_eq!(["App.vue", "A.kt"].map(|file| said.contains(file)), expected, "{answer}");
        assert!(answer["complete"] == (expected == [false; 2]) && !said.contains("a.md"), "{answer}");
    }
}
