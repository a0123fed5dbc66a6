//! What the supervisor learns about a provider while it runs.

use std::path::Path;
use std::sync::Arc;

use jail_helper::Intent;
use watch::Follower;

use crate::liveness::Liveness;

pub struct Inbox {
    pub liveness: Arc<Liveness>,
    pub follower: Arc<Follower>,
}

impl Inbox {
    pub fn new(follower: Follower) -> Self {
        Self { liveness: Arc::new(Liveness::new(&follower.policy.name)), follower: Arc::new(follower) }
    }

    pub fn note(&self, path: &Path, intent: Intent) {
        if let Some(looks) = &self.follower.looks {
            looks.record(path, intent);
            self.liveness.log.hear_of_look(path, intent == Intent::Read);
        }
    }
}
