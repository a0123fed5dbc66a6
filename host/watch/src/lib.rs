//! Follows what changes under the roots, and in whatever else a language server has read, so that answers
//! are fresh.
//!
//! It runs in the supervisor's process and decides no access. It lists directories and compares times. It
//! reads a file only to hash it, and passes on names alone.

mod events;
mod follower;
mod history;
mod listing;
mod looks;
mod refusals;
mod stamp;
mod standing;
mod tree;

pub use follower::Follower;
pub use history::Disturbance;
pub use looks::Looks;
pub use refusals::Refusal;
pub use tree::{Resolver, Tree};
