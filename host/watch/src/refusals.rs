//! The files under a root that a language server asked for and was not handed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use protocol::Shown;
use protocol::ignored::Withheld;
use protocol::ipc::Notice;

const MAX_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    Secret,
    Kind,
    TooLarge,
    Ignored,
}

impl Refusal {
    const ALL: [Self; 4] = [Self::Secret, Self::Kind, Self::TooLarge, Self::Ignored];

    fn reason(self) -> &'static str {
        match self {
            Self::Secret => {
                "it is on the secret list. Only the user can open it, with secrets.exempt in config.toml"
            }
            Self::Kind => "its policy names no such kind of file, under workspace.kinds",
            Self::TooLarge => "it is larger than limits.file_mb",
            Self::Ignored => Withheld::Ignored.reason(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Refusals(BTreeMap<PathBuf, Refusal>);

impl Refusals {
    pub fn set(&mut self, file: &Path, refusal: Option<Refusal>) {
        match refusal {
            Some(refusal) => self.0.insert(file.into(), refusal),
            None => self.0.remove(file),
        };
    }

    pub fn contains(&self, file: &Path) -> bool {
        self.0.contains_key(file)
    }

    fn files(&self, refusal: Refusal) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(move |(_, own)| **own == refusal).map(|(file, _)| file)
    }

    /// Such a file may declare what a diagnostic or an unresolved match is about.
    pub fn notices(&self, server: &str, project: &Path) -> Vec<Notice> {
        let notice = |refusal: Refusal| {
            let files = self.files(refusal).filter(|file| file.exists()).take(MAX_NAMED);
            let names =
                Vec::from_iter(files.map(|it| protocol::slashed(it.strip_prefix(project).unwrap_or(it))));
            let message = format!(
                "The {server} server was refused {}: {}.",
                Shown::line(names.join(", ")),
                refusal.reason()
            );
            (!names.is_empty()).then_some(Notice { file: None, message, minor: true, stands_alone: true })
        };
        Refusal::ALL.into_iter().filter_map(notice).collect()
    }
}
