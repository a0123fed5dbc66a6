//! Where toolchains are looked for. These need none.

use testkit::*;

use crate::control::{marker, markers};
use crate::machine::{Machine, script};

crate::tests![
    a_missing_toolchain_gives_the_syntactic_answer_and_the_remedy,
    no_toolchain_is_taken_from_a_root,
    a_shim_is_asked_in_an_empty_directory_and_only_when_needed,
];

const C: &str = "--- a.c\nint work(void);";

fn provider(sandbox: &Sandbox, name: &str) -> Value {
    let report = sandbox.json(&["doctor"]);
    report["providers"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
}

fn a_missing_toolchain_gives_the_syntactic_answer_and_the_remedy(machine: &Machine) {
    let sandbox = machine.sandbox(C);
    let result = sandbox.call("lsp_references", json!({"symbol": "work"}));
    assert_eq!(
        (&result["precision"], places(&result["locations"])),
        (&json!("syntactic"), vec!["a.c:1:5".into()])
    );
    assert!(gaps(&result).contains("apt install clangd"), "{result:#}");
    let hover = sandbox.call("lsp_hover", json!({"symbol": "work"}));
    assert!(failure(&hover, "UNSUPPORTED_LANGUAGE").contains("apt install clangd"));
    let found = provider(&sandbox, "cpp");
    assert!(
        found["state"] == "not-installed" && found["detail"].as_str().unwrap().contains("apt install clangd")
    );
}

fn no_toolchain_is_taken_from_a_root(machine: &Machine) {
    let mut sandbox = machine.sandbox(&format!("{C}\n--- a.go\npackage a"));
    for name in ["go", "clangd"] {
        let planted = script(
            &sandbox.root,
            &format!("bin/{name}"),
            &format!(": > {}", marker(&sandbox, name).display()),
        );
        sandbox.base.link(&format!("links/{name}"), planted);
    }
    sandbox.root.link("out/clangd", "/bin/true");
    let path = [sandbox.root.path("bin"), "bin".into(), sandbox.base.path("links"), sandbox.root.path("out")];
    sandbox.env.insert("PATH", std::env::join_paths(path).unwrap());
    assert_eq!(sandbox.call("lsp_references", json!({"symbol": "work"}))["precision"], "syntactic");
    assert_eq!(provider(&sandbox, "cpp")["state"], "not-installed");
    assert_eq!(markers(&sandbox), [""; 0]);
}

fn a_shim_is_asked_in_an_empty_directory_and_only_when_needed(machine: &Machine) {
    let mut sandbox = machine.sandbox("--- notes.txt\nwork\n--- .tool-versions\n/bin/false");
    let log = sandbox.base.path("asked");
    let which = format!(
        "echo \"$1 $2\" * .tool-v* >> {}\nread -r chosen < .tool-versions\necho \"${{chosen:-/bin/true}}\"",
        log.display()
    );
    script(&sandbox.base, "manager/bin/asdf", &which);
    script(&sandbox.base, "manager/shims/clangd", "exec asdf exec clangd \"$@\"");
    sandbox.env.insert("PATH", sandbox.base.path("manager/shims").into());

    let mut host = sandbox.serve(&[]);
    let mut search = || assert!(!complete(&host.call("search_text", json!({"pattern": "work"}))).is_empty());
    search();
    assert!(!log.exists());
    sandbox.root.add(C);
    search();
    search();
    assert_eq!(sandbox.base.read("asked"), "which clangd * .tool-v*\n");
    assert_eq!(
        provider(&sandbox, "cpp")["toolchain"]["clangd"],
        json!(std::fs::canonicalize("/bin/true").unwrap())
    );
}
