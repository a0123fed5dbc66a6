//! The files in a tree, however it was crafted.

use gix::objs::tree::{EntryKind, EntryRef};
use gix::{ObjectId, Repository};
use protocol::{Code, Result};

use super::store::unreadable;

/// A few small trees can name each other often enough to fill any memory.
const MAX_LISTED_BYTES: usize = 256 << 20;
const MAX_TREE_BYTES: u64 = 64 << 20;

/// Anything in a tree but another tree.
pub struct Leaf {
    pub path: Vec<u8>,
    pub kind: EntryKind,
    pub id: ObjectId,
}

/// The leaves of a tree that none of the `known` trees has at the same path.
pub fn leaves(repository: &Repository, tree: ObjectId, known: &[ObjectId]) -> Result<Vec<Leaf>> {
    let (mut leaves, mut listed_bytes) = (Vec::new(), 0);
    let mut pending = vec![(Vec::new(), tree, known.to_vec())];
    while let Some((prefix, tree, known)) = pending.pop() {
        let known = known.into_iter().map(|tree| children(repository, tree)).collect::<Result<Vec<_>>>()?;
        listed_bytes += known.iter().map(Vec::len).sum::<usize>() * size_of::<Leaf>();
        for Leaf { path: name, kind, id } in children(repository, tree)? {
            listed_bytes += prefix.len() + name.len() + size_of::<Leaf>();
            if listed_bytes > MAX_LISTED_BYTES {
                return Err(Code::LimitExceeded.because("a commit holds too many files to list"));
            }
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
fn children(repository: &Repository, id: ObjectId) -> Result<Vec<Leaf>> {
    let read = || {
        repository.find_header(id).ok().filter(|header| header.size() <= MAX_TREE_BYTES)?;
        let tree = repository.find_tree(id).ok()?;
        let leaf = |entry: EntryRef| Leaf {
            path: entry.filename.to_vec(),
            kind: entry.mode.kind(),
            id: entry.oid.into(),
        };
        let children: Vec<_> = tree.decode().ok()?.entries.into_iter().map(leaf).collect();
        Some(children)
    };
    let mut children = read().ok_or_else(|| unreadable(format!("tree {id}")))?;
    children.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let is_impossible =
        |child: &Leaf| matches!(&child.path[..], b"" | b"." | b"..") || child.path.contains(&b'/');
    if children.iter().any(is_impossible) || children.array_windows().any(|[a, b]| a.path == b.path) {
        return Err(Code::FileUnreadable.because(format!(
            "the tree {id} has a repeated or impossible name, which `git fsck` will show"
        )));
    }
    Ok(children)
}
