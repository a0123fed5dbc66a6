//! Who decides what a connection may read.

mod authorization;
mod clients;
mod connection;
mod host;
mod read_grants;
mod sources;
#[cfg(target_os = "macos")]
mod spelling;

use std::path::PathBuf;

use testkit::*;

const OUTSIDE: &str = "PATH_OUTSIDE_WORKSPACE_BOUNDARY";
const PREPARE: &str = "lsp_prepare_workspace_root";
const AUTHORIZE: &str = "lsp_authorize_workspace_root";
/// The directories of [`projects`].
const PROJECTS: [&str; 4] = ["root", "one", "two", "thrée dirs"];

/// A sandbox with a file `a.py` in each of [`PROJECTS`].
fn projects() -> (Sandbox, [PathBuf; 4]) {
    let sandbox = sandbox!("");
    for dir in PROJECTS {
        sandbox.base.write(&format!("{dir}/a.py"), "value = 1\n");
    }
    let dirs = PROJECTS.map(|dir| sandbox.base.path(dir));
    (sandbox, dirs)
}

/// Those of [`PROJECTS`] whose file `outline` can read. The rest must lie outside the boundary.
#[track_caller]
fn readable(sandbox: &Sandbox, mut outline: impl FnMut(Value) -> Value) -> Vec<&'static str> {
    let is_readable = |dir: &&str| {
        let result = outline(json!({"file": sandbox.base.path(dir).join("a.py")}));
        let is_read = result["symbols"][0]["name"] == "value";
        assert!(is_read || result["error"]["code"] == OUTSIDE, "{result:#}");
        is_read
    };
    PROJECTS.into_iter().filter(is_readable).collect()
}
