//! The secret list, for paths on disk and for those in git's data.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use policies::SecretList;
use protocol::inspector::SecretNames;

/// The list is compiled at its first use.
#[derive(Default)]
pub struct Secrets {
    names: SecretNames,
    /// What git's paths are relative to, since a pattern may name that directory too.
    repository: PathBuf,
    list: OnceLock<Option<SecretList>>,
}

impl Secrets {
    pub fn new(names: SecretNames) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn within(self, repository: &Path) -> Self {
        Self { repository: repository.into(), ..self }
    }

    /// Takes a path as git spells it.
    pub fn matches(&self, path: &[u8]) -> bool {
        self.matches_file(&self.repository.join(&*String::from_utf8_lossy(path)))
    }

    /// The supervisor has checked the patterns. If they did not compile, everything would be a secret.
    pub fn matches_file(&self, file: &Path) -> bool {
        let list = self.list.get_or_init(|| SecretList::from_data(self.names.clone()).ok());
        list.as_ref().is_none_or(|list| list.matches(file))
    }
}
