//! One file from commit to commit, under whatever names it had.

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use protocol::Result;

use super::listing::{self, Blobs, Pair, Source, TYPE_BITS, Version};
use super::renames;
use super::store::{Store, unreadable};

pub const DIRECTORY_TYPE: u32 = 0o040000;

/// Where a file that a change adds comes from.
pub enum Earlier {
    Renamed(BString, Version),
    New,
    /// A partial clone lacks the content that would tell.
    Unknown,
}

/// What a tree holds at a path. That may be a directory.
pub fn version_in(store: &Store, tree: ObjectId, path: &[u8]) -> Result<Option<Version>> {
    let damaged = || unreadable(format!("tree {tree}"));
    let found = store.repo.find_tree(tree).map_err(|_| damaged())?.lookup_entry(path.split_str("/"));
    Ok(found.map_err(|_| damaged())?.map(|entry| Version {
        mode: entry.mode().kind() as u32,
        id: entry.object_id(),
        source: Source::Stored,
    }))
}

/// A tree's version of a file, unless the path is of another type there.
pub fn same_file_in(store: &Store, tree: ObjectId, path: &[u8], own: &Version) -> Result<Option<Version>> {
    Ok(version_in(store, tree, path)?.filter(|theirs| theirs.mode & TYPE_BITS == own.mode & TYPE_BITS))
}

pub fn changes(store: &Store, old: ObjectId, new: ObjectId) -> Result<Vec<Pair>> {
    Ok(listing::pair(listing::of_trees(store, [Some(old), Some(new)])?))
}

/// As `git blame` does, this takes only a deleted file for the source, and lets no other new file claim it.
pub fn earlier(blobs: &Blobs, mut changes: Vec<Pair>, added: &[u8]) -> Earlier {
    changes.retain(|pair| pair.new.is_none() || (pair.old.is_none() && pair.file == added));
    renames::detect(blobs, &mut changes);
    let is_undecided = !renames::undecided(blobs, &changes).is_empty();
    match changes.into_iter().find(|pair| pair.file == added) {
        Some(Pair { from: Some(name), old: Some(version), .. }) => Earlier::Renamed(name, version),
        _ if is_undecided => Earlier::Unknown,
        _ => Earlier::New,
    }
}
