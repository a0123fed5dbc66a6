//! The answers to requests about files of any kind.

mod select;
mod sweep;
pub mod syntax;
pub mod text;
pub mod tree;

/// `None` asks for a tracked list. An error is the caller's to correct.
type Answer<T> = Option<protocol::Result<T>>;
