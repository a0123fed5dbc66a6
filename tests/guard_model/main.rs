//! The guard model. `cargo test --features guard-model` also runs the tests that load one.

#[cfg(feature = "guard-model")]
mod classifier;
mod model;
mod refusals;
#[cfg(feature = "guard-model")]
mod scans;

use testkit::*;

fn gate(sandbox: &Sandbox, args: &[&str]) -> Value {
    let output = sandbox.command(&["gate", "--format=json"]).args(args).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}
