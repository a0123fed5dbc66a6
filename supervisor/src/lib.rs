//! Holds root snapshots, keeps jailed providers in step with the files, and relays requests to them.
//! It parses no repository content and writes nothing under a root.
//!
//! Everything here runs on one long-lived thread, since a provider dies with the thread that
//! started it. Directory walks are handed to blocking threads, and each broker has a thread of its own.

mod boundary;
mod call;
mod connection;
pub mod daemon;
mod description;
mod fixed;
mod grants;
mod guard;
mod ignored;
mod kept;
mod launcher;
mod liveness;
mod pool;
mod provider;
mod reads;
mod relay;
mod resolved_policy;
mod runtime_dir;
mod scratch;
mod self_test;
mod slot;
mod snapshot;
mod view;
mod write;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use call::{prepare_stand_in, try_out};
pub use launcher::Launcher;
pub use pool::Supervisor;
pub use resolved_policy::ResolvedPolicy;
pub use runtime_dir::RuntimeDir;
pub use scratch::Scratch;
pub use snapshot::Snapshot;
pub use write::{Ticket, UnderWay, grants_for as write_grants};

/// A panic aborts a release build, so a poisoned lock needs no handling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
