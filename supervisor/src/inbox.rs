//! What the supervisor learns about a provider while it runs: what has changed, and what it was refused.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jail_helper::Intent;
use protocol::Shown;
use protocol::ignored::Withheld;
use protocol::ipc::Notice;
use watch::Follower;

use crate::liveness::Liveness;
use crate::lock;

const MAX_REFUSALS: usize = 1000;
const MAX_NAMED: usize = 3;

pub struct Inbox {
    pub liveness: Arc<Liveness>,
    pub follower: Arc<Follower>,
    refused: Mutex<BTreeMap<PathBuf, Refusal>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    Secret,
    Kind,
    TooLarge,
    Ignored,
}

impl Inbox {
    pub fn new(follower: Follower) -> Self {
        let liveness = Arc::new(Liveness::new(&follower.policy.name));
        Self { liveness, follower: Arc::new(follower), refused: Mutex::default() }
    }

    pub fn note(&self, path: &Path, intent: Intent) {
        if let Some(looks) = &self.follower.looks {
            looks.record(path, intent);
            self.liveness.log.hear_of_look(path, intent == Intent::Read);
        }
    }

    pub fn note_refusal(&self, file: &Path, refusal: Option<Refusal>) {
        let refused = &mut *lock(&self.refused);
        match refusal.filter(|_| self.follower.looks.is_some() && refused.len() < MAX_REFUSALS) {
            Some(refusal) => refused.insert(file.into(), refusal),
            None => refused.remove(file),
        };
    }

    pub fn refused(&self, reason: Refusal) -> Vec<PathBuf> {
        lock(&self.refused).iter().filter(|(_, own)| **own == reason).map(|(file, _)| file.clone()).collect()
    }

    /// Such a file may declare what a diagnostic or an unresolved match is about.
    pub fn notices(&self, project: &Path) -> impl Iterator<Item = Notice> {
        let reasons = [
            (
                Refusal::Secret,
                "it is on the secret list. Only the user can open it, with secrets.exempt in config.toml",
            ),
            (Refusal::Kind, "its policy names no such kind of file, under workspace.kinds"),
            (Refusal::TooLarge, "it is larger than limits.file_mb"),
            (Refusal::Ignored, Withheld::Ignored.reason()),
        ];
        reasons.into_iter().filter_map(move |(refusal, reason)| {
            let files = self.refused(refusal).into_iter().filter(|file| file.exists()).take(MAX_NAMED);
            let names = Vec::from_iter(
                files.map(|it| protocol::slashed(it.strip_prefix(project).unwrap_or(&it)).into_owned()),
            );
            let message = format!(
                "The {} server was refused {}: {reason}.",
                self.liveness.name,
                Shown::line(names.join(", "))
            );
            (!names.is_empty()).then_some(Notice { file: None, message, minor: true, stands_alone: true })
        })
    }
}
