//! Definitions that a connection has already been told, for as long as no file changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::Spot;
use crate::spot::Span;

const MAX_ENTRIES: usize = 100_000;

#[derive(Default)]
pub struct Memo(Mutex<Known>);

#[derive(Default)]
struct Known {
    revision: Option<u64>,
    by_project: HashMap<PathBuf, HashMap<Spot, Vec<Span>>>,
}

impl Memo {
    pub(crate) fn with<T>(
        &self,
        revision: Option<u64>,
        project: &Path,
        work: impl FnOnce(&mut HashMap<Spot, Vec<Span>>) -> T,
    ) -> T {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = known.by_project.values().map(HashMap::len).sum::<usize>() > MAX_ENTRIES;
        if revision.is_none() || known.revision != revision || is_full {
            *known = Known { revision, by_project: HashMap::new() };
        }
        work(known.by_project.entry(project.to_path_buf()).or_default())
    }
}
