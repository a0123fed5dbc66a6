//! Refactorings: their diffs, and the writer that applies them.

pub mod render;
