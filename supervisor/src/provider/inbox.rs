//! The file changes that a provider has yet to hear of, and those that it cannot survive.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use policies::{Access, Policy};

use super::{End, Life};
use crate::lock;
use crate::tree::{Change, Kind};

/// Past this many changes, a new provider is cheaper than the news.
const MAX_PENDING: usize = 20_000;

pub struct Inbox {
    pub life: Arc<Life>,
    policy: &'static Policy,
    split: HashSet<PathBuf>,
    /// The file under a root that the provider is running.
    workspace_copy: Option<PathBuf>,
    void: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pending: BTreeMap<PathBuf, Pending>,
    /// Entries of split directories that are newer than the rules.
    unreached: HashSet<PathBuf>,
    stale: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Pending {
    pub existed: bool,
    pub exists: bool,
    /// The provider cannot read the file, so it must be sent the text.
    pub unreached: bool,
}

impl Inbox {
    pub fn new(policy: &'static Policy, split: HashSet<PathBuf>, workspace_copy: Option<PathBuf>) -> Self {
        Self {
            life: Arc::new(Life::new(&policy.name)),
            policy,
            split,
            workspace_copy,
            void: AtomicBool::new(false),
            state: Mutex::default(),
        }
    }

    /// The rules grant too much. The provider ends now, and nothing that it says is used.
    pub fn void(&self) {
        self.void.store(true, Ordering::Relaxed);
        self.life.end(End::Retired);
    }

    pub fn is_void(&self) -> bool {
        self.void.load(Ordering::Relaxed)
    }

    /// The rules grant too little. Requests under way may finish, but the next needs a new provider.
    pub fn is_stale(&self) -> bool {
        lock(&self.state).stale
    }

    pub fn make_stale(&self) {
        lock(&self.state).stale = true;
    }

    pub fn take(&self) -> BTreeMap<PathBuf, Pending> {
        std::mem::take(&mut lock(&self.state).pending)
    }

    pub fn deliver(&self, change: &Change) {
        let state = &mut *lock(&self.state);
        if self.policy.workspace.access == Access::NamedFiles {
            return;
        }
        if self.policy.workspace.access == Access::Git {
            state.stale |= change.replaced && matches!(change.after, Some(Kind::GitDir | Kind::GitFile));
            return;
        }
        if self.policy.workspace.access == Access::Everything {
            state.stale |= change.is_top || (change.replaced && change.after == Some(Kind::GitFile));
            return;
        }
        if change.exposes() {
            return self.void();
        }
        if state.stale {
            return;
        }
        if change.replaced && change.path.parent().is_some_and(|dir| self.split.contains(dir)) {
            match change.after {
                Some(_) => state.unreached.insert(change.path.clone()),
                None => state.unreached.remove(&change.path),
            };
        }
        let unreached = change.after == Some(Kind::File)
            && change.path.ancestors().any(|path| state.unreached.contains(path));
        state.stale |= change.relinks() || state.pending.len() > MAX_PENDING;
        // A root that was replaced has no parent in the tree, and none of its rules apply any more.
        state.stale |= change.is_top;
        state.stale |= self.workspace_copy.as_ref() == Some(&change.path);
        for path in [&change.path].into_iter().chain(&change.aliases) {
            if self
                .policy
                .language
                .as_ref()
                .is_some_and(|language| !change.is_of_dir() && !language.depends_on(path))
            {
                continue;
            }
            let is_entry = |language: &policies::Language| {
                language.restarts_when_added.matches_text(&path.to_string_lossy())
            };
            let comes_or_goes = change.before.is_some() != change.after.is_some();
            state.stale |= self.needs_restart(path, unreached)
                || (comes_or_goes && self.policy.language.as_ref().is_some_and(is_entry));
            let existed = state.pending.get(path).map_or(change.before.is_some(), |earlier| earlier.existed);
            state
                .pending
                .insert(path.clone(), Pending { existed, exists: change.after.is_some(), unreached });
        }
    }

    fn needs_restart(&self, path: &Path, unreached: bool) -> bool {
        match &self.policy.language {
            Some(language) => {
                language.restarts.matches(path) || (unreached && language.id_of(path).is_none())
            }
            None => unreached,
        }
    }
}
