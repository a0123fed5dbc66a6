//! What a change of files means for a running provider's jail, whose rules were fixed at its launch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lsp::{Backlog, FileEvent};
use policies::{Access, Policy};

use crate::liveness::{End, Liveness};

pub struct Inbox {
    pub liveness: Arc<Liveness>,
    pub backlog: Arc<Backlog>,
    access: Access,
    void: AtomicBool,
}

/// What a file event does to the rules that were made before it.
pub struct Effect {
    /// They could now let a provider read what it must not.
    pub exposes: bool,
    /// A root or a read grant was itself replaced, so none of its rules apply any more.
    pub replaces_outer_dir: bool,
    pub replaces_git_dir: bool,
    pub replaces_git_file: bool,
}

impl Inbox {
    pub fn new(policy: &'static Policy, backlog: Backlog) -> Self {
        let liveness = Arc::new(Liveness::new(&policy.name));
        Self {
            liveness,
            backlog: Arc::new(backlog),
            access: policy.workspace.access,
            void: AtomicBool::new(false),
        }
    }

    /// The rules grant too much. The provider ends now, and nothing that it says is used.
    pub fn void(&self) {
        self.void.store(true, Ordering::Relaxed);
        self.liveness.end(End::Retired);
    }

    pub fn is_void(&self) -> bool {
        self.void.load(Ordering::Relaxed)
    }

    pub fn deliver(&self, event: &FileEvent, effect: &Effect) {
        let grants_too_little = match self.access {
            Access::NamedFiles => false,
            Access::Git => effect.replaces_git_dir || effect.replaces_git_file,
            Access::Everything => effect.replaces_outer_dir || effect.replaces_git_file,
            Access::Sources if effect.exposes => return self.void(),
            Access::Sources => {
                self.backlog.add(event);
                effect.replaces_outer_dir
            }
        };
        if grants_too_little {
            self.backlog.make_stale();
        }
    }
}
