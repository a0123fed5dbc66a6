//! The Linux jail: Landlock and seccomp always, and namespaces where the kernel allows them.

mod broker;
mod confine;
mod deletion;
mod files;
mod landlock_rules;
mod launch;
mod namespaces;
mod process;
mod seccomp;
mod sentinel;

pub use broker::{Broker, path_in};
pub use confine::confine;
pub(crate) use deletion::watch_until;
pub use files::true_spelling;
pub(crate) use files::{SEARCH, open_beneath, open_canonical_dir, path_through};
pub use launch::launch;
pub use process::own_executable;
pub(crate) use process::{
    close_descriptors_from, deleted_open_bytes, group_members, read_environment, set_name, usage,
};
use serde::{Deserialize, Serialize};

pub use crate::unix::*;

#[derive(Serialize, Deserialize)]
struct Order {
    plan: crate::Plan,
    supervisor: i32,
}
