//! The selected files as a tree, with large directories folded.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use git::Secrets;
use messages::search::{EntryKind, Fold, ListTree, Size, Tree, TreeEntry};
use protocol::slice::Sliced;
use rayon::prelude::*;

use super::Answer;
use super::select::{Listings, Selected};
use crate::find;
use crate::workspace::Workspace;

/// Entries past this wait for the next slice, so that an answer fits a frame.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const BYTES_PER_ENTRY: usize = 30;
const INDENT_BYTES: usize = 2;
/// Beside source code, a directory of other files is opened only if it holds no more than this.
const FEW_FILES: usize = 5;

struct Node {
    /// 0 for a path that was asked for.
    level: usize,
    kind: EntryKind,
    size: Size,
    language: Option<&'static str>,
    children: usize,
    /// The length of its children's paths together.
    children_bytes: usize,
    /// That of the best file in it.
    worth: Worth,
}

/// In the order in which directories are opened.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Source,
    /// Tests, examples and the like.
    Auxiliary,
    Other,
}

/// Paths sort by component, so a directory comes just before what it holds.
type Nodes<'a> = BTreeMap<&'a Path, Node>;

pub fn list(workspace: &mut Workspace, request: &ListTree) -> Answer<Tree> {
    let listings = Listings::new(workspace, &request.selection)?;
    Some(listings.select().map(|selected| describe(request, selected, &workspace.secrets)))
}

fn describe(request: &ListTree, selected: Selected, secrets: &Secrets) -> Tree {
    let file = |path: &&Path| match secrets.matches_file(path) {
        true => (EntryKind::Secret, 0),
        false => (EntryKind::File, path.symlink_metadata().map_or(0, |metadata| metadata.len())),
    };
    let files = selected.files.iter().zip(selected.files.par_iter().map(file).collect::<Vec<_>>());
    let links = selected.links.iter().map(|path| (path, (EntryKind::Symlink, 0)));

    let (mut nodes, mut size, mut by_language) = (Nodes::new(), Size::default(), BTreeMap::new());
    for (path, (kind, bytes)) in files.chain(links) {
        let Some(top) = request.selection.under.iter().find(|top| path.starts_with(top)) else { continue };
        let grammar = languages::grammar_for(path).filter(|_| kind == EntryKind::File);
        let language = grammar.map(|grammar| grammar.names[0]);
        let levels = path.ancestors().take_while(|dir| dir != top).count();
        let worth = match path.strip_prefix(top).unwrap_or(path) {
            // What a glob has chosen is wanted, whatever it is.
            _ if !request.selection.globs.is_empty() => Worth::Source,
            _ if !languages::is_source_code(path) => Worth::Other,
            relative if find::is_auxiliary(relative, "") => Worth::Auxiliary,
            _ => Worth::Source,
        };
        // The length of the path just below, if that entry is new.
        let mut new_child = None;
        for (up, entry) in path.ancestors().take(levels + 1).enumerate() {
            let (kind, language) = if up == 0 { (kind, language) } else { (EntryKind::Folded, None) };
            let (size, children, children_bytes) = Default::default();
            let new = Node { level: levels - up, kind, size, language, children, children_bytes, worth };
            let node = nodes.entry(entry).or_insert(new);
            node.worth = node.worth.min(worth);
            node.children += usize::from(new_child.is_some());
            node.children_bytes += new_child.unwrap_or(0);
            let root = request.selection.bases.iter().find_map(|base| entry.strip_prefix(base).ok());
            new_child = (node.size.files == 0).then(|| match request.fold {
                Fold::ToFit { is_indented: true, .. } => {
                    entry.file_name().unwrap_or_default().len() + INDENT_BYTES * node.level.saturating_sub(1)
                }
                _ => root.unwrap_or(entry).as_os_str().len(),
            });
            grow(&mut node.size, bytes);
        }
        grow(&mut size, bytes);
        if let Some(language) = language {
            grow(by_language.entry(language.to_owned()).or_default(), bytes);
        }
    }
    unfold(&mut nodes, request.fold);
    let (entries, folded) = slice(request, &nodes);
    Tree { entries, size, languages: by_language, folded, skipped: selected.skipped }
}

fn grow(size: &mut Size, bytes: u64) {
    *size = Size { files: size.files + 1, bytes: size.bytes.saturating_add(bytes) };
}

fn is_shown(nodes: &Nodes, path: &Path) -> bool {
    path.parent().and_then(|dir| nodes.get(dir)).is_none_or(|dir| dir.kind == EntryKind::Directory)
}

/// Opens the directories with source code first, from the top down, and on each level the smallest first.
fn unfold(nodes: &mut Nodes, fold: Fold) {
    let has_source = nodes.values().any(|node| node.worth != Worth::Other);
    let dirs = nodes.iter().filter(|(_, node)| node.kind == EntryKind::Folded);
    let mut dirs: Vec<_> = dirs
        .map(|(path, dir)| (dir.level > 0, dir.worth, dir.level, dir.children, dir.children_bytes, *path))
        .collect();
    dirs.sort_unstable();
    let (mut used_entries, mut used_bytes) = (0, 0);
    for (_, worth, level, children, children_bytes, path) in dirs {
        let (fits, cost) = match fold {
            Fold::AtDepth(depth) => (level < depth, 0),
            Fold::ToFit { entries, bytes, overhead, .. } => {
                let cost = children_bytes + children * overhead;
                // A caller who sets the number of entries wants that many.
                let is_wanted = worth != Worth::Other
                    || !has_source
                    || bytes == usize::MAX
                    || nodes[path].size.files <= FEW_FILES;
                (is_wanted && used_entries + children <= entries && used_bytes + cost <= bytes, cost)
            }
        };
        if level == 0 || (fits && is_shown(nodes, path)) {
            (used_entries, used_bytes) = (used_entries + children, used_bytes + cost);
            nodes.entry(path).and_modify(|dir| dir.kind = EntryKind::Directory);
        }
    }
}

/// The entries that were asked for, and how many of all are folded.
fn slice(request: &ListTree, nodes: &Nodes) -> (Sliced<TreeEntry>, usize) {
    // One directory that was asked for is no entry of its own listing.
    let has_one_top = request.selection.under.len() == 1;
    let is_listed = |path: &Path, node: &Node| {
        is_shown(nodes, path) && !(has_one_top && node.level == 0 && node.kind == EntryKind::Directory)
    };
    let (mut items, mut hasher) = (Vec::new(), DefaultHasher::new());
    let (mut total, mut folded, mut bytes) = (0, 0, 0);
    for (path, node) in nodes.iter().filter(|(path, node)| is_listed(path, node)) {
        path.hash(&mut hasher);
        if total >= request.slice.skip && items.len() < request.slice.take && bytes < MAX_ANSWER_BYTES {
            bytes += path.as_os_str().len() + BYTES_PER_ENTRY;
            items.push(TreeEntry {
                path: path.into(),
                depth: node.level.saturating_sub(has_one_top.into()),
                kind: node.kind,
                size: node.size,
                language: node.language.map(str::to_owned),
            });
        }
        total += 1;
        folded += usize::from(node.kind == EntryKind::Folded);
    }
    (Sliced { items, total, digest: hasher.finish() }, folded)
}
