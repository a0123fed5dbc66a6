//! A part of a long list.

use serde::{Deserialize, Serialize};

/// The part of a list that is wanted. An answer may hold less, to fit its frame.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Slice {
    pub skip: usize,
    pub take: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sliced<T> {
    pub items: Vec<T>,
    pub total: usize,
    /// Differs if the whole list does.
    pub digest: u64,
}
