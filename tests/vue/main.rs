//! Vue, Svelte and Astro components, MDX documents and a workspace's own TypeScript, with the real packages on this machine's Node.

mod editor;
mod frameworks;
mod install;
mod kit;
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

/// The `node_modules` that installing some packages gives, with spaces between them.
fn node_modules(spec: &str) -> PathBuf {
    let install = |dir: &std::path::Path| {
        let mut npm = Command::new("npm");
        succeed(
            npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix=."])
                .args(spec.split(' '))
                .current_dir(dir),
        );
    };
    once(spec, install).join("node_modules")
}

fn add_package(to: &Tree, spec: &str) {
    std::fs::create_dir_all(&to.0).unwrap();
    succeed(Command::new("cp").arg("-R").arg(node_modules(spec)).arg(&to.0));
}

/// A package's own files, without those that it depends on.
fn add_package_alone(to: &Tree, spec: &str) {
    let unpack = |dir: &std::path::Path| {
        let archive = succeed(
            Command::new("npm").args(["pack", "--ignore-scripts", "--prefix=.", spec]).current_dir(dir),
        );
        succeed(Command::new("tar").args(["xzf", archive.trim()]).current_dir(dir));
    };
    let target = to.path(&format!("node_modules/{}", spec.rsplit_once('@').unwrap().0));
    std::fs::create_dir_all(target.parent().unwrap()).unwrap();
    let own = once(&format!("{}-alone", spec.replace('/', "+")), unpack).join("package");
    succeed(Command::new("cp").arg("-R").arg(own).arg(target));
}

/// The places of a complete list of references, without `src/`.
#[track_caller]
fn references(host: &mut Host, place: Value) -> Vec<String> {
    let result = host.call("lsp_references", place);
    assert_eq!(result["precision"], "semantic", "{result:#}");
    complete(&result).iter().map(|place| place.trim_start_matches("src/").to_owned()).collect()
}

/// Asserts that a rename is complete, adds no error, and writes each of some texts.
#[track_caller]
fn assert_renames(host: &mut Host, mut place: Value, name: &str, expected: &[&str]) {
    place["newName"] = name.into();
    let result = host.call("refactor_rename", place);
    assert!(result["complete"] == true && result["diagnostics"] == json!([]), "{result:#}");
    let diff = result["diff"].as_str().unwrap();
    assert!(expected.iter().all(|text| diff.contains(text)), "{diff}");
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
