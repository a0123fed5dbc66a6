//! Turns a policy and the present tree into read grants.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use jail_helper::{Dir, TreeGrant};
use policies::{Access, Policy, is_git_dir};
use protocol::inspector::GuardModel;
use protocol::ipc::Session;
use protocol::{Code, RealPath, Result};

use crate::tree::{Index, Kind};

const MAX_POINTER_BYTES: u64 = 8192;

#[derive(Default)]
pub struct Grants {
    pub trees: Vec<TreeGrant>,
    /// Directories granted entry by entry. What appears in one later is out of the rules' reach.
    pub split: HashSet<PathBuf>,
}

pub fn for_policy(policy: &Policy, index: &Index) -> Grants {
    match policy.workspace.access {
        Access::Sources => sources(index, &index.imports.shut_to(policy)),
        Access::Git => git(index),
        Access::Everything => everything(index),
        Access::NamedFiles => Grants::default(),
    }
}

/// Landlock cannot deny beneath a grant, so each ancestor of a hidden entry grants its other entries.
fn sources(index: &Index, ignored: &BTreeSet<PathBuf>) -> Grants {
    let mut grants = Grants::default();
    for top in &index.outer_dirs {
        let is_in_ignored = |path: &Path| path.ancestors().skip(1).any(|dir| ignored.contains(dir));
        let hidden =
            index.hidden.keys().chain(ignored).filter(|path| path.starts_with(top) && !is_in_ignored(path));
        let mut split = HashSet::new();
        for path in hidden.clone() {
            for dir in path.ancestors().skip(1).take_while(|dir| dir.starts_with(top)) {
                if !split.insert(dir) {
                    break;
                }
            }
        }
        let mut tree = TreeGrant::whole(top.clone());
        if !split.is_empty() || index.hidden.contains_key(top) {
            tree.dirs.clear();
            // With a name that cannot travel, only the entry-by-entry grant is safe.
            tree.withheld = hidden.map(|path| relative(path, top)).collect::<Option<_>>().unwrap_or_default();
        }
        for (path, kind) in split.iter().flat_map(|dir| index.children(dir)) {
            match kind {
                _ if ignored.contains(path) => {}
                Kind::Dir if !split.contains(path) => tree.dirs.extend(relative(path, top)),
                Kind::File => tree.files.extend(relative(path, top)),
                _ => {}
            }
        }
        grants.split.extend(split.into_iter().map(Path::to_path_buf));
        grants.trees.push(tree);
    }
    grants
}

fn git(index: &Index) -> Grants {
    let mut grants = Grants::default();
    // A commit can give a directory the form of git's, but cannot hold the `.git` that leads to it.
    let pointed_at = Vec::from_iter(index.projects().iter().filter_map(|project| pointer_target(project)));
    let is_in_use = |entry: &Path| {
        entry.file_name().is_some_and(is_git_dir)
            || entry.parent().is_some_and(|dir| pointed_at.iter().any(|target| target.starts_with(dir)))
    };
    for top in &index.outer_dirs {
        let mut tree = TreeGrant { list: false, dirs: Vec::new(), ..TreeGrant::whole(top.clone()) };
        for (path, kind) in index.git_entries().filter(|(entry, _)| is_in_use(entry)) {
            let entries = if kind == Kind::GitDir { &mut tree.dirs } else { &mut tree.files };
            entries.extend(relative(path, top));
        }
        grants.trees.push(tree);
    }
    let outside = index.roots.iter().filter_map(|root| outside_git_dir(root, &index.roots));
    grants.trees.extend(outside.map(TreeGrant::whole));
    grants
}

fn everything(index: &Index) -> Grants {
    let mut roots: Vec<_> = index.roots.iter().cloned().collect();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    let outside = index.roots.iter().filter_map(|root| outside_git_dir(root, &index.roots));
    Grants { trees: roots.into_iter().chain(outside).map(TreeGrant::whole).collect(), ..Grants::default() }
}

pub fn check_guard_model(session: &Session) -> Result<()> {
    for file in session.guard_model.iter().flat_map(GuardModel::files) {
        if let Some(root) = session.roots.iter().find(|root| file.starts_with(root)) {
            return Err(Code::InvalidArgument.because(format!(
                "--guard-model: {} lies under the root {}, and a repository may not supply its own judge. \
                 Keep the model outside it",
                file.display(),
                root.display()
            )));
        }
    }
    Ok(())
}

/// The model's files and nothing beside them, for the policies that score text.
pub fn guard_model(policy: &Policy, session: &Session) -> Vec<TreeGrant> {
    let model = session.guard_model.iter().filter(|_| matches!(policy.name.as_str(), "scan" | "inspect"));
    let grant = |file: &PathBuf| {
        let (root, files) = (file.parent()?.into(), vec![file.file_name()?.into()]);
        Some(TreeGrant { root, list: false, dirs: Vec::new(), files, withheld: Vec::new() })
    };
    model.flat_map(GuardModel::files).filter_map(grant).collect()
}

/// A name that is not UTF-8 cannot travel in a plan, and so is not granted.
fn relative(path: &Path, top: &Path) -> Option<PathBuf> {
    path.strip_prefix(top).ok()?.to_str().map(PathBuf::from)
}

/// The git data of a root that is a linked worktree or a submodule. The root's `.git` file only says
/// where to look. What grants is the pointer back, which lies where no repository can write.
fn outside_git_dir(root: &Path, roots: &BTreeSet<PathBuf>) -> Option<PathBuf> {
    let git_dir = pointer_target(root)?;
    if roots.iter().any(|root| git_dir.starts_with(root) || root.starts_with(&git_dir)) {
        return None;
    }
    let leads_to =
        |pointer: &str, target: &Path| real(git_dir.join(pointer.trim())).is_some_and(|path| path == target);
    if read_pointer(&git_dir, "gitdir").is_some_and(|pointer| leads_to(&pointer, &root.join(".git"))) {
        let common = git_dir.parent().filter(|dir| dir.ends_with("worktrees"))?.parent()?;
        // A bare repository may hold its worktrees, whose secrets its grant would then cover.
        let holds_a_root = roots.iter().any(|root| root.starts_with(common));
        return Some(if holds_a_root { git_dir.clone() } else { common.to_path_buf() });
    }
    let config = read_pointer(&git_dir, "config")?;
    let mut worktrees = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
    worktrees.any(|pointer| leads_to(pointer, root)).then(|| git_dir.clone())
}

/// The git directory of a checkout, unless its `.git` leads outside to one that does not point back.
pub fn git_dir_of(checkout: &Path, session: &Session) -> Option<PathBuf> {
    let dot_git = checkout.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let git_dir = if dot_git.is_symlink() { real(dot_git)? } else { pointer_target(checkout)? };
    let is_inside = git_dir.starts_with(checkout)
        || session.roots.union(&session.reads).any(|top| git_dir.starts_with(top));
    (is_inside || outside_git_dir(checkout, &session.roots).is_some()).then_some(git_dir)
}

/// Where a directory's `.git` file leads.
fn pointer_target(dir: &Path) -> Option<PathBuf> {
    real(dir.join(read_pointer(dir, ".git")?.strip_prefix("gitdir:")?.trim()))
}

/// The first step refuses a drive that Windows maps to a share, which the second would contact.
fn real(path: PathBuf) -> Option<PathBuf> {
    crate::boundary::follow_symlinks(&path).ok().and_then(|_| path.real_path().ok())
}

fn read_pointer(dir: &Path, name: &str) -> Option<String> {
    let file = Dir::open_canonical(dir).ok()?.open_file(name.as_ref()).ok()?;
    let file = file.metadata().ok()?.is_file().then_some(file)?;
    std::io::read_to_string(file.take(MAX_POINTER_BYTES)).ok()
}
