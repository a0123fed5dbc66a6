//! One provider's share of the changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jail_helper::Intent;
use lsp::{Backlog, FileEvent, Form, Log};
use policies::ignored::{bears_on_verdicts, is_importable};
use policies::{Access, Policy};
use protocol::ipc::Notice;

use crate::history::{History, Reach};
use crate::{Looks, Refusal};

pub struct Follower {
    pub policy: &'static Policy,
    pub backlog: Arc<Backlog>,
    /// What a language server has looked at, where a broker tells that.
    pub looks: Option<Looks>,
    pub log: Arc<Log>,
}

impl Follower {
    /// Call it before the server gets what it asked for, so that no change falls between the two.
    pub fn note(&self, path: &Path, intent: Intent) {
        if let Some(looks) = &self.looks {
            looks.record(path, intent);
            self.log.hear_of_look(path, intent == Intent::Read);
        }
    }

    /// `None` says that the file was handed in.
    pub fn note_refusal(&self, file: &Path, refusal: Option<Refusal>) {
        self.remembering().for_each(|looks| looks.state().refusals.set(file, refusal));
    }

    /// Without a verdict, the server is replaced, so that the next one asks again.
    pub fn note_verdict(&self, file: &Path, is_withheld: Option<bool>) {
        match is_withheld {
            Some(verdict) => {
                self.remembering().for_each(|looks| _ = looks.state().verdicts.insert(file.into(), verdict))
            }
            None => self.backlog.outdate(),
        }
    }

    /// The files that were judged by what git ignores, and whether each was withheld.
    pub fn verdicts(&self) -> (Vec<PathBuf>, Vec<bool>) {
        self.looks.iter().flat_map(|looks| looks.state().verdicts.clone()).unzip()
    }

    fn remembering(&self) -> impl Iterator<Item = &Looks> {
        self.looks.iter().filter(|looks| !looks.is_overfull())
    }

    /// What the server was refused, in sentences.
    pub fn notices(&self, project: &Path) -> Vec<Notice> {
        self.looks
            .as_ref()
            .map_or_else(Vec::new, |looks| looks.state().refusals.notices(&self.policy.name, project))
    }

    /// `is_own` says that the event's directory is not set aside.
    pub(crate) fn hear(
        &self,
        event: &FileEvent,
        is_own: bool,
        follows_everything: bool,
        history: &mut History,
    ) {
        match self.policy.workspace.access {
            Access::NamedFiles => {}
            // Their grants lie on git's entries themselves.
            Access::Git | Access::Everything if event.replaced && event.after == Some(Form::Git) => {
                self.backlog.outdate()
            }
            Access::Git | Access::Everything => {}
            // A server reads the data that it is told of, although nothing imports it.
            Access::Sources
                if is_importable(event.path)
                    && self.looks.as_ref().is_some_and(|looks| looks.has_passed_over(event, self.policy)) => {
            }
            Access::Sources if is_own || follows_everything => {
                let was_read = |path| match (&self.looks, &self.policy.language) {
                    (Some(looks), _) if looks.has_read(path) => Some(Reach::ReadBy(self.language()?)),
                    (None, Some(language)) if is_own && language.depends_on(path) => {
                        Some(Reach::SourceOf(self.language()?))
                    }
                    _ => None,
                };
                self.tell(event, event.names().find_map(was_read), history);
            }
            Access::Sources if self.policy.language.is_none() && bears_on_verdicts(event.path) => {
                self.tell(event, None, history)
            }
            Access::Sources => {}
        }
    }

    pub(crate) fn tell(&self, event: &FileEvent, reach: Option<Reach>, history: &mut History) {
        let is_news = self.backlog.add(event);
        match reach {
            Some(reach) => history.add(event.path, reach),
            None if is_news && self.policy.language.is_some() => history.revise(),
            None => {}
        }
    }

    /// The one that a frontend asks for.
    pub(crate) fn language(&self) -> Option<&'static str> {
        self.policy.language.as_ref().map(|_| self.policy.principal().unwrap_or(self.policy).name.as_str())
    }
}
