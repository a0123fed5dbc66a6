//! `glovebox gate` and the scan tools, end to end.

mod changes;
mod clones;
mod evasion;
mod forges;
mod formats;
mod hosts;
mod integrations;
#[cfg(target_os = "linux")]
#[allow(dead_code, unsafe_code)]
#[path = "../jail/kernel.rs"]
mod kernel;
mod policy;
mod scan_tools;
mod support;
mod verdicts;
