//! Extract function, inline variable and move to file.

mod real_code;
mod samples;

use testkit::{Sandbox, Value};

/// Applies a preview with git. It must add no diagnostic.
#[track_caller]
fn apply(sandbox: &Sandbox, preview: &Value) {
    assert_eq!(preview["diagnostics"], testkit::json!([]), "{preview:#}");
    sandbox.base.write("change.patch", preview["diff"].as_str().unwrap());
    sandbox.root.git(&["apply", "--whitespace=nowarn", "../change.patch"]);
}
