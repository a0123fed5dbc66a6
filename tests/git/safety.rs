//! What a repository cannot make happen, and what it cannot make known.

use std::fs;

use testkit::{Sandbox, failure, gaps, json, sandbox};

use crate::oracle::{column, text};
use crate::prose;

/// The text and the object of every tool's answer.
fn everything(sandbox: &Sandbox) -> String {
    let calls = [
        ("git_status", json!({})),
        ("git_branch_status", json!({})),
        ("git_commit_history", json!({})),
        ("git_show_changes", json!({"showDiff": true})),
        ("git_compare_branches", json!({"branch1": "HEAD^", "branch2": "HEAD", "showDiff": true})),
        ("git_diff", json!({})),
        ("git_diff", json!({"staged": true})),
        ("git_diff", json!({"head": "HEAD^"})),
        ("git_diff", json!({"base": "@{upstream}"})),
    ];
    let mut said = String::new();
    for (tool, arguments) in calls {
        let output = sandbox.command(&["call", tool, &arguments.to_string()]).output().unwrap();
        said += &String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        said += &sandbox.call(tool, arguments).to_string();
    }
    said
}

#[test]
fn no_program_of_the_repository_runs_though_git_runs_them() {
    let sandbox =
        sandbox!("--- .gitattributes\n*.f filter=f\n*.t diff=t\n--- a.f\none\n--- b.t\none\n--- c\none");
    let (root, ran) = (&sandbox.root, sandbox.base.path("ran"));
    root.commit("first");
    root.commit("second");
    fs::create_dir(&ran).unwrap();
    let programs =
        ["core.fsmonitor", "diff.external", "diff.t.textconv", "filter.f.clean", "post-index-change"];
    for name in programs {
        let file = format!(".git/hooks/{name}");
        root.write(&file, format!("#!/bin/sh\ntouch {}/{name}\n", ran.display()));
        root.set_mode(&file, 0o755);
        if name.contains('.') {
            root.git(&["config", name, root.path(&file).to_str().unwrap()]);
        }
    }
    root.add("--- a.f\ntwo\n--- b.t\ntwo\n--- c\ntwo");

    let before = root.contents();
    assert!(everything(&sandbox).contains("+two"));
    let status = sandbox.call("git_status", json!({}));
    assert_eq!(column(&status, "entries", "file"), ["b.t", "c"]);
    assert!(gaps(&status).contains("filter") && gaps(&status).contains("a.f"), "{status:#}");
    assert_eq!(fs::read_dir(&ran).unwrap().count(), 0);
    assert!(root.contents() == before);

    for command in [&["diff"][..], &["diff", "--no-ext-diff"], &["add", "-A"]] {
        root.git(command);
    }
    assert_eq!(programs.map(|name| ran.join(name).exists()), [true; 5]);
}

#[test]
fn a_secret_is_withheld_under_every_name() {
    let sandbox = sandbox!("--- credentials.py\nshown = 1");
    sandbox.configure("[secrets]\nextra = ['*.token']");
    let root = &sandbox.root;
    for file in [".env", "deep/ID_RSA", "own.token", "old.pem", "notes", "staged.key"] {
        root.write(file, prose(&format!("CANARY {file}"), 9));
    }
    root.write("plain", "replaced\n");
    root.commit("first");
    let first = sandbox.call("git_diff", json!({"head": "HEAD"}));
    assert!(text(&first["diff"]).contains("+shown = 1") && !text(&first["diff"]).contains("own.token"));
    root.commit("between");
    root.git(&["mv", "old.pem", "exposed"]);
    root.write("exposed", prose("CANARY old.pem", 8));
    root.git(&["mv", "notes", "notes.env"]);
    root.git(&["mv", "-f", "deep/ID_RSA", "plain"]);
    root.write("own.token", "CANARY again\n");
    root.commit("second");
    root.git(&["mv", "staged.key", "staged"]);
    root.write(".env", "CANARY edited\n");

    assert!(root.git(&["diff", "HEAD^", "--", "exposed"]).contains("CANARY"));
    assert!(!everything(&sandbox).contains("CANARY"));
    for file in ["exposed", "notes", "plain", "staged", ".env"] {
        let result = sandbox.call("git_diff", json!({"base": "HEAD^", "file": file}));
        assert_eq!(result["diff"], "");
        assert_eq!(gaps(&result), format!("Not examined (a secret's content is withheld): {file}."));
    }
    let blob = root.git(&["rev-parse", "HEAD:.env"]);
    for revision in ["HEAD:.env", ":.env", "HEAD^{tree}", blob.trim()] {
        failure(&sandbox.call("git_diff", json!({"head": revision})), "INVALID_ARGUMENT");
    }
}

#[test]
fn the_configuration_is_never_quoted() {
    let sandbox = sandbox!("--- a\na");
    let root = &sandbox.root;
    root.commit("first");
    root.commit("second");
    let sound = root.read(".git/config");
    for addition in [
        "[remote \"origin\"]\nurl = https://CANARY@example.com/r\nfetch = +refs/heads/*:refs/remotes/CANARY/*\n\
         [branch \"main\"]\nremote = origin\nmerge = refs/heads/CANARY\n",
        "[branch \"main\"]\nremote = https://CANARY@example.com/r\nmerge = CANARY..\n",
        "[core]\nbare = CANARY\n",
        "[extensions]\nobjectFormat = CANARY\n",
        "[remote CANARY\n",
    ] {
        root.write(".git/config", format!("{sound}{addition}"));
        assert!(!everything(&sandbox).contains("CANARY"), "{addition}");
    }
}

#[test]
fn names_messages_and_lines_are_escaped() {
    let sandbox = sandbox!("");
    let (root, trick) = (&sandbox.root, "x\u{1b}[2J\u{202e}");
    root.commit("first");
    root.git(&["checkout", "-qb", "b\u{202e}"]);
    root.write(&format!("{trick}\nforged"), trick);
    root.git(&["add", "-A"]);
    root.git(&["commit", "-qm", trick, "-m", trick, "--author", &format!("{trick} <{trick}>")]);
    root.write(trick, "untracked");
    let said = everything(&sandbox);
    assert!(
        !said.contains(['\u{1b}', '\u{202e}']) && !said.contains("\\u001b") && !said.contains("\nforged"),
        "{said}"
    );
    assert!(
        said.contains("x\\u{1b}[2J\\u{202e}: x\\u{1b}[2J\\u{202e}") && said.contains("will not apply"),
        "{said}"
    );
}
