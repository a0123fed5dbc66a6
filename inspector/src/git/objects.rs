//! A repository's trees and blobs, read from any thread.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail, ensure};
use gix::objs::tree::EntryKind;
use gix::{ObjectId, Repository, ThreadSafeRepository};

/// A few small trees can name each other often enough to fill any memory.
const MAX_TREE_ENTRIES: usize = 2_000_000;

pub struct Objects {
    shared: ThreadSafeRepository,
    /// Handles keep their caches between reads.
    idle: Mutex<Vec<Repository>>,
}

/// Anything in a tree but another tree.
pub struct Leaf {
    pub path: Vec<u8>,
    pub kind: EntryKind,
    pub id: ObjectId,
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

    /// The leaves of a tree that none of the `known` trees has at the same path.
    pub fn leaves(&self, tree: ObjectId, known: &[ObjectId]) -> Result<Vec<Leaf>> {
        let mut leaves = Vec::new();
        let mut pending = vec![(Vec::new(), tree, known.to_vec())];
        let mut seen = 0;
        while let Some((prefix, tree, known)) = pending.pop() {
            let known = known.into_iter().map(|tree| self.children(tree)).collect::<Result<Vec<_>>>()?;
            for Leaf { path: name, kind, id } in self.children(tree)? {
                seen += 1;
                ensure!(seen <= MAX_TREE_ENTRIES, "a tree has over {MAX_TREE_ENTRIES} entries");
                let namesakes = known.iter().filter_map(|others| {
                    let other = &others[others.binary_search_by(|other| other.path.cmp(&name)).ok()?];
                    (other.kind == kind).then_some(other.id)
                });
                let namesakes: Vec<_> = namesakes.collect();
                if namesakes.contains(&id) {
                    continue;
                }
                match kind {
                    EntryKind::Tree => pending.push(([&prefix, &name, &b"/"[..]].concat(), id, namesakes)),
                    _ => leaves.push(Leaf { path: [&prefix[..], &name].concat(), kind, id }),
                }
            }
        }
        Ok(leaves)
    }

    /// Sorted by name. A tree in which one entry could hide another is refused.
    fn children(&self, id: ObjectId) -> Result<Vec<Leaf>> {
        self.with(|repository| {
            let tree = repository.find_tree(id)?;
            let (mut children, mut names) = (Vec::new(), HashSet::new());
            for entry in tree.decode()?.entries {
                let name: &[u8] = entry.filename;
                if matches!(name, b"" | b"." | b"..") || name.contains(&b'/') || !names.insert(name) {
                    bail!("the tree {id} has a repeated or impossible name, which `git fsck` will show");
                }
                children.push(Leaf { path: name.into(), kind: entry.mode.kind(), id: entry.oid.into() });
            }
            children.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            Ok(children)
        })
    }
}
