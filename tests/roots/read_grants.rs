//! Directories of dependencies.

use testkit::*;

use crate::{OUTSIDE, projects};

fn outline(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.serve(flags).call("lsp_document_symbols", json!({"file": sandbox.base.path("one/a.py")}))
}

#[test]
fn no_symlink_in_a_root_creates_a_grant() {
    let (mut sandbox, [_, one, ..]) = projects();
    sandbox.base.write("one/pyvenv.cfg", "home = /nowhere\n");
    sandbox.base.write("one/lib/python3.12/site-packages/dependency.py", "");
    sandbox.root.link(".venv", &one);
    sandbox.root.link("up", "..");
    sandbox.base.link("alias", "root/.venv");
    failure(&outline(&sandbox, &[]), OUTSIDE);
    assert_eq!(outline(&sandbox, &["--read", "../one"])["symbols"][0]["name"], "value");

    for spelled in ["root/.venv", "root/.venv/", "root/.venv/lib/..", "root/up/one", "alias"] {
        let spelled = sandbox.base.path(spelled);
        let result = outline(&sandbox, &["--read", spelled.to_str().unwrap()]);
        assert!(failure(&result, "INVALID_ARGUMENT").contains("symlink"));
        for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
            sandbox.env.insert(variable, spelled.clone().into());
            failure(&outline(&sandbox, &[]), OUTSIDE);
            sandbox.env.remove(variable);
        }
    }
    for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
        sandbox.env.insert(variable, one.clone().into());
        assert_eq!(outline(&sandbox, &[])["symbols"][0]["name"], "value");
        sandbox.env.remove(variable);
    }
}

#[test]
fn nor_does_one_in_the_repository_around_a_root() {
    let (sandbox, [_, one, ..]) = projects();
    sandbox.root.write("web/b.py", "");
    sandbox.root.link("node_modules", &one);
    sandbox.root.link("api", "..");
    let result = outline(&sandbox, &["--root", "web", "--read", "node_modules"]);
    assert!(failure(&result, "INVALID_ARGUMENT").contains("symlink"));
    assert!(failure(&outline(&sandbox, &["--root", "api"]), "NO_WORKSPACE_ROOT").contains("symlink"));
}
