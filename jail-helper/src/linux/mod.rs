//! The Linux jail: Landlock and seccomp always, and namespaces where the kernel allows them.

mod confine;
mod files;
mod landlock_rules;
mod launch;
mod namespaces;
mod process;
mod seccomp;
mod sentinel;
mod watcher;

pub use confine::confine;
pub use files::true_spelling;
pub(crate) use files::{SEARCH, open_beneath, open_canonical_dir, path_through};
pub use launch::launch;
pub use process::own_executable;
pub(crate) use process::{
    close_descriptors_from, deleted_open_bytes, group_members, read_environment, set_name, usage,
};
use serde::{Deserialize, Serialize};
pub(crate) use watcher::watch_until;
pub use watcher::{Readiness, Watch, Watcher};

pub use crate::unix::*;

#[derive(Serialize, Deserialize)]
struct Order {
    plan: crate::Plan,
    supervisor: i32,
}
