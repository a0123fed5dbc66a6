//! How Java's toolchain is found, and what is kept between launches. These need no JVM.

use testkit::*;

use crate::machine::{Machine, script};

crate::tests![
    each_installation_is_found_with_a_jdk_that_is_new_enough,
    what_is_kept_is_made_with_no_root_and_is_read_only_afterwards,
];

fn each_installation_is_found_with_a_jdk_that_is_new_enough(machine: &Machine) {
    let mut sandbox = machine.sandbox("--- A.java\nclass A {}");
    let missing = sandbox.call("lsp_references", json!({"symbol": "A"}));
    assert_eq!(missing["precision"], "syntactic");
    assert!(gaps(&missing).contains("conda-forge jdtls"), "{missing:#}");

    for (jdk, version) in [("old", "17.0.2"), ("new", "21.0.1")] {
        script(&sandbox.base, &format!("{jdk}/bin/java"), "");
        sandbox
            .base
            .write(&format!("{jdk}/release"), format!("IMPLEMENTOR=\"a\"\r\nJAVA_VERSION=\"{version}\"\r\n"));
    }
    // Mason's own directory is searched last, even if it is not on PATH.
    for (on_path, home) in [
        ("archive/bin", "archive"),
        ("conda/bin", "conda/libexec/jdtls"),
        ("cellar/bin", "cellar/libexec"),
        ("mason/packages/jdtls", "mason/packages/jdtls"),
        ("", "home/.local/share/nvim/mason/packages/jdtls"),
    ] {
        let launcher = format!("{home}/plugins/org.eclipse.equinox.launcher_1.7.jar");
        sandbox.base.write(&launcher, "");
        for system in ["linux", "mac", "win"] {
            sandbox.base.write(&format!("{home}/config_{system}/config.ini"), "");
        }
        if !on_path.is_empty() {
            script(&sandbox.base, &format!("{on_path}/jdtls"), "");
        }
        let path = ["old/bin", "new/bin", on_path].map(|dir| sandbox.base.path(dir));
        sandbox.env.insert("PATH", std::env::join_paths(path).unwrap());
        sandbox.env.insert("JAVA_HOME", sandbox.base.path("old").into());
        let report = sandbox.json(&["doctor"]);
        let found = report["providers"].as_array().unwrap().iter().find(|it| it["name"] == "java").unwrap();
        assert_eq!(found["toolchain"]["jdtls"], json!(sandbox.base.path(&launcher)), "{found:#}");
        assert_eq!(found["toolchain"]["jdk"], json!(sandbox.base.path("new")));
    }
}

/// It notes in the kept directory whether it could read the root. Its hover tells that note, and its own luck.
const SERVER: &str = r#"
import json, pathlib, sys
note, source = pathlib.Path(sys.argv[1], "note"), pathlib.Path(sys.argv[2])
def works(attempt) -> bool:
    try: attempt()
    except OSError: return False
    return True
reads = works(source.read_text) or works(lambda: list(source.parent.iterdir()))
writes = works(lambda: (note.parent.mkdir(exist_ok=True), note.write_text(f"its maker reads: {reads}")))
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    if "id" in message:
        result = {"capabilities": {}, "contents": f"{note.read_text()}, reads: {reads}, writes: {writes}"}
        body = json.dumps({"id": message["id"], "result": result})
        print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)
"#;

fn what_is_kept_is_made_with_no_root_and_is_read_only_afterwards(machine: &Machine) {
    let mut sandbox = machine.sandbox("--- a.note\nword");
    sandbox.env.insert("PATH", std::env::var_os("PATH").unwrap());
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into());
    sandbox.base.write("server.py", SERVER);
    let policy = format!(
        "version = 1\nname = 'notes'\n[workspace]\naccess = 'sources'\nreason = 'It reads.'\n\
         [program]\nruntime = 'python'\nfile = '{}'\nargs = ['${{kept}}', '{}']\nreason = 'The server.'\n\
         [keeps]\nreason = 'Its note.'\n[language.extensions]\nnote = 'note'",
        sandbox.base.path("server.py").display(),
        sandbox.root.path("a.note").display(),
    );
    sandbox.base.write("config/providers/notes.toml", policy);
    let hover = sandbox.call("lsp_hover", at("a.note", 1, 1));
    assert_eq!(hover["contents"], "its maker reads: False, reads: True, writes: False", "{hover:#}");
}
