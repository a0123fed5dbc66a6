//! What lies under a snapshot's roots, by name and kind, kept current by file events.

mod entry;
mod imports;
mod index;
mod walk;

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

pub use entry::Kind;
pub use index::Index;
use jail_helper::Readiness;
use protocol::{Code, Result};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::{JoinSet, spawn_blocking};

/// Lets a burst of events gather between drains that no request is waiting for.
const BACKGROUND_PAUSE: Duration = Duration::from_millis(20);

pub struct Tree {
    index: Arc<Mutex<Index>>,
    _background: JoinSet<()>,
}

impl Tree {
    pub fn new(index: Index) -> Self {
        let events = index.readiness();
        let index = Arc::new(Mutex::new(index));
        let mut background = JoinSet::new();
        if let Some(events) = events {
            background.spawn(follow(events, Arc::downgrade(&index)));
        }
        Self { index, _background: background }
    }

    /// The index, with every change made before this call applied and delivered.
    pub async fn current(&self) -> Result<OwnedMutexGuard<Index>> {
        drain(self.index.clone()).await
    }
}

async fn drain(index: Arc<Mutex<Index>>) -> Result<OwnedMutexGuard<Index>> {
    let asked = Instant::now();
    let mut index = index.lock_owned().await;
    if index.was_rescanned_since(asked) || !index.take_events() {
        return Ok(index);
    }
    // The walk owns the lock, so it finishes even if the request is cancelled.
    let walk = spawn_blocking(move || index.catch_up().map(|()| index));
    walk.await.map_err(|error| Code::ProviderFailed.because(format!("the directory walk failed: {error}")))?
}

/// Drains between requests too, so that a new secret ends the providers that could read it at once.
async fn follow(events: Readiness, index: Weak<Mutex<Index>>) {
    while events.wait().await {
        let Some(index) = index.upgrade() else { return };
        // A failure recurs on the next request, which can report it.
        drop(drain(index).await);
        tokio::time::sleep(BACKGROUND_PAUSE).await;
    }
}
