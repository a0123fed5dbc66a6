//! Refactorings: their diffs, and the writer that applies them.

pub mod plans;
pub mod render;
pub mod respell;
pub mod writer;
