//! A repository's trees and blobs, read from any thread.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use gix::{ObjectId, Repository, ThreadSafeRepository};

use super::trees::{self, Leaf};

pub struct Objects {
    shared: ThreadSafeRepository,
    /// Handles keep their caches between reads.
    idle: Mutex<Vec<Repository>>,
}

impl Objects {
    pub fn new(repository: &Repository) -> Self {
        Self { shared: repository.clone().into_sync(), idle: Mutex::default() }
    }

    fn with<T>(&self, read: impl FnOnce(&Repository) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let handle = idle().pop();
        let handle = handle.unwrap_or_else(|| self.shared.to_thread_local());
        let result = read(&handle);
        idle().push(handle);
        result
    }

    pub fn size(&self, blob: ObjectId) -> Result<u64> {
        self.with(|repository| Ok(repository.find_header(blob)?.size()))
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.with(|repository| Ok(repository.find_blob(id)?.take_data()))
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        self.with(|repository| Ok(repository.find_commit(commit)?.tree_id()?.detach()))
    }

    pub fn leaves(&self, tree: ObjectId, known: &[ObjectId]) -> Result<Vec<Leaf>> {
        self.with(|repository| trees::leaves(repository, tree, known)).map_err(|error| anyhow!(error.message))
    }
}
