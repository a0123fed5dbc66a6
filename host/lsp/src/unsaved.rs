//! The texts that an editor holds for a private snapshot's files, where they differ from the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use protocol::config::Megabytes;
use protocol::{Code, Result};

use crate::{lock, splice};

/// By canonical path, and without a byte order mark.
pub type UnsavedTexts = BTreeMap<PathBuf, Arc<str>>;

/// Its copies share their texts.
#[derive(Clone, Default)]
pub struct Unsaved(Arc<Mutex<UnsavedTexts>>);

impl Unsaved {
    /// `kept` is as in the request. If the text is refused, the one before it is forgotten too.
    pub fn set(
        &self,
        file: PathBuf,
        text: Option<String>,
        kept: (usize, usize),
        limit: Megabytes,
    ) -> Result<()> {
        let mut texts = lock(&self.0);
        let last = texts.remove(&file).unwrap_or_default();
        let misfit = || Code::InvalidArgument.because("a change does not fit the unsaved text before it");
        let text = text.map(|middle| splice::apply(&last, kept, &middle).ok_or_else(misfit)).transpose()?;
        if text.as_ref().is_some_and(|text| text.len() as u64 > limit.bytes()) {
            return Err(Code::LimitExceeded.because(format!(
                "the unsaved text of {} is larger than {} MB. Raise limits.file_mb in config.toml to read it",
                file.display(),
                limit.0
            )));
        }
        texts.extend(text.map(|text| (file, text.into())));
        Ok(())
    }

    pub fn text_of(&self, file: &Path) -> Option<Arc<str>> {
        lock(&self.0).get(file).cloned()
    }

    pub fn all(&self) -> UnsavedTexts {
        lock(&self.0).clone()
    }
}

/// Replaces the texts that a provider knows, and returns the files for which that changed anything.
pub(crate) fn catch_up(known: &mut UnsavedTexts, now: UnsavedTexts) -> BTreeSet<PathBuf> {
    let differs = |file: &&PathBuf| known.get(*file).map(Arc::as_ptr) != now.get(*file).map(Arc::as_ptr);
    let edited = known.keys().chain(now.keys()).filter(differs).cloned().collect();
    *known = now;
    edited
}
