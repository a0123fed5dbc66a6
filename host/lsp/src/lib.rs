//! The LSP client: it keeps a server in step with the files, waits until it is ready, and chooses which
//! server a project gets.
//!
//! It runs in the supervisor's process and decides no access. It opens no file and starts no program: it is
//! handed checked files and a [`Channel`], and never sees the answers that it relays.

mod backlog;
mod channel;
mod choice;
mod client;
mod derived;
mod documents;
mod exchange;
mod folders;
mod inventory;
mod layout;
mod links;
mod log;
mod notebook;
mod quirks;
pub mod read;
mod reports;
mod signals;
pub mod splice;
mod stand_ins;
mod unsaved;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use backlog::{Backlog, FileEvent, Form};
pub use channel::{Channel, Ended, Located};
pub use choice::{Choice, Machine, MissingToolchains, Servers};
pub use client::Client;
pub use exchange::Conversation;
pub use folders::{Folders, folders};
pub use inventory::Inventory;
pub use layout::{Language, Layout, language_of_source, languages_that_read};
pub use log::Log;
pub use quirks::{Dialect, Quirks, Traits};
pub use unsaved::{Unsaved, UnsavedTexts};

/// A panic aborts a release build, so a poisoned lock needs no handling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
pub use stand_ins::is_served_apart;
