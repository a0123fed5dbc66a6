//! The Linux jail: Landlock and seccomp always, and namespaces where the kernel allows them.

mod confine;
mod files;
mod landlock_rules;
mod launch;
mod loader;
mod namespaces;
mod process;
mod seccomp;
mod sentinel;

pub use confine::confine;
pub use files::{open_beneath, open_canonical_dir, path_of, readiness};
pub use launch::{Jailed, Streams, launch};
pub use process::{Usage, deleted_open_bytes, detach, group_members, own_executable, set_name, usage};

use serde::{Deserialize, Serialize};

use crate::Layers;

/// The helper's end of a socket that brings the plan and takes reports back. It closes as the
/// confined program starts.
const CONTROL_FD: std::os::fd::RawFd = 3;

#[derive(Serialize, Deserialize)]
struct Order {
    plan: crate::Plan,
    /// What the dynamic loader needs to start the program.
    linkage: loader::Linkage,
    supervisor: i32,
}

#[derive(Debug, Serialize, Deserialize)]
enum Report {
    Confined(Layers),
    /// The helper is half inside a namespace, so a new one must try without.
    NoNamespaces(String),
    NoJail(String),
    NoProgram(String),
}
