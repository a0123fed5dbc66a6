//! The inspector: text search, syntax and git data. It runs only inside a jail, and every byte
//! that it reads is hostile.

mod calls;
mod cancel;
pub mod classifier;
mod coverage;
mod edit;
mod find;
mod handlers;
mod ignored;
mod impact;
mod ledger;
mod names;
mod notebooks;
mod os;
mod projects;
mod repo;
mod scan;
mod search;
mod server;
#[cfg(test)]
mod testing;
mod texts;
mod usage;
mod walk;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use server::{serve, serve_on};

/// A panic aborts a release build, so a poisoned lock needs no handling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
