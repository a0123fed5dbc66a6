//! Each project is seen as its own build sees it, with none of its code run.

mod moves;
mod notebooks;
mod python;
mod versions;
mod workspaces;

use testkit::*;

/// Each error of the workspace as `file:line code`, and the whole answer.
#[track_caller]
fn errors(sandbox: &Sandbox) -> (Vec<String>, Value) {
    let result = sandbox.call("lsp_diagnostics", json!({}));
    let all = result["diagnostics"].as_array().unwrap_or_else(|| panic!("{result:#}"));
    let show = |it: &Value| {
        format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["code"].as_str().unwrap())
    };
    (all.iter().filter(|it| it["severity"] == "error").map(show).collect(), result)
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox) {
    let (found, result) = errors(sandbox);
    assert!(found.is_empty() && result["complete"] == true, "{result:#}");
}

/// The uses of a symbol, as `file:line`. They must be complete.
#[track_caller]
fn uses(sandbox: &Sandbox, file: &str, symbol: &str) -> Vec<String> {
    let found = complete(&sandbox.call("lsp_references", json!({"file": file, "symbol": symbol})));
    found.iter().map(|place| place.rsplit_once(':').unwrap().0.into()).collect()
}
