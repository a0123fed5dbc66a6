//! The files that git's data holds: those of a commit or an index, with their submodules'.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use git::objects::Objects;
use git::repository;
use git::trees::Leaf;
use gix::objs::tree::EntryKind;
use gix::{ObjectId, Repository};
use gix_index::entry::{Flags, Mode};
use gix_index::{Entry, State};
use languages::os;
use protocol::RealPath;

use super::files::{Content, ListedFile, ListedFiles};

pub struct Stored {
    pub repository: Repository,
    pub objects: Arc<Objects>,
    top: PathBuf,
}

impl Stored {
    pub fn open(top: &Path) -> Result<Self> {
        let repository = repository::open_even_if_bare(top)?;
        Ok(Self { objects: Arc::new(Objects::new(&repository)), repository, top: top.into() })
    }

    pub fn of_commit(&self, commit: ObjectId) -> Result<ListedFiles> {
        Ok(self.listed(self.objects.leaves(self.objects.tree_of(commit)?, &[])?))
    }

    pub fn of_index<'a>(
        &self,
        index: &'a State,
        wanted: impl IntoIterator<Item = &'a Entry>,
    ) -> Result<ListedFiles> {
        let (mut leaves, mut conflicts) = (Vec::new(), Vec::new());
        for entry in wanted.into_iter().filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD)) {
            let (path, id) = (entry.path(index).to_vec(), entry.id);
            match entry.mode {
                _ if entry.stage_raw() != 0 => conflicts
                    .push((path, ListedFile::new(Content::Unreadable("it has a merge conflict".into())))),
                Mode::DIR => {
                    let within = |leaf: Leaf| Leaf { path: [&path[..], &leaf.path].concat(), ..leaf };
                    leaves.extend(self.objects.leaves(id, &[])?.into_iter().map(within));
                }
                Mode::SYMLINK => leaves.push(Leaf { path, kind: EntryKind::Link, id }),
                Mode::COMMIT => leaves.push(Leaf { path, kind: EntryKind::Commit, id }),
                _ => leaves.push(Leaf { path, kind: EntryKind::Blob, id }),
            }
        }
        let mut entries = self.listed(leaves);
        entries.extend(conflicts);
        Ok(entries)
    }

    /// Whether the submodule at `path` has this commit checked out.
    pub fn has_checked_out(&self, path: &[u8], commit: ObjectId) -> bool {
        let head = self.submodule(path).and_then(|inner| repository::head(&inner.repository).ok());
        head == Some(Some(commit))
    }

    /// A submodule stands for its files, where its own clone has the commit.
    fn listed(&self, leaves: Vec<Leaf>) -> ListedFiles {
        let mut entries = Vec::with_capacity(leaves.len());
        for leaf in leaves {
            let inner = (leaf.kind == EntryKind::Commit).then(|| self.submodule(&leaf.path)).flatten();
            match inner.and_then(|inner| inner.of_commit(leaf.id).ok()) {
                Some(files) => {
                    entries.extend(beneath(&[&leaf.path[..], b"/"].concat(), files));
                    entries.push((
                        leaf.path,
                        ListedFile { id: Some(leaf.id), ..ListedFile::new(Content::ListedSubmodule) },
                    ));
                }
                None => entries.push(ListedFile::of_leaf(&self.objects, leaf)),
            }
        }
        entries.into_iter().collect()
    }

    /// A symlink in a submodule's place could lead anywhere, even back to the top.
    fn submodule(&self, path: &[u8]) -> Option<Self> {
        let dir = self.top.join(os::path_of(path));
        let is_own = dir.real_path().is_ok_and(|real| real == dir && real != self.top);
        (is_own && dir.starts_with(&self.top) && !repository::is_bare(&dir)).then(|| Self::open(&dir).ok())?
    }
}

pub fn beneath(prefix: &[u8], files: ListedFiles) -> impl Iterator<Item = (Vec<u8>, ListedFile)> + use<> {
    let prefix = prefix.to_vec();
    files.into_iter().map(move |(path, entry)| ([&prefix[..], &path].concat(), entry))
}
