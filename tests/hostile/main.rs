//! Repositories and providers that try to get out, or to wear the supervisor down.

mod bare;
mod canaries;
mod git_data;
mod ignored;
mod limits;
mod relay;
mod repositories;
mod secrets;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use testkit::*;

const CANARY: &str = "CANARY_5f1d";

/// `cargo test --test` builds no example by itself.
static HOSTILE_SERVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = ["build", "--example", "hostile-server", "--message-format", "json"];
    let messages = succeed(Command::new(env!("CARGO")).args(build));
    let mut messages = messages.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).unwrap()
});

/// Where a bundled provider's program lies in a sandbox's data directory.
fn program(sandbox: &Sandbox, policy: &str) -> PathBuf {
    let data = PathBuf::from(&sandbox.env["GLOVEBOX_DATA_DIR"]);
    let version = &policies::named(policy).unwrap().package.as_ref().unwrap().version;
    data.join(format!("providers/{policy}-{version}")).join(if policy == "python" { "ty" } else { "tsc" })
}

/// A sandbox with the hostile server in TypeScript's place.
fn taken_over() -> Sandbox {
    let mut sandbox = sandbox!("--- fine.ts\nfine");
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into());
    let program = program(&sandbox, "typescript");
    std::fs::create_dir_all(program.parent().unwrap()).unwrap();
    // A copy made by this process could stay open for writing in another test's child, and fail to run.
    succeed(Command::new("cp").arg(&*HOSTILE_SERVER).arg(program));
    sandbox
}

/// Writes the file that asks the hostile server for a misdeed, and returns a place in it.
fn order(sandbox: &Sandbox, misdeed: &str, argument: impl AsRef<std::path::Path>) -> Value {
    let file = format!("{misdeed}.ts");
    sandbox.root.write(&file, format!("{}\nbriefly\n", argument.as_ref().display()));
    at(&file, 1, 1)
}

/// The contents of a hover that must succeed.
#[track_caller]
fn hover(host: &mut Host, place: Value) -> String {
    let result = host.call("lsp_hover", place);
    assert_no_canary(&result);
    result["contents"].as_str().unwrap_or_else(|| panic!("{result:#}")).into()
}

#[track_caller]
fn assert_no_canary(text: impl ToString) {
    let text = text.to_string();
    assert!(!text.contains(CANARY), "{text}");
}
