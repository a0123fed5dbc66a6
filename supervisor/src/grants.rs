//! The grants of the policies that read git's data, of the guard model, and of a kept directory.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use jail_helper::{Dir, FileKind, TreeGrant};
use policies::{Policy, SecretList, git_data};
use protocol::inspector::GuardModel;
use protocol::ipc::{Session, Toolchain};
use protocol::{Code, RealPath, Result};
use sha2::{Digest, Sha256};

const MAX_POINTER_BYTES: u64 = 8192;

/// Each project's `.git`, and git's entries in the directories that those lead to. A commit can give a
/// directory the form of git's, but cannot hold the `.git` that leads to it.
pub fn git(session: &Session, projects: &BTreeSet<PathBuf>, secrets: &SecretList) -> Vec<TreeGrant> {
    let is_under_root = |dir: &&Path| session.roots.iter().any(|root| dir.starts_with(root));
    let targets = Vec::from_iter(projects.iter().filter_map(|project| pointer_target(project)));
    let git_dirs = targets.iter().flat_map(|target| target.ancestors()).filter(is_under_root);
    let inside = BTreeSet::from_iter(git_dirs.filter(|dir| git_data::has_form_at(dir))).into_iter();
    let mut entries =
        Vec::from_iter(inside.flat_map(Path::read_dir).flatten().flatten().map(|entry| entry.path()));
    entries
        .retain(|it| git_data::owns(it.file_name().unwrap_or_default(), it.is_dir()) && !secrets.matches(it));
    entries.extend(projects.iter().map(|project| project.join(".git")));
    let grant = |top: PathBuf| {
        let of_kind = |kind| {
            let own =
                entries.iter().filter(|it| jail_helper::stat_path(it).is_ok_and(|stat| stat.kind == kind));
            own.filter_map(|entry| relative(entry, &top)).collect()
        };
        let (dirs, files) = (of_kind(FileKind::Dir), of_kind(FileKind::File));
        TreeGrant { list: false, dirs, files, ..TreeGrant::whole(top) }
    };
    session.tops().into_iter().map(grant).chain(outside_git_dirs(session)).collect()
}

pub fn everything(session: &Session) -> Vec<TreeGrant> {
    let mut roots = Vec::from_iter(session.roots.iter().cloned());
    roots.dedup_by(|inner, outer| inner.starts_with(outer));
    roots.into_iter().map(TreeGrant::whole).chain(outside_git_dirs(session)).collect()
}

fn outside_git_dirs(session: &Session) -> impl Iterator<Item = TreeGrant> {
    session.roots.iter().filter_map(|root| outside_git_dir(root, &session.roots)).map(TreeGrant::whole)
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

/// The name of the placeholder, and of the directory in the scratch directory of the launch that fills it.
pub const KEPT: &str = "kept";

/// Where a policy's kept directory is, or will be. An upgrade in place changes the times of the toolchain's
/// files, and so the name.
pub fn kept_dir(session: &Session, policy: &Policy, toolchain: &Toolchain) -> Option<PathBuf> {
    let keeps = policy.keeps.as_ref()?;
    let files = toolchain.values().filter(|path| path.is_file());
    let stamps = Vec::from_iter(files.map(|file| (file, file.metadata().and_then(|it| it.modified()).ok())));
    let name = format!(
        "{}-{KEPT}-{}",
        policy.name,
        hex::encode(&Sha256::digest(format!("{stamps:?}{keeps:?}"))[..8])
    );
    let dir = session.provider_dirs.first()?;
    let dir = std::fs::create_dir_all(dir).and_then(|()| dir.real_path()).ok()?;
    // A repository could supply what lies under a root.
    (!session.tops().iter().any(|top| dir.starts_with(top))).then(|| dir.join(name))
}

/// A name that is not UTF-8 cannot travel in a plan, and so is not granted.
pub fn relative(path: &Path, top: &Path) -> Option<PathBuf> {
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
