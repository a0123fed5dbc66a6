use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use protocol::Code;
use testkit::*;

use crate::flag::send;
use crate::{TRIO, WRITES, applying, renaming, with};

#[test]
fn a_digest_refuses_what_has_changed_since_its_preview() {
    let sandbox = sandbox!(TRIO);
    let mut host = sandbox.serve(WRITES);
    let signed = |host: &mut Host| {
        let digest = host.call("refactor_rename", renaming("total", "sum"))["digest"].clone();
        with(renaming("total", "sum"), json!({"apply": true, "digest": digest}))
    };
    let edited = sandbox.root.read("c.ts") + "// mine\n";
    for (file, text) in [("c.ts", edited.as_str()), ("d.ts", "export { total } from './a';\n")] {
        let arguments = signed(&mut host);
        sandbox.root.write(file, text);
        let before = sandbox.root.contents();
        failure(&host.call("refactor_rename", arguments), "FILE_CHANGED");
        assert_eq!(sandbox.root.contents(), before);
    }
    let arguments = signed(&mut host);
    assert_eq!(host.call("refactor_rename", arguments)["applied"], true);
    assert_eq!(sandbox.root.read("c.ts"), edited.replace("total", "sum"));
    assert_eq!(complete(&host.call("lsp_references", json!({"symbol": "sum"}))).len(), 7);
}

#[test]
fn a_read_only_file_stops_all_and_modes_are_kept() {
    let sandbox = sandbox!(TRIO);
    let set_mode =
        |mode| fs::set_permissions(sandbox.root.path("c.ts"), Permissions::from_mode(mode)).unwrap();
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    set_mode(0o444);
    let refusal = host.call("refactor_rename", applying(renaming("total", "sum")));
    assert!(failure(&refusal, "WRITE_FAILED").contains("c.ts: Permission denied"), "{refusal}");
    assert_eq!(sandbox.root.contents(), before);
    set_mode(0o751);
    assert_eq!(host.call("refactor_rename", applying(renaming("total", "sum")))["applied"], true);
    assert_eq!(sandbox.root.path("c.ts").metadata().unwrap().mode() & 0o7777, 0o751);
}

#[test]
fn one_forbidden_file_stops_the_whole_change() {
    let names = [
        "a.ts",
        "real/b.ts",
        ".git/hooks/x.py",
        ".env",
        "conftest.py",
        "package.json",
        "../home/c.ts",
        "../d.ts",
    ];
    let sandbox = sandbox!("");
    names.iter().for_each(|name| sandbox.root.write(name, "old"));
    sandbox.root.link("link.ts", "real/b.ts");
    sandbox.root.link("dir", "real");
    fs::hard_link(sandbox.base.path("d.ts"), sandbox.root.path("hard.ts")).unwrap();
    let (before, old) = (sandbox.root.contents(), Some("old"));
    let (outside, granted) = (sandbox.base.path("d.ts"), sandbox.base.path("home/c.ts"));
    for (file, held, code) in [
        ("link.ts", old, Code::WriteFailed),
        ("dir/b.ts", old, Code::WriteFailed),
        ("dir/new.ts", None, Code::WriteFailed),
        ("hard.ts", old, Code::WriteFailed),
        (".git/hooks/x.py", old, Code::PathIsSecret),
        ("real/.GIT/new.py", None, Code::PathIsSecret),
        (".env", old, Code::PathIsSecret),
        ("conftest.py", old, Code::RefactoringRefused),
        ("real/sitecustomize.py", None, Code::RefactoringRefused),
        ("package.json", old, Code::RefactoringRefused),
        (outside.to_str().unwrap(), old, Code::PathOutsideWorkspaceBoundary),
        (granted.to_str().unwrap(), old, Code::PathOutsideWorkspaceBoundary),
        ("real/b.ts", Some("other"), Code::FileChanged),
        ("real/b.ts", None, Code::FileChanged),
    ] {
        let error = send(&sandbox, true, &[("a.ts", old, "new"), (file, held, "new")]).unwrap_err();
        assert_eq!(error.code, code, "{file}: {error}");
        assert_eq!(sandbox.root.contents(), before);
        assert_eq!([&outside, &granted].map(|file| fs::read_to_string(file).unwrap()), ["old", "old"]);
    }
    fs::set_permissions(sandbox.root.path("real"), Permissions::from_mode(0o755)).unwrap();
    send(&sandbox, true, &[("a.ts", old, "new"), ("real/er/est/new.ts", None, "made")]).unwrap();
    assert_eq!([sandbox.root.read("a.ts"), sandbox.root.read("real/er/est/new.ts")], ["new", "made"]);
    assert_eq!(sandbox.root.path("real/er/est/new.ts").metadata().unwrap().mode() & 0o777, 0o644);
}

#[test]
fn a_preview_names_the_auto_run_files_that_apply_will_refuse() {
    let sandbox = sandbox!("--- a.py\ndef total(): ...\n--- conftest.py\nfrom a import total");
    let (mut host, before) = (sandbox.serve(WRITES), sandbox.root.contents());
    assert_eq!(host.call("refactor_rename", renaming("total", "add"))["autoRun"], json!(["conftest.py"]));
    let forced = with(renaming("total", "add"), json!({"apply": true, "force": true}));
    assert!(failure(&host.call("refactor_rename", forced), "REFACTORING_REFUSED").contains("conftest.py"));
    assert_eq!(sandbox.root.contents(), before);
}

#[test]
fn hosts_that_apply_at_once_never_interleave() {
    let sandbox = sandbox!("--- tsconfig.json\n{}");
    let files = |names: &[String; 2]| {
        let [left, right] = names;
        let uses =
            (0..12).map(|n| (format!("use{n}.ts"), format!("import {{ {left}, {right} }} from './a';\n")));
        uses.chain([("a.ts".into(), format!("export const {left} = 1;\nexport const {right} = 2;\n"))])
            .collect::<Vec<_>>()
    };
    let mut names = ["left".to_owned(), "right".to_owned()];
    files(&names).iter().for_each(|(file, text)| sandbox.root.write(file, text));
    // Separate supervisors have only the lock in common.
    let mut hosts = [sandbox.serve(WRITES), sandbox.serve(&["--allow-writes", "--no-daemon"])];
    for round in 0..4 {
        let wanted = names.clone().map(|name| format!("{name}{round}"));
        let calls = [0, 1].map(|side| {
            hosts[side].begin_call("refactor_rename", applying(renaming(&names[side], &wanted[side])))
        });
        let results = [0, 1].map(|side| hosts[side].result(calls[side])["structuredContent"].take());
        assert!(results.iter().any(|result| result["applied"] == true), "{results:#?}");
        for side in [0, 1].into_iter().filter(|&side| results[side]["applied"] == true) {
            names[side] = wanted[side].clone();
        }
        for (file, text) in files(&names) {
            assert_eq!(sandbox.root.read(&file), text, "{results:#?}");
        }
    }
}
