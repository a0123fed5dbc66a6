//! Git's data: the index, objects, history, and how they differ from the working tree. No `git` program
//! runs. This runs only inside a jail, and every byte that it reads is hostile.

pub mod baseline;
pub mod blame;
pub mod branches;
mod declarations;
pub mod diff;
mod encoding;
mod endings;
pub mod history;
pub mod ignore;
pub mod index;
mod lineage;
mod listing;
mod moved_secrets;
pub mod objects;
pub mod patch;
mod references;
mod reftable;
mod renames;
pub mod repository;
mod secrets;
pub mod store;
pub mod stored;
pub mod tracked;
pub mod trees;
pub mod worktree;

pub use index::Indexes;
pub use secrets::Secrets;
