use testkit::{Value, json, sandbox};

use crate::{all_pages, each};

#[test]
fn each_format_lists_what_is_not_ignored() {
    let sandbox =
        sandbox!("--- .gitignore\nout\n--- .env\nA=1\n--- out/a.js\n--- src/lib/a.go\nabc\n--- src/b.py");
    sandbox.root.commit("Start");
    sandbox.root.link("up\x1b", "..");
    let mut host = sandbox.serve(&[]);
    let tree = "\
5 files, 9 B (1 go, 1 python). Complete. Listed 5 files.
.env (secret)
.gitignore (4 B)
src/
  b.py (1 B)
  lib/
    a.go (4 B)
up\\u{1b} (symlink)";
    assert_eq!(host.text("get_repo_structure", json!({})), tree);
    let simple = host.text("get_repo_structure", json!({"path": "src", "format": "simple", "depth": 1}));
    assert!(
        simple.ends_with("with 1 folder folded. Complete. Listed 2 files.\nsrc/b.py\nsrc/lib/ (1 file)"),
        "{simple}"
    );

    let arguments = json!({"path": sandbox.root.path("src/lib"), "format": "json"});
    let entry = r#"{"path":"src/lib/a.go","type":"file","language":"go","bytes":4}"#;
    assert!(host.text("get_repo_structure", arguments.clone()).ends_with(entry));
    assert_eq!(
        host.call("get_repo_structure", arguments)["entries"],
        json!([entry.parse::<Value>().unwrap()])
    );
}

#[test]
fn a_large_directory_is_folded_and_can_be_paged() {
    let sandbox = sandbox!("--- src/deep/a.rs");
    (0..600).for_each(|number| sandbox.root.write(&format!("data/{number:03}.txt"), ""));
    let mut host = sandbox.serve(&[]);
    let top = host.call("get_repo_structure", json!({}));
    assert_eq!(each(&top["entries"], "path"), ["data", "src", "src/deep", "src/deep/a.rs"]);
    assert_eq!((&top["entries"][0]["folded"], &top["entries"][0]["files"]), (&json!(true), &json!(600)));
    for format in ["json", "tree", "simple"] {
        let all =
            all_pages(&mut host, "get_repo_structure", json!({"path": "data", "format": format}), "entries");
        assert_eq!(each(&all.into(), "path"), Vec::from_iter((0..600).map(|n| format!("data/{n:03}.txt"))));
    }
}

#[test]
fn a_listing_or_search_of_no_file_says_why() {
    let sandbox = sandbox!("--- .gitignore\nlocal/*\n--- local/job.py\njob\n--- src/a.py\njob");
    sandbox.root.write("art/logo.bin", b"\0job");
    let mut host = sandbox.serve(&[]);
    for (tool, arguments, expected) in [
        ("get_repo_structure", json!({"path": "local"}), "is ignored (1 file)"),
        ("search_text", json!({"pattern": "job", "path": "local"}), "is ignored (1 file)"),
        ("search_text", json!({"pattern": "job", "glob": "*.rs"}), "matches `glob`"),
        ("search_text", json!({"pattern": "job", "path": "art"}), "binary"),
    ] {
        let result = host.call(tool, arguments);
        assert!(testkit::gaps(&result).contains(expected), "{result:#}");
    }
}

#[test]
fn the_page_goes_to_source_and_a_glob_names_files() {
    let sandbox = sandbox!("");
    for number in 0..150 {
        for file in ["art/N.svg", "tests/test_N.py", "shop/views/page_N.py"] {
            sandbox.root.write(&file.replace('N', &number.to_string()), "");
        }
    }
    let mut host = sandbox.serve(&[]);
    let top = host.text("get_repo_structure", json!({}));
    for part in ["\nart/ (150 files)\n", "\n    page_149.py", "\ntests/ (150 files)"] {
        assert!(top.contains(part), "{top}");
    }
    let named = host.call("get_repo_structure", json!({"glob": ["*77*", "!tests/"]}));
    assert_eq!(
        each(&named["entries"], "path"),
        ["art", "art/77.svg", "shop", "shop/views", "shop/views/page_77.py"]
    );
}
