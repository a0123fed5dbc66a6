//! `glovebox gate`, end to end.

mod changes;
mod evasion;
mod formats;
mod integrations;
#[allow(dead_code, unsafe_code)]
#[path = "../jail/kernel.rs"]
mod kernel;
mod policy;
mod support;
mod verdicts;
