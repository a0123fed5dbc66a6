//! Refactorings: their diffs, and the writer that applies them.

mod place;
pub mod render;
pub mod respell;
pub mod writer;
