//! What a write may change, and the rights that its writer gets for it.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::path::{Component, Path, PathBuf};

use jail_helper::WriteGrant;
use protocol::write::{Change, Rewrite};
use protocol::{Code, Result};

use crate::Launcher;

const GIT_DIRS: [&str; 7] =
    ["objects", "objects/info", "objects/pack", "refs", "refs/heads", "refs/tags", "info"];
const GIT_CONFIG: &str =
    "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\tlogallrefupdates = true\n";

pub fn of_sources(launcher: &Launcher, rewrites: Vec<Rewrite>) -> Result<Change> {
    let (mut dirs, mut emptied) = (BTreeSet::new(), BTreeSet::new());
    for file in files(&rewrites) {
        check(launcher, file)?;
        if policies::language_of(file).is_none() {
            return Err(Code::RefactoringRefused.because(format!("{} is not a source file", file.display())));
        }
        let missing = file.ancestors().skip(1).take_while(|dir| dir.symlink_metadata().is_err());
        dirs.extend(missing.map(Path::to_path_buf));
    }
    let moved = BTreeSet::from_iter(rewrites.iter().flat_map(|rewrite| &rewrite.from));
    let left = BTreeSet::from_iter(moved.iter().flat_map(|file| file.ancestors().skip(1)));
    let stays = |dir: &Path| rewrites.iter().any(|rewrite| rewrite.file.starts_with(dir));
    for dir in left.into_iter().rev().filter(|dir| !stays(dir) && !launcher.session.roots.contains(*dir)) {
        let goes = |entry: DirEntry| moved.contains(&entry.path()) || emptied.contains(&entry.path());
        emptied.extend(dir.read_dir().is_ok_and(|all| all.flatten().all(goes)).then(|| dir.to_path_buf()));
    }
    Ok(Change { dirs: dirs.into_iter().collect(), rewrites, emptied: emptied.into_iter().collect() })
}

/// What the writer would be granted for a change of these files.
pub fn grants_for(launcher: &Launcher, files: &[PathBuf]) -> Result<Vec<WriteGrant>> {
    let before = |file: &Path| file.exists().then(String::new);
    let rewrite = |file: &PathBuf| Rewrite { file: file.clone(), before: before(file), ..Rewrite::default() };
    Ok(grant(&launcher.session.roots, &of_sources(launcher, files.iter().map(rewrite).collect())?))
}

/// The caller chooses nothing in `.git` but the branch's name.
pub fn of_repository(launcher: &Launcher, dir: &Path, branch: &str) -> Result<Change> {
    check(launcher, dir)?;
    if !is_branch_name(branch) {
        return Err(Code::InvalidArgument.because(format!("`{branch}` is not a valid name for a branch")));
    }
    let mut entries = dir.read_dir().into_iter().flatten().flatten();
    if entries.any(|entry| policies::is_git_dir(&entry.file_name())) {
        return Err(Code::InvalidArgument
            .because(format!("{} already has a .git, which is left as it is", dir.display())));
    }
    let git = dir.join(".git");
    // Git takes a directory for a repository once it has a HEAD, so that comes last.
    let files = [("config", GIT_CONFIG.into()), ("HEAD", format!("ref: refs/heads/{branch}\n"))];
    let rewrites = files.map(|(name, after)| Rewrite { file: git.join(name), after, ..Rewrite::default() });
    let dirs = [git.clone()].into_iter().chain(GIT_DIRS.map(|name| git.join(name))).collect();
    Ok(Change { dirs, rewrites: rewrites.into(), emptied: Vec::new() })
}

/// As `git check-ref-format --branch`.
fn is_branch_name(name: &str) -> bool {
    let is_part = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    let has_bad_text = name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        || ["..", "@{"].iter().any(|pair| name.contains(pair));
    let has_bad_form = name.starts_with('-') || name.ends_with('.') || name == "HEAD" || name.len() > 255;
    name.split('/').all(is_part) && !has_bad_text && !has_bad_form
}

/// A path must be under a root, withheld by no rule, and reached through no symlink.
fn check(launcher: &Launcher, path: &Path) -> Result<()> {
    if launcher.boundary.check(path)?.path() != path {
        return Err(Code::WriteFailed.because(format!(
            "{} leads through a symlink, and nothing is written through one",
            path.display()
        )));
    }
    check_in_root(launcher, path)
}

fn check_in_root(launcher: &Launcher, path: &Path) -> Result<()> {
    let is_plain = !path.components().any(|part| part == Component::ParentDir);
    if is_plain && launcher.session.roots.iter().any(|root| path.starts_with(root)) {
        return Ok(());
    }
    Err(Code::PathOutsideWorkspaceBoundary
        .because(format!("{} is not under a root, and only roots are written", path.display())))
}

/// A journal's paths passed [`check`] once. The writer meets any symlink that has appeared since.
pub fn check_recorded(launcher: &Launcher, change: &Change) -> Result<()> {
    paths(change).try_for_each(|path| check_in_root(launcher, path))
}

pub(super) fn paths(change: &Change) -> impl Iterator<Item = &PathBuf> {
    change.dirs.iter().chain(&change.emptied).chain(files(&change.rewrites))
}

fn files(rewrites: &[Rewrite]) -> impl Iterator<Item = &PathBuf> {
    rewrites.iter().flat_map(|rewrite| rewrite.from.iter().chain([&rewrite.file]))
}

pub fn grant(roots: &BTreeSet<PathBuf>, change: &Change) -> Vec<WriteGrant> {
    let in_place = change.rewrites.iter().filter(|it| it.before.is_some() && it.from.is_none());
    let in_place = BTreeSet::from_iter(in_place.map(|rewrite| &rewrite.file));
    let parents = paths(change).filter(|path| !in_place.contains(path)).filter_map(|path| path.parent());
    let parents = BTreeSet::from_iter(parents.filter(|parent| !change.dirs.iter().any(|dir| dir == parent)));
    let beneath = |root: &PathBuf| {
        let relative = |path: &Path| path.strip_prefix(root).ok().map(PathBuf::from);
        WriteGrant {
            root: root.clone(),
            files: files(&change.rewrites).filter_map(|file| relative(file)).collect(),
            dirs: parents.iter().filter_map(|dir| relative(dir)).collect(),
        }
    };
    roots.iter().map(beneath).filter(|grant| !grant.files.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn git_agrees_on_branch_names() {
        let odd = [
            "", "a b", "a..b", ".a", "a/.b", "a/", "a//b", "a.", "a.lock", "-a", "HEAD", "a@{b", "a\nb",
            "a\\b",
        ];
        for name in odd.into_iter().chain(["main", "feature/é-1.2", "a@b"]) {
            let git = Command::new("git").args(["check-ref-format", "--branch", name]).output().unwrap();
            assert_eq!(is_branch_name(name), git.status.success(), "{name:?}");
        }
    }
}
