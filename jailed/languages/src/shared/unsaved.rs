//! An editor's texts, which are read in place of the disk's. Only an inspector that serves one connection
//! alone is sent any.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

static TEXTS: RwLock<BTreeMap<PathBuf, Arc<Vec<u8>>>> = RwLock::new(BTreeMap::new());

pub fn set(file: &Path, text: Option<String>) {
    let mut texts = TEXTS.write().unwrap_or_else(PoisonError::into_inner);
    match text {
        Some(text) => texts.insert(file.into(), Arc::new(text.into())),
        None => texts.remove(file),
    };
}

pub fn bytes_of(file: &Path) -> Option<Arc<Vec<u8>>> {
    TEXTS.read().unwrap_or_else(PoisonError::into_inner).get(file).cloned()
}

pub fn files() -> Vec<PathBuf> {
    TEXTS.read().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
}
