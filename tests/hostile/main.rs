//! Repositories and providers that try to get out, or to wear the supervisor down.

mod bare;
#[cfg(target_os = "linux")]
mod broker;
mod canaries;
mod editor;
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
    // With other features than the tests have, the whole workspace would be built again.
    let features = cfg!(feature = "guard-model").then_some("--all-features");
    let messages = succeed(Command::new(env!("CARGO")).args(build).args(features));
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

/// [`taken_over`] with a broker and without, under a policy that names no kinds of file. So only the rules
/// for secrets stand in the server's way. `settings` is the rest of the user's configuration.
fn in_both_modes(settings: &str) -> impl Iterator<Item = Sandbox> {
    [true, false].into_iter().map(move |broker| {
        let sandbox = under_own_policy("");
        sandbox.configure(&format!("jail.broker = {broker}\n{settings}"));
        sandbox
    })
}

/// [`taken_over`], under a policy of the user's that has these rules too.
fn under_own_policy(rules: &str) -> Sandbox {
    let sandbox = taken_over();
    let policy = format!(
        "version = 1\nname = 'typescript'\nworkspace = {{ access = 'sources', reason = 'A test.' }}\n\
         program = {{ file = '{}', reason = 'A test.' }}\nlanguage.extensions.ts = 'typescript'\n{}",
        program(&sandbox, "typescript").display(),
        rules.replace("BASE", sandbox.base.0.to_str().unwrap())
    );
    sandbox.base.write("config/providers/typescript.toml", policy);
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
