//! Turns a policy and the present tree into read grants.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use jail_helper::{Dir, TreeGrant};
use policies::{Access, Policy};
use protocol::inspect::{Method, policy_for};
use protocol::ipc::Session;
use protocol::scan::{GuardModel, ScanPath, ScanText, ValidateInput};
use protocol::{Code, RealPath, Result};

use crate::tree::{Index, Kind};

const MAX_POINTER_BYTES: u64 = 8192;

#[derive(Default)]
pub struct Grants {
    pub trees: Vec<TreeGrant>,
    /// Directories granted entry by entry. What appears in one later is out of the rules' reach.
    pub split: HashSet<PathBuf>,
}

pub fn for_access(access: Access, index: &Index) -> Grants {
    match access {
        Access::Sources => sources(index),
        Access::Git => git(index),
        Access::Everything => everything(index),
        Access::NamedFiles => Grants::default(),
    }
}

/// Landlock cannot deny beneath a grant, so each ancestor of a hidden entry grants its other entries.
fn sources(index: &Index) -> Grants {
    let mut grants = Grants::default();
    for top in &index.tops {
        let hidden = index.hidden.keys().filter(|path| path.starts_with(top));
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
    for top in &index.tops {
        let mut tree = TreeGrant { list: false, dirs: Vec::new(), ..TreeGrant::whole(top.clone()) };
        for (path, kind) in index.git_entries() {
            let entries = if kind == Kind::GitDir { &mut tree.dirs } else { &mut tree.files };
            entries.extend(relative(path, top));
        }
        grants.trees.push(tree);
    }
    let outside = index.roots.iter().filter_map(|root| outside_git_dir(root, index));
    grants.trees.extend(outside.map(TreeGrant::whole));
    grants
}

fn everything(index: &Index) -> Grants {
    let mut roots: Vec<_> = index.roots.iter().cloned().collect();
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    let outside = index.roots.iter().filter_map(|root| outside_git_dir(root, index));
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
    let scores = [ScanPath::NAME, ScanText::NAME, ValidateInput::NAME].map(policy_for);
    let model = session.guard_model.iter().filter(|_| scores.contains(&Some(&policy.name)));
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
fn outside_git_dir(root: &Path, index: &Index) -> Option<PathBuf> {
    // The first step refuses a drive that Windows maps to a share, which the second would contact.
    let real =
        |path: PathBuf| crate::boundary::follow_symlinks(&path).ok().and_then(|_| path.real_path().ok());
    let git_dir = real(root.join(read_pointer(root, ".git")?.strip_prefix("gitdir:")?.trim()))?;
    if index.roots.iter().any(|root| git_dir.starts_with(root) || root.starts_with(&git_dir)) {
        return None;
    }
    let leads_to =
        |pointer: &str, target: &Path| real(git_dir.join(pointer.trim())).is_some_and(|path| path == target);
    if read_pointer(&git_dir, "gitdir").is_some_and(|pointer| leads_to(&pointer, &root.join(".git"))) {
        let common = git_dir.parent().filter(|dir| dir.ends_with("worktrees"))?.parent()?;
        // A bare repository may hold its worktrees, whose secrets its grant would then cover.
        let holds_a_root = index.roots.iter().any(|root| root.starts_with(common));
        return Some(if holds_a_root { git_dir.clone() } else { common.to_path_buf() });
    }
    let config = read_pointer(&git_dir, "config")?;
    let mut worktrees = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
    worktrees.any(|pointer| leads_to(pointer, root)).then(|| git_dir.clone())
}

fn read_pointer(dir: &Path, name: &str) -> Option<String> {
    let file = Dir::open_canonical(dir).ok()?.open_file(name.as_ref()).ok()?;
    let file = file.metadata().ok()?.is_file().then_some(file)?;
    std::io::read_to_string(file.take(MAX_POINTER_BYTES)).ok()
}
