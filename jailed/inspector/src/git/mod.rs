//! Git's data.

pub mod baseline;
pub mod branches;
mod declarations;
pub mod diff;
mod endings;
pub mod history;
pub mod index;
mod listing;
pub mod objects;
pub mod patch;
mod renames;
pub mod repository;
mod secrets;
pub mod store;
pub mod tracked;
pub mod trees;
pub mod worktree;

pub use index::Indexes;
