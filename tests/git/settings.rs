//! The user's own settings, encodings, and names in either Unicode form.

use testkit::{Host, each, failure, gaps, json, sandbox};

use crate::oracle::{column, same_log};

/// The untracked files that each tool shows.
fn shown(host: &mut Host) -> Vec<Vec<String>> {
    let status = column(&host.call("git_status", json!({})), "entries", "file");
    let search = each(&host.call("search_text", json!({"pattern": "pay"}))["locations"], "file");
    let symbols = each(&host.call("lsp_workspace_symbols", json!({"query": "pay"}))["symbols"], "file");
    let tree = each(&host.call("get_repo_structure", json!({}))["entries"], "path");
    let sources = |mut files: Vec<String>| {
        files.retain(|file| file.ends_with(".py") && file != "tracked.py");
        files
    };
    [status, search, symbols, tree].map(sources).into()
}

#[test]
fn every_tool_ignores_what_the_user_s_git_ignores() {
    let mut sandbox = sandbox!("--- tracked.py\ndef pay(): ...");
    sandbox.root.commit("first");
    ["a.py", "b.py", "c.py"].iter().for_each(|file| sandbox.root.write(file, "def pay(): ...\n"));
    let mut host = sandbox.serve(&[]);
    assert_eq!(shown(&mut host), [["a.py", "b.py", "c.py"]; 4]);

    sandbox.root.write(".git/info/exclude", "\u{feff}a.py\r\ntracked.py\r\n");
    assert_eq!(shown(&mut host), [["b.py", "c.py"]; 4]);
    sandbox.base.write("home/.config/git/ignore", "b.py");
    assert_eq!(shown(&mut host), [["c.py"]; 4]);

    sandbox
        .base
        .add("--- mine/config\n[include]\npath = more\n--- mine/more\n[Core]\nexcludesFile = ~/rules");
    sandbox.base.write("home/rules", "*.py\n*.txt\n");
    sandbox.env.insert("GIT_CONFIG_GLOBAL", sandbox.base.path("mine/config").into());
    sandbox.root.write(".git/info/exclude", "!b.py");
    assert_eq!(shown(&mut sandbox.serve(&[])), [["b.py"]; 4]);
    sandbox.root.write("notes.txt", "private");
    failure(&sandbox.call("read_code", json!({"file": "notes.txt"})), "PATH_IS_SECRET");
    let found = sandbox.call("search_text", json!({"pattern": "pay"}));
    assert_eq!(each(&found["locations"], "file"), ["b.py", "tracked.py"]);
}

#[test]
fn a_setting_that_is_not_followed_is_named() {
    for (file, text, named) in [
        ("home/.gitconfig", "[core", ".gitconfig cannot be read"),
        ("home/.gitconfig", "[core]\nexcludesFile = a", "core.excludesFile, a, was left out"),
        ("home/.gitconfig", "[includeIf \"onbranch:main\"]\npath = more", "core.autocrlf"),
        ("root/.git/config", "[core]\nexcludesFile = /etc/passwd", "own core.excludesFile was not followed"),
    ] {
        let sandbox = sandbox!("--- a\n*");
        sandbox.root.commit("first");
        sandbox.base.write("home/more", "[core]\nautocrlf = true");
        sandbox.base.write(file, text);
        let status = sandbox.call("git_status", json!({}));
        assert!(gaps(&status).contains(named), "{status:#}");
    }
}

#[test]
fn a_commit_is_read_in_its_encoding() {
    let sandbox = sandbox!("--- a\na");
    let root = &sandbox.root;
    root.commit("first");
    let commit = |encoding: &str, message: &[u8]| {
        sandbox.base.write("message", message);
        let setting = format!("i18n.commitEncoding={encoding}");
        root.git(&["-c", &setting, "commit", "-q", "--allow-empty", "-F", "../message"]);
    };
    commit("ISO-8859-1", b"Gr\xf6\xdfe");
    commit("Shift_JIS", b"\x95\x5c");
    assert_eq!(same_log(&sandbox, root, json!({}), &[]), ["表", "Größe", "first"]);
    commit("unheard-of", b"Gr\xf6\xdfe");
    assert!(gaps(&sandbox.call("git_commit_history", json!({}))).contains("encoding"));
}

#[test]
fn a_name_is_found_in_either_form_and_a_lookalike_is_suggested() {
    let (stored, typed) = ("cafe\u{301}/d\u{e9}j\u{e0}.txt", "caf\u{e9}/de\u{301}ja\u{300}.txt");
    let sandbox = sandbox!("--- log 9.15\u{202f}PM.txt\ndisk full");
    let root = &sandbox.root;
    root.write(stored, "menu\n");
    root.write("gone\u{301}", "");
    root.commit("first");
    root.git(&["rm", "-q", "gone\u{301}"]);
    root.commit("second");
    assert!(sandbox.call("read_code", json!({"file": typed})).to_string().contains("menu"));
    for (file, subjects) in [(typed, &["first"][..]), ("gon\u{e9}", &["second", "first"])] {
        assert_eq!(
            column(&sandbox.call("git_commit_history", json!({"file": file})), "commits", "subject"),
            subjects
        );
    }
    let missing = sandbox.call("read_code", json!({"file": "log 9.15 PM.txt"}));
    assert!(failure(&missing, "FILE_NOT_FOUND").contains("PM.txt (with U+202F)?"), "{missing:#}");
}
