//! The changes between two commits, the index and the working tree.

use std::collections::HashSet;

use gix::bstr::ByteSlice;
use messages::git::{Detail, Diff, Edit, FileDiff, Omission, Side, Status, is_under};
use protocol::Result;
use protocol::inspector::Options;

use super::listing::{self, Blobs, Listing, Pair, TYPE_BITS};
use super::moved_secrets::Moved;
use super::store::{Store, parse_id};
use super::{baseline, declarations, patch, renames};
use crate::secrets::Secrets;

/// Escaped as JSON, this still fits a frame.
const MAX_PATCH_BYTES: usize = 12 << 20;

pub fn changes(request: Diff, options: &Options) -> Result<Vec<FileDiff>> {
    let Diff { repository, old, new, under, detail } = request;
    let store = Store::open(&repository)?;
    let blobs = Blobs { store: &store, max_file_bytes: options.max_file_bytes };
    let (listings, conflicts) = list(&blobs, old, new)?;
    let mut pairs = listing::pair(listings);
    let secrets = Secrets::new(options.secrets.clone()).within(&repository);
    let moved = (detail != Detail::Names).then(|| Moved::among(&pairs, &secrets, &blobs));
    pairs.retain(|pair| is_under(&pair.file, &under));
    renames::detect(&blobs, &mut pairs);

    let mut room = MAX_PATCH_BYTES;
    let mut edit = |pair: &Pair, moved: &Moved| -> Result<Edit, Omission> {
        if pair.from.iter().chain([&pair.file]).any(|name| secrets.matches(name))
            || moved.reaches(pair, &blobs)
        {
            return Err(Omission::Secret);
        }
        if moved.may_reach(pair) {
            return Err(Omission::Other("it may be a renamed secret, whose content this clone lacks".into()));
        }
        let mut edit = patch::of(pair, &blobs)?;
        if detail != Detail::Patch {
            edit.patch = String::new();
        }
        if detail == Detail::Declarations {
            edit.revision = declarations::revision(pair, &edit.lines, &blobs, &mut room);
        }
        let full = || Omission::Other("the diff is too large; ask for a file or a directory".into());
        room = room.checked_sub(edit.patch.len()).ok_or_else(full)?;
        Ok(edit)
    };
    let mut changes = Vec::new();
    let undecided = HashSet::<_>::from_iter(renames::undecided(&blobs, &pairs));
    for (index, pair) in pairs.iter().enumerate() {
        let edit = moved.as_ref().map(|moved| edit(pair, moved));
        changes.push(FileDiff {
            file: pair.file.to_str_lossy().into(),
            from: pair.from.as_ref().map(|name| name.to_str_lossy().into()),
            status: status(pair),
            omitted: edit.as_ref().and_then(|edit| edit.as_ref().err().cloned()),
            edit: edit.and_then(Result::ok),
            may_be_renamed: undecided.contains(&index),
        });
    }
    for file in conflicts.into_iter().filter(|file| is_under(file.as_bytes(), &under)) {
        let omitted = Some(Omission::Other("it is in conflict; give `base` to see it".into()));
        changes.push(FileDiff {
            file,
            from: None,
            status: Status::Conflicted,
            edit: None,
            omitted,
            may_be_renamed: false,
        });
    }
    changes.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(changes)
}

/// With the files that are left out because the index has no one version of them.
fn list(blobs: &Blobs, old: Side, new: Side) -> Result<([Listing; 2], Vec<String>)> {
    let store = blobs.store;
    let tree = |side: &Side| match side {
        Side::Commit(id) => Ok(Some(store.node(parse_id(id)?)?.tree)),
        _ => Result::Ok(None),
    };
    if [&old, &new].iter().all(|side| matches!(side, Side::Empty | Side::Commit(_))) {
        return Ok((listing::of_trees(store, [tree(&old)?, tree(&new)?])?, Vec::new()));
    }
    let (index, _) = baseline::staged(store)?;
    let shows_index = [&old, &new].iter().any(|side| matches!(side, Side::Index));
    let conflicts: Vec<_> = index.iter().filter(|staged| shows_index && staged.conflict.is_some()).collect();
    let list = |side: Side| {
        let mut listing = match side {
            Side::Index | Side::Worktree(_) => listing::of_index(store, &index)?,
            _ => listing::of_tree(store, tree(&side)?, &[])?,
        };
        if let Side::Worktree(files) = side {
            listing::overlay(blobs, &mut listing, files)?;
        }
        for staged in &conflicts {
            listing.remove(&staged.file);
        }
        Result::Ok(listing)
    };
    Ok(([list(old)?, list(new)?], conflicts.iter().map(|staged| staged.file.to_str_lossy().into()).collect()))
}

fn status(pair: &Pair) -> Status {
    match (&pair.old, &pair.new) {
        _ if pair.from.is_some() => Status::Renamed,
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        (Some(old), Some(new)) if old.mode & TYPE_BITS != new.mode & TYPE_BITS => Status::TypeChanged,
        _ => Status::Modified,
    }
}
