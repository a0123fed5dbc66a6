//! Gathers what git would consult for a directory and a jail cannot read: `info/exclude`, the user's own
//! ignore file, and the rules and index of a repository around a root. Their bytes are passed on unparsed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use jail_helper::Dir;
use protocol::config::MEGABYTE;
use protocol::ignored::ReadTracked;
use protocol::ipc::Session;

use crate::grants;

const MAX_RULES_BYTES: u64 = MEGABYTE;
/// In hexadecimal, this still fits the inspector's frame.
const MAX_INDEX_BYTES: u64 = 100 * MEGABYTE;

/// A root, a read grant, or a directory in one that has a `.git`.
pub struct Checkout {
    pub dir: PathBuf,
    /// The nearest directory that has a `.git`, from `dir` upwards.
    pub repository: Option<PathBuf>,
    /// `None` also if the `.git` leads where it may not.
    git_dir: Option<PathBuf>,
    /// As in [`protocol::ignored::SetRules`].
    pub rules: Option<Vec<(PathBuf, String)>>,
    pub stamp: u64,
}

impl Checkout {
    pub fn at(dir: PathBuf, session: &Session) -> Self {
        let has_git = |dir: &&Path| dir.join(".git").symlink_metadata().is_ok();
        let repository = dir.ancestors().find(has_git).map(Path::to_path_buf);
        let git_dir = repository.as_ref().and_then(|repository| grants::git_dir_of(repository, session));
        let rules = match (&repository, &git_dir) {
            (None, _) => Some(Vec::new()),
            (Some(repository), Some(git_dir)) => rules_around(&dir, repository, git_dir, session).ok(),
            (Some(_), None) => None,
        };
        let mut hasher = DefaultHasher::new();
        (&repository, &git_dir, &rules).hash(&mut hasher);
        for file in git_dir.iter().flat_map(|dir| [dir.join("index"), common_dir(dir).join("config")]) {
            let stat = jail_helper::stat_path(&file).ok();
            stat.map(|stat| (stat.inode, stat.bytes, stat.changed)).hash(&mut hasher);
        }
        Self { dir, repository, git_dir, rules, stamp: hasher.finish() }
    }

    /// `None` where there is no index to read, and an error where it cannot be read.
    pub fn index_request(&self, session: &Session) -> io::Result<Option<ReadTracked>> {
        let Some(repository) = self.repository.clone() else { return Ok(None) };
        let git_dir = self.git_dir.as_ref().ok_or(ErrorKind::PermissionDenied)?;
        let is_under_root = |path: &Path| session.roots.iter().any(|root| path.starts_with(root));
        if session.roots.contains(&repository) || (is_under_root(&repository) && is_under_root(git_dir)) {
            return Ok(Some(ReadTracked { repository, index: None }));
        }
        // A grant would open the whole history to a `.git` file planted under the root.
        let index = read(git_dir, "index", MAX_INDEX_BYTES)?;
        Ok((!index.is_empty()).then(|| ReadTracked { repository, index: Some(hex::encode(index)) }))
    }
}

fn rules_around(
    dir: &Path,
    repository: &Path,
    git_dir: &Path,
    session: &Session,
) -> io::Result<Vec<(PathBuf, String)>> {
    let own = users_rules(dir, session)?;
    let exclude = read(common_dir(git_dir), "info/exclude", MAX_RULES_BYTES)?;
    let mut rules = vec![(repository, own), (repository, exclude)];
    let around = Vec::from_iter(dir.ancestors().skip(1).take_while(|dir| dir.starts_with(repository)));
    // Git takes a symlink for a missing file.
    for dir in around.into_iter().rev().filter(|dir| !dir.join(".gitignore").is_symlink()) {
        rules.push((dir, read(dir, ".gitignore", MAX_RULES_BYTES)?));
    }
    Ok(rules.into_iter().map(|(dir, text)| (dir.into(), String::from_utf8_lossy(&text).into())).collect())
}

/// Where a linked worktree's git directory finds what all the worktrees share.
fn common_dir(git_dir: &Path) -> &Path {
    let common = git_dir.parent().filter(|dir| dir.ends_with("worktrees")).and_then(Path::parent);
    common.filter(|_| git_dir.join("commondir").symlink_metadata().is_ok()).unwrap_or(git_dir)
}

/// The user's own ignore file is theirs to trust, so symlinks are followed.
fn users_rules(dir: &Path, session: &Session) -> io::Result<Vec<u8>> {
    let files = &session.git_ignore_files;
    match files.iter().rfind(|(root, _)| dir.starts_with(root)).or(files.first_key_value()) {
        Some((_, file)) if file.is_file() => read_whole(std::fs::File::open(file)?, MAX_RULES_BYTES),
        _ => Ok(Vec::new()),
    }
}

/// Follows no symlink. A missing file is empty.
fn read(dir: &Path, file: &str, limit: u64) -> io::Result<Vec<u8>> {
    match Dir::open_canonical(dir)?.open_file(&PathBuf::from_iter(file.split('/'))) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        opened => read_whole(opened?, limit),
    }
}

fn read_whole(file: std::fs::File, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() > limit {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}
