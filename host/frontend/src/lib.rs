//! The MCP server, the editor's language server and the command line. None of them opens a repository's file.

mod cli;
pub mod daemon;
mod doctor;
mod editor;
mod install;
mod mcp;
mod setup;
mod tools;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cli::main;

/// A panic aborts a release build, so a poisoned lock needs no handling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
