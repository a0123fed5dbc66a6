//! The inspector: text search, syntax and git data. It runs only inside a jail, and every byte
//! that it reads is hostile.

mod calls;
pub mod classifier;
mod coverage;
mod disk;
mod edit;
mod git;
mod handlers;
mod ignored;
mod impact;
mod languages;
mod ledger;
mod names;
mod os;
mod outline;
mod positions;
mod projects;
mod repo;
mod scan;
mod search;
mod secrets;
mod server;
mod source;
mod syntax;
#[cfg(test)]
mod testing;
mod trees;
mod usage;
mod walk;
mod words;
mod workspace;

pub use server::{serve, serve_on};
