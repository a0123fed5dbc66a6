use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use testkit::{Tree, gaps, json, sandbox};

use crate::oracle::{column, conflict, same_diff, same_local_diffs, same_status};
use crate::prose;

#[test]
fn every_kind_of_change_is_reported() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    let files =
        ["both", "gone", "kept", "mode", "old name", "swap", "dir/é.txt", "tree/a", "linked/a", "forgotten"];
    files.iter().for_each(|file| root.write(file, prose(file, 20)));
    root.link("link", "kept");
    root.commit("first");
    assert_eq!(same_status(&sandbox, root), [""; 0]);

    root.write("both", prose("both", 21));
    root.git(&["add", "both"]);
    root.write("both", prose("both", 22));
    root.git(&["mv", "old name", "dir/new name"]);
    root.write("dir/new name", prose("old name", 18));
    root.git(&["add", "dir"]);
    root.git(&["rm", "-q", "--cached", "forgotten"]);
    root.write("dir/é.txt", "no newline");
    root.set_mode("mode", 0o755);
    ["gone", "link", "swap"].iter().for_each(|file| fs::remove_file(root.path(file)).unwrap());
    root.link("link", "mode");
    root.link("swap", "kept");
    fs::remove_dir_all(root.path("tree")).unwrap();
    root.write("tree", "now a file\n");
    fs::rename(root.path("linked"), root.path("real")).unwrap();
    root.link("linked", "real");
    root.write("planned", "soon\n");
    root.git(&["add", "-N", "planned"]);

    let status = same_status(&sandbox, root);
    for line in ["MM both", "R  dir/new name <- old name", " T swap", " D linked/a", " A planned", "?? tree"]
    {
        assert!(status.contains(&line.into()), "{line} in {status:?}");
    }
    same_local_diffs(&sandbox, root);
    let result = sandbox.call("git_status", json!({}));
    assert_eq!(result["branch"], "main");
    assert_eq!(
        column(&result, "entries", "status")[..5],
        ["modified", "renamed", "modified", "deleted", "deleted"]
    );
    let shown = sandbox.call("git_show_changes", json!({"path": ".", "filePath": "both", "showDiff": true}));
    assert_eq!(column(&shown, "entries", "file"), ["both"]);
    assert_eq!(shown["diff"], root.git(&["diff", "HEAD", "--", "both"]));
    let tracked = sandbox.call("git_show_changes", json!({"includeUntracked": false}));
    assert!(!column(&tracked, "entries", "status").contains(&"untracked".into()));
}

#[test]
fn ignore_rules_are_read_as_git_reads_them() {
    let sandbox = sandbox!("");
    let root = &sandbox.root;
    root.write("build/tracked", "a\n");
    root.commit("first");
    root.write(
        ".gitignore",
        "\u{feff}*.log\r\n!keep.log\nbuild/\n/top  \n{a,b}\n\\#x\nspace\\ \n**/deep/*.o\n!wanted\n",
    );
    root.write("sub/.gitignore", "!sub.log\n/here\n");
    root.write(".git/info/exclude", "private\nwanted\n");
    let files = "x.log,keep.log,build/new,top,sub/top,a,#x,space ,p/deep/x.o,p/deep/y/x.o,sub/sub.log,sub/here,here,\
                 private,wanted,node_modules/p/i.js,.env,nested/file";
    files.split(',').chain(["{a,b}"]).for_each(|file| root.write(file, "x\n"));
    Tree(root.path("nested")).commit("inner");
    root.write("build/tracked", "changed\n");
    let status = same_status(&sandbox, root);
    assert!(status.contains(&"?? nested/".into()) && !status.contains(&"?? private".into()), "{status:?}");
}

#[test]
fn line_endings_are_converted_as_git_converts_them() {
    for (auto_crlf, attributes) in [
        ("false", ""),
        ("true", ""),
        ("input", "lf* -text\n"),
        ("false", "* text=auto\n"),
        ("false", "[attr]dos eol=crlf\n*.txt dos\n"),
        ("false", "*.txt text\nsub/** !text\n"),
    ] {
        let sandbox = sandbox!("");
        let root = &sandbox.root;
        let (lf, crlf) = (prose("line", 9), prose("line", 9).replace('\n', "\r\n"));
        root.write("crlf-in-index.txt", &crlf);
        root.write("crlf-edited.txt", &crlf);
        root.commit("before any conversion");
        root.git(&["config", "core.autocrlf", auto_crlf]);
        root.write(".gitattributes", attributes);
        for (file, content) in
            [("lf.txt", &lf), ("lf-edited.txt", &lf), ("dos.txt", &crlf), ("sub/dos.txt", &crlf)]
        {
            root.write(file, content);
            root.git(&["add", file]);
        }
        root.git(&["commit", "-qm", "second"]);
        for file in ["crlf-in-index.txt", "lf.txt", "dos.txt", "sub/dos.txt"] {
            root.write(file, &crlf);
            // An old time is no longer the index's, in git's whole seconds too.
            set_time(root, file, SystemTime::UNIX_EPOCH + Duration::from_secs(1000));
        }
        root.write("lf-edited.txt", crlf.replace("line 4", "line four"));
        root.write("crlf-edited.txt", crlf.replace("line 4", "line four"));
        same_status(&sandbox, root);
        assert!(same_diff(&sandbox, root, json!({}), &[]).contains("line four"));
    }
}

fn set_time(root: &Tree, file: &str, time: SystemTime) {
    File::options().write(true).open(root.path(file)).unwrap().set_modified(time).unwrap();
}

#[test]
fn times_alone_decide_nothing() {
    let sandbox = sandbox!("--- edited\none\n--- touched\nsame\n--- .env\nKEY=1");
    let root = &sandbox.root;
    let then = SystemTime::now() - Duration::from_secs(100);
    ["edited", ".env"].iter().for_each(|file| set_time(root, file, then));
    root.commit("first");
    root.write("touched", "same\n");
    root.write("edited", "two\n");
    set_time(root, "edited", then);
    assert_eq!(column(&sandbox.call("git_status", json!({})), "entries", "file"), ["edited"]);

    // An index as old as its files vouches for none of them, and a secret cannot be read instead.
    set_time(root, ".git/index", then);
    let result = sandbox.call("git_status", json!({}));
    assert!(gaps(&result).contains("secret") && gaps(&result).contains(".env"), "{result:#}");
    root.write(".env", "KEY=12\n");
    assert_eq!(same_status(&sandbox, root), [" M .env", " M edited"]);
}

#[test]
fn conflicts_have_the_letters_of_git() {
    let sandbox = sandbox!("--- both\n0\n--- ours\nours 0\n--- theirs\ntheirs 0");
    let root = &sandbox.root;
    root.commit("base");
    root.git(&["checkout", "-qb", "side"]);
    root.add("--- both\n1\n--- theirs\ntheirs 1\n--- new\nside").git(&["rm", "-q", "ours"]);
    root.commit("side");
    root.git(&["checkout", "-q", "main"]);
    root.add("--- both\n2\n--- ours\nours 2\n--- new\nmain").git(&["rm", "-q", "theirs"]);
    root.commit("main");
    conflict(root, "merge side");
    assert_eq!(same_status(&sandbox, root), ["UU both", "AA new", "UD ours", "DU theirs"]);
    assert_eq!(sandbox.call("git_status", json!({}))["operation"], "merge");
    assert!(same_diff(&sandbox, root, json!({"base": "HEAD"}), &["HEAD"]).contains("+<<<<<<< HEAD"));
    assert!(gaps(&sandbox.call("git_diff", json!({}))).contains("in conflict"));
}

#[test]
fn settings_and_index_formats_are_respected() {
    for commands in [
        "config core.fileMode false",
        "update-index --assume-unchanged a",
        "update-index --split-index",
        "update-index --index-version 4",
        "sparse-checkout set --sparse-index in",
    ] {
        let sandbox = sandbox!("--- a\na\n--- b\nb\n--- in/c\nc\n--- out/d\nd");
        let root = &sandbox.root;
        root.commit("first");
        root.git(&commands.split(' ').collect::<Vec<_>>());
        root.add("--- a\naa\n--- in/c\ncc").git(&["add", "in/c"]);
        root.set_mode("b", 0o755);
        assert!(same_status(&sandbox, root).contains(&"M  in/c".into()));
        same_local_diffs(&sandbox, root);
    }
}
