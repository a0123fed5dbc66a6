//! The files on two sides of a comparison, paired by name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use gix::ObjectId;
use gix::bstr::BString;
use gix_index::entry::Flags;
use messages::git::{Content, SUBMODULE_MODE, Status, WorkFile};
use protocol::{Code, Result};

use super::baseline::Staged;
use super::endings;
use super::store::{Store, parse_id};
use super::trees::{self, Leaf};

pub const TYPE_BITS: u32 = 0o170000;
pub const FILE_TYPE: u32 = 0o100000;

pub type Listing = BTreeMap<BString, Version>;

#[derive(Clone)]
pub struct Version {
    pub mode: u32,
    pub id: ObjectId,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Stored,
    Worktree(Vec<u8>),
    /// It changed in the working tree, with the reason that it was not read. `id` is still the index's.
    Unread(String),
}

pub struct Pair {
    pub file: BString,
    /// The old side's name, if it differs.
    pub from: Option<BString>,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

pub struct Blobs<'a> {
    pub store: &'a Store,
    pub max_file_bytes: u64,
}

impl Blobs<'_> {
    pub fn lacks(&self, version: &Version) -> bool {
        matches!(version.source, Source::Stored)
            && version.mode != SUBMODULE_MODE
            && !version.id.is_empty_blob()
            && self.store.size(version.id).is_none()
    }

    /// Fails with the reason.
    pub fn read<'v>(&self, version: &'v Version) -> Result<Cow<'v, [u8]>, String> {
        let missing = || match self.store.is_partial() {
            true => {
                "this partial clone lacks its content, which git fetches when it shows the change".to_owned()
            }
            false => "the repository lacks its content".to_owned(),
        };
        match &version.source {
            Source::Worktree(bytes) => Ok(bytes.into()),
            _ if version.mode == SUBMODULE_MODE => {
                Ok(format!("Subproject commit {}\n", version.id).into_bytes().into())
            }
            _ if version.id.is_empty_blob() => Ok(Cow::default()),
            _ if self.store.size(version.id).ok_or_else(missing)? > self.max_file_bytes => {
                Err(format!("it is larger than {} bytes", self.max_file_bytes))
            }
            _ => Ok(self.store.repo.find_blob(version.id).map_err(|_| missing())?.take_data().into()),
        }
    }
}

/// What two trees hold, without the subtrees and files that they share.
pub fn of_trees(store: &Store, [old, new]: [Option<ObjectId>; 2]) -> Result<[Listing; 2]> {
    Ok([of_tree(store, old, new.as_slice())?, of_tree(store, new, old.as_slice())?])
}

/// Without what one of the `known` trees holds too.
pub fn of_tree(store: &Store, tree: Option<ObjectId>, known: &[ObjectId]) -> Result<Listing> {
    let Some(tree) = tree else { return Ok(Listing::new()) };
    let stored =
        |Leaf { path, kind, id }| (path.into(), Version { mode: kind as u32, id, source: Source::Stored });
    Ok(trees::leaves(&store.repo, tree, known)?.into_iter().map(stored).collect())
}

pub fn of_index(store: &Store, index: &[Staged]) -> Result<Listing> {
    let mut listing = Listing::new();
    for Staged { file, entry, .. } in index {
        if entry.mode.is_sparse() {
            let beneath = of_tree(store, Some(entry.id), &[])?.into_iter();
            listing
                .extend(beneath.map(|(name, version)| ([file.as_slice(), &name].concat().into(), version)));
        } else if !entry.flags.contains(Flags::INTENT_TO_ADD) {
            listing.insert(
                file.clone(),
                Version { mode: entry.mode.bits(), id: entry.id, source: Source::Stored },
            );
        }
    }
    Ok(listing)
}

/// Turns the index's listing into the working tree's.
pub fn overlay(blobs: &Blobs, listing: &mut Listing, files: Vec<WorkFile>) -> Result<()> {
    let kind = blobs.store.repo.object_hash();
    for WorkFile { file, status, mode, content } in files {
        let staged = listing.remove(file.as_bytes());
        let staged_id = staged.as_ref().map_or(kind.null(), |version| version.id);
        let (id, source) = match content {
            _ if status == Status::Deleted => continue,
            Some(Content::Bytes { base64, endings }) => {
                let bytes =
                    BASE64_STANDARD.decode(base64).map_err(|error| Code::InvalidArgument.because(error))?;
                let in_index =
                    || staged.as_ref().and_then(|version| Some(blobs.read(version).ok()?.into_owned()));
                let bytes = endings::normalized(&bytes, endings, in_index).unwrap_or(bytes);
                (blob_id(kind, &bytes), Source::Worktree(bytes))
            }
            Some(Content::Commit(id)) => (parse_id(&id)?, Source::Stored),
            Some(Content::Unread(reason)) => (staged_id, Source::Unread(reason)),
            None => (staged_id, Source::Unread("it was not read".into())),
        };
        listing.insert(file.into(), Version { mode, id, source });
    }
    Ok(())
}

/// Null for content that was made to collide with another.
pub fn blob_id(kind: gix_hash::Kind, bytes: &[u8]) -> ObjectId {
    gix::objs::compute_hash(kind, gix::objs::Kind::Blob, bytes).unwrap_or(kind.null())
}

/// The names whose sides differ, in order.
pub fn pair([old, mut new]: [Listing; 2]) -> Vec<Pair> {
    let is_same = |old: &Version, new: &Version| {
        (old.mode, old.id) == (new.mode, new.id) && !matches!(new.source, Source::Unread(_))
    };
    let mut pairs = Vec::new();
    for (file, old) in old {
        let new = new.remove(&file);
        if !new.as_ref().is_some_and(|new| is_same(&old, new)) {
            pairs.push(Pair { file, from: None, old: Some(old), new });
        }
    }
    pairs.extend(new.into_iter().map(|(file, new)| Pair { file, from: None, old: None, new: Some(new) }));
    pairs.sort_by(|a, b| a.file.cmp(&b.file));
    pairs
}
