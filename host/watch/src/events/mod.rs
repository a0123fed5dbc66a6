//! File events, where the system has any that can be trusted.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(not(target_os = "linux"))]
mod none;

use std::collections::BTreeSet;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use inotify::{Watch, Watcher};
#[cfg(not(target_os = "linux"))]
pub use none::{Watch, Watcher};

#[derive(Default)]
pub struct Events {
    pub touched: BTreeSet<PathBuf>,
    /// Some were lost, so anything may have changed.
    pub overflowed: bool,
}
