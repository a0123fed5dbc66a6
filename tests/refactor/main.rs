//! Refactorings: their previews, and the writer that applies them.

#[cfg(target_os = "linux")]
mod faults;
mod fix_and_delete;
#[cfg(unix)]
mod flag;
mod git_init;
#[cfg(unix)]
mod hostile_inspector;
#[cfg(unix)]
mod move_file;
mod previews;
mod rename;
#[cfg(target_os = "linux")]
mod stops;
#[cfg(target_os = "linux")]
mod trap;
#[cfg(unix)]
mod writer;

use testkit::*;

const WRITES: &[&str] = &["--allow-writes"];

/// One symbol in three files.
const TRIO: &str = "
    --- a.ts
    export function total(): number { return 1; }
    --- b.ts
    import { total } from './a';
    export const b = total();
    --- c.ts
    import { total } from './a';
    export const c = total() + total();
    --- tsconfig.json
    {}
";

fn renaming(symbol: &str, new_name: &str) -> Value {
    json!({"symbol": symbol, "newName": new_name})
}

fn with(mut arguments: Value, more: Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

fn applying(arguments: Value) -> Value {
    with(arguments, json!({"apply": true}))
}

#[track_caller]
fn git_apply(sandbox: &Sandbox, preview: &Value) {
    sandbox.base.write("change.diff", preview["diff"].as_str().unwrap_or_else(|| panic!("{preview:#}")));
    sandbox.root.git(&["apply", "--whitespace=nowarn", "../change.diff"]);
}

/// Gives a sandbox journals of its own, and returns their directory.
#[cfg(target_os = "linux")]
fn own_journals(sandbox: &mut Sandbox) -> Tree {
    let providers = std::path::Path::new(&sandbox.env["GLOVEBOX_DATA_DIR"]).join("providers");
    sandbox.base.link("data/providers", providers);
    sandbox.env.insert("GLOVEBOX_DATA_DIR", sandbox.base.path("data").into());
    Tree(sandbox.base.path("data/writes/journals"))
}
