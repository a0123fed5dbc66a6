//! Roots from flags, variables and the working directory.

use std::env::join_paths;

use testkit::*;

use crate::connection::{Connection, Generation};
use crate::{OUTSIDE, projects, readable};

const VARIABLES: [&str; 3] =
    ["GLOVEBOX_ROOTS", "SEMANTIC_JS_MCP_WORKSPACE_ROOTS", "TREE_SITTER_PROJECT_ROOT"];

#[track_caller]
fn roots(sandbox: &Sandbox, flags: &[&str]) -> Vec<&'static str> {
    let mut host = sandbox.serve(flags);
    readable(sandbox, |file| host.call("lsp_document_symbols", file))
}

#[track_caller]
fn refusal(sandbox: &Sandbox, flags: &[&str]) -> String {
    let result = sandbox.serve(flags).call("lsp_document_symbols", json!({"file": "a.py"}));
    failure(&result, "NO_WORKSPACE_ROOT").into()
}

#[test]
fn named_roots_add_up_and_replace_the_working_directory() {
    let (mut sandbox, [_, _, two, three]) = projects();
    assert_eq!(roots(&sandbox, &[]), ["root"]);
    assert_eq!(roots(&sandbox, &["--root", "../one"]), ["one"]);
    for variable in VARIABLES {
        sandbox.env.insert(variable, join_paths([&two, &three]).unwrap());
        assert_eq!(roots(&sandbox, &["--root", "../one"]), ["one", "two", "thrée dirs"]);
        sandbox.env.insert(variable, "".into());
    }
}

#[test]
fn only_the_flag_can_name_a_protected_directory() {
    let (mut sandbox, _) = projects();
    sandbox.base.write("home/a.py", "value = 1");
    sandbox.base.write("home/.ssh/config", "");
    sandbox.base.write("temp/file", "");
    sandbox.base.link("alias", "home");
    sandbox.env.insert("TMPDIR", sandbox.base.path("temp").into());
    for (dir, reason) in [
        ("/", "filesystem's root"),
        ("/etc", "system directory"),
        ("/usr", "system directory"),
        ("home", "home directory"),
        ("alias", "home directory"),
        ("home/..", "home directory"),
        ("home/.ssh", "credentials"),
        ("temp", "temporary directory"),
    ] {
        sandbox.env.insert("GLOVEBOX_ROOTS", sandbox.base.path(dir).into());
        let message = refusal(&sandbox, &[]);
        assert!(message.contains(reason) && message.contains("--root"), "{message}");
    }
    sandbox.env.remove("GLOVEBOX_ROOTS");
    sandbox.root = Tree(sandbox.base.path("home"));
    assert!(refusal(&sandbox, &[]).contains("the working directory"));
    let result = sandbox.serve(&["--root", "."]).call("lsp_document_symbols", json!({"file": "a.py"}));
    assert_eq!(places(&result["symbols"]), ["a.py:1:1"]);
}

#[test]
fn a_placeholder_for_the_project_that_a_host_leaves_means_the_working_directory() {
    let (mut sandbox, [_, one, two, _]) = projects();
    sandbox.root.link("${workspaceFolder}", &one);
    let served = |sandbox: &Sandbox, flags: &[&str]| {
        let mut host = sandbox.serve(flags);
        readable(sandbox, |file| host.call("lsp_document_symbols", file))
    };
    assert_eq!(served(&sandbox, &["--root", "${workspaceFolder}", "--root", "../two"]), ["root", "two"]);
    sandbox.env.insert("GLOVEBOX_ROOTS", "${workspaceFolder}".into());
    assert_eq!(served(&sandbox, &[]), ["root"]);
    let mut connection = Connection::open(&sandbox, Generation::Stateless, json!({"roots": {}}));
    connection.set_roots(&[&two]);
    assert_eq!(connection.readable(&sandbox), ["two"]);
    let mut at_home = sandbox.command(&["call", "git_status"]);
    let refusal = at_home.current_dir(sandbox.base.path("home")).output().unwrap().stderr;
    assert!(String::from_utf8(refusal).unwrap().contains("home directory"));
}

#[test]
fn a_repository_cannot_give_a_placeholder_a_meaning() {
    let (mut sandbox, [_, one, ..]) = projects();
    for placeholder in ["${workspaceFolder}/src", "${userHome}", "~", "$PWD", "%CD%"] {
        sandbox.root.link(placeholder, &one);
        assert!(refusal(&sandbox, &["--root", placeholder]).contains("not expanded"));
        sandbox.env.insert("GLOVEBOX_ROOTS", placeholder.into());
        assert!(refusal(&sandbox, &[]).contains("not expanded"));
        sandbox.env.remove("GLOVEBOX_ROOTS");
    }
}

#[test]
fn a_path_under_two_roots_is_an_error_that_names_both() {
    let (sandbox, [_, one, two, _]) = projects();
    let result = sandbox
        .serve(&["--root", "../one", "--root", "../two"])
        .call("lsp_document_symbols", json!({"file": "a.py"}));
    let message = failure(&result, "INVALID_ARGUMENT");
    assert!([one, two].iter().all(|dir| message.contains(dir.join("a.py").to_str().unwrap())), "{message}");
}

#[test]
fn an_outside_path_gets_the_same_error_whether_or_not_it_exists() {
    let (sandbox, _) = projects();
    let mut host = sandbox.serve(&[]);
    let present = host.call("lsp_document_symbols", json!({"file": "../one/a.py"}));
    std::fs::remove_dir_all(sandbox.base.path("one")).unwrap();
    failure(&present, OUTSIDE);
    assert_eq!(host.call("lsp_document_symbols", json!({"file": "../one/a.py"})), present);
}
