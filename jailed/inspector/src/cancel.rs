//! Lets long work find out that nobody waits for it any more. Its answer is then thrown away, so it may
//! leave out whatever it likes, as long as it remembers nothing wrong.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static FLAG: OnceCell<Flag> = const { OnceCell::new() };
}

/// The threads that work on one request at a time share one.
#[derive(Clone, Default)]
pub struct Flag(Arc<AtomicBool>);

impl Flag {
    pub fn adopt_on_this_thread(&self) {
        FLAG.with(|own| drop(own.set(self.clone())));
    }

    pub fn of_this_thread() -> Self {
        FLAG.with(|own| own.get().cloned()).unwrap_or_default()
    }

    pub fn set(&self, is_cancelled: bool) {
        self.0.store(is_cancelled, Ordering::Relaxed);
    }
}

pub fn is_requested() -> bool {
    FLAG.with(|own| own.get().is_some_and(|flag| flag.0.load(Ordering::Relaxed)))
}
