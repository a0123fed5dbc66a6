//! Vue components and a workspace's own TypeScript, with the real packages on this machine's Node.

mod install;
mod navigation;
mod plugins;
mod routing;
mod workspace_typescript;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use testkit::*;

const VUE: &str = "vue@3.5.48";

/// The compiler takes seconds to load, and on a busy machine longer than an answer may by default.
fn patient(fixture: &str) -> Sandbox {
    let sandbox = sandbox!(fixture);
    sandbox.configure("[limits]\nanswer_seconds = 600");
    sandbox
}

/// The `node_modules` that installing a package gives.
fn node_modules(spec: &str) -> PathBuf {
    let install = |dir: &std::path::Path| {
        let mut npm = Command::new("npm");
        succeed(
            npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix=.", spec])
                .current_dir(dir),
        );
    };
    once(spec, install).join("node_modules")
}

fn add_package(to: &Tree, spec: &str) {
    std::fs::create_dir_all(&to.0).unwrap();
    succeed(Command::new("cp").arg("-R").arg(node_modules(spec)).arg(&to.0));
}

/// The language servers that the sandbox's daemon is running.
fn servers(sandbox: &Sandbox) -> Vec<String> {
    let status = sandbox.json(&["daemon", "status"]);
    let providers = status["providers"].as_array().unwrap().iter().filter(|one| !one["project"].is_null());
    providers
        .map(|one| one["name"].as_str().unwrap().to_owned())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}
