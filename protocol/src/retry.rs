//! The one policy for repeating work that a change of files, roots or providers has disturbed.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Enough for a burst of changes to pass, and few enough that endless change gets a prompt error.
const MOST: usize = 12;

/// What one piece of work has left. Nested loops share one, so that their repeats add up and do not multiply.
#[derive(Default)]
pub struct Retries(AtomicUsize);

impl Retries {
    /// Counts a repeat, and says whether it may be made.
    pub fn allow_another(&self) -> bool {
        self.0.fetch_add(1, Ordering::Relaxed) < MOST
    }

    pub fn used(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}
