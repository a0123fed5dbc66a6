//! A working tree with git's data, and what that data tracks which is not on disk.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use git::repository;
use gix_index::entry::Flags;
use gix_index::{Entry, State};

use super::files::{Content, ListedFile, ListedFiles};
use super::stored::{Stored, beneath};

pub struct Checkout {
    pub dir: PathBuf,
    /// Its path from the top, with a final slash unless empty.
    pub prefix: Vec<u8>,
    /// Empty in a bare repository, and in a clone that was never checked out.
    pub index: State,
}

impl Checkout {
    /// Whether the index has this path or, if it ends with a slash, one beneath it.
    pub fn tracks(&self, path: &[u8]) -> bool {
        let (index, path) = (&self.index, &path[self.prefix.len()..]);
        let first = index.entries().partition_point(|entry| entry.path(index) < path);
        let first = index.entries().get(first).map(|entry| entry.path(index));
        first.is_some_and(|first| first == path || (path.ends_with(b"/") && first.starts_with(path)))
    }

    pub fn indexed(&self, path: &[u8]) -> Option<&Entry> {
        self.index.entry_by_path(path[self.prefix.len()..].into())
    }

    /// Adds the tracked files that a walk did not meet, since one git command would put them on disk.
    /// In a comparison, a file that was plainly deleted is a deletion.
    pub fn add_absent(&self, entries: &mut ListedFiles, is_compared: bool) {
        match self.absent(entries, is_compared) {
            Ok(absent) => {
                for (path, entry) in beneath(&self.prefix, absent) {
                    match entries.get(&path) {
                        None => drop(entries.insert(path, entry)),
                        // In a bare repository, git's own `config` can stand in the way of a tracked one.
                        Some(_) if repository::is_bare(&self.dir) => {
                            let reason = "a file of the bare repository has its name; pass --head HEAD";
                            entries.insert(path, ListedFile::new(Content::Unreadable(reason.into())));
                        }
                        Some(_) => {}
                    }
                }
            }
            Err(error) => {
                let content = Content::Unreadable(format!("its tracked files cannot be listed: {error:#}"));
                entries.insert([&self.prefix[..], b".git"].concat(), ListedFile::new(content));
            }
        }
    }

    fn absent(&self, on_disk: &ListedFiles, is_compared: bool) -> Result<ListedFiles> {
        let mut entries = self.only_in_index(on_disk, is_compared)?;
        if self.index.entries().is_empty() || !is_compared && self.may_differ_from_head() {
            let stored = Stored::open(&self.dir)?;
            match repository::head(&stored.repository)? {
                Some(head) => {
                    let is_unindexed = |(path, _): &(Vec<u8>, _)| {
                        let mut steps =
                            memchr::memchr_iter(b'/', path).map(|end| end + 1).chain([path.len()]);
                        let has = |path: &[u8]| self.index.entry_by_path(path.into()).is_some();
                        !steps.any(|end| has(&path[..end]) || has(&path[..end - 1]))
                    };
                    entries.extend(stored.of_commit(head)?.into_iter().filter(is_unindexed));
                }
                None => ensure!(
                    !self.index.entries().is_empty() || !repository::has_references(&stored.repository),
                    "its HEAD names a branch that does not exist; name one with --head"
                ),
            }
        }
        Ok(entries)
    }

    /// Git keeps the id of the tree that the index holds, until the index is edited. That spares a listing
    /// of `HEAD`. A clone that borrows its objects cannot show its `HEAD`, and is judged by its index.
    fn may_differ_from_head(&self) -> bool {
        let Some(own) = self.index.tree().filter(|tree| tree.num_entries.is_some()) else { return true };
        let of_head = || {
            let stored = Stored::open(&self.dir).ok()?;
            stored.objects.tree_of(repository::head(&stored.repository).ok()??).ok()
        };
        of_head().is_some_and(|tree| tree != own.id)
    }

    fn only_in_index(&self, on_disk: &ListedFiles, is_compared: bool) -> Result<ListedFiles> {
        let mut path = self.prefix.clone();
        let is_absent = |entry: &&Entry| {
            let counts =
                !is_compared || entry.mode.is_submodule() || entry.flags.contains(Flags::SKIP_WORKTREE);
            path.truncate(self.prefix.len());
            path.extend_from_slice(entry.path(&self.index));
            counts && !on_disk.contains_key(&path)
        };
        let absent = Vec::from_iter(self.index.entries().iter().filter(is_absent));
        if absent.is_empty() {
            return Ok(ListedFiles::new());
        }
        let stored = Stored::open(&self.dir)?;
        let (submodules, files): (Vec<_>, Vec<_>) = absent.into_iter().partition(|it| it.mode.is_submodule());
        let mut entries = stored.of_index(&self.index, files)?;
        for entry in submodules {
            let path = entry.path(&self.index);
            if !stored.has_checked_out(path, entry.id) {
                let submodule = ListedFile { id: Some(entry.id), ..ListedFile::new(Content::Submodule) };
                entries.insert(path.to_vec(), submodule);
            }
        }
        Ok(entries)
    }
}
