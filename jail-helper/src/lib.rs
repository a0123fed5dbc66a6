//! Turns a plan into a confined process, and holds every call into the operating system that the
//! boundary rests on. It knows neither LSP nor MCP.
//!
//! Each system has one module, `os` here, and they all export the names below.
#![allow(unsafe_code)]

#[cfg(any(windows, test))]
#[cfg_attr(not(windows), allow(unused_imports, dead_code))]
mod container;
mod facts;
mod plan;
pub mod probe;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(not(target_os = "linux"))]
mod unbrokered;
#[cfg(unix)]
mod unix;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "macos")]
use macos as os;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
use windows as os;

pub use facts::*;
#[cfg(target_os = "linux")]
pub use linux::path_in;
// The jail.
pub use os::{Broker, Group, confine, launch};
// The daemon's endpoint, and the directories that only the user can enter.
pub use os::{Listener, PrivateDir, connect, lockable, make_private, make_private_dir, make_private_dirs};
// Files.
pub use os::{Dir, create_file, is_symlink_refusal, stat_of, stat_path, sync_dir, true_spelling};
// This process and its user.
pub use os::{StopRequest, account_home, detach, exit_code, own_executable, own_memory_bytes, stop_request};
pub use plan::*;
#[cfg(unix)]
pub use tokio::process::Child;
#[cfg(windows)]
pub use windows::{Child, grants, resolve};

/// The first argument that makes this binary a jail-helper.
pub const ROLE: &str = "jail-helper";

#[derive(Clone, Copy)]
pub enum Streams {
    Piped,
    Inherited,
}

/// A confined process. Dropping it kills it.
pub struct Jailed {
    pub child: Child,
    pub group: Group,
    pub layers: Layers,
    /// If the plan asked for one. The process waits at its first open until this is served.
    pub broker: Option<Broker>,
}
