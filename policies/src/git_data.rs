//! What counts as git's own data: all of a `.git`, and what git keeps in a directory of its own under any
//! other name, such as a bare repository.
//!
//! Such a directory is known by the names in it, which a repository can commit too. So it is never
//! withheld whole: source files beside git's entries stay readable, and so do worktrees inside it.

use std::ffi::OsStr;
use std::path::Path;

const SIGNS: [&str; 4] = ["HEAD", "objects", "refs", "commondir"];

/// The directories that git and its common extensions make in a git directory.
#[rustfmt::skip]
const OWN_DIRS: [&str; 20] = [
    "annex", "branches", "common", "filter-repo", "hooks", "info", "lfs", "logs", "lost-found", "modules", "objects",
    "rebase-apply", "rebase-merge", "refs", "reftable", "remotes", "rr-cache", "sequencer", "svn", "worktrees",
];

pub fn is_git_dir(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// Whether an entry of this name bears on [`has_form`].
pub fn is_sign(name: &OsStr) -> bool {
    SIGNS.iter().any(|sign| name.eq_ignore_ascii_case(sign))
}

/// Git's own test of a directory, without reading a file. `is_dir` gives `None` for a missing entry.
pub fn has_form(is_dir: impl Fn(&str) -> Option<bool>) -> bool {
    let holds = |name| is_dir(name).is_some();
    is_dir("HEAD") == Some(false) && ((holds("objects") && holds("refs")) || holds("commondir"))
}

pub fn has_form_at(dir: &Path) -> bool {
    has_form(|name| dir.join(name).symlink_metadata().ok().map(|metadata| metadata.is_dir()))
}

/// Whether an entry is git's, in a directory that has the form.
pub fn owns(name: &OsStr, is_dir: bool) -> bool {
    match is_dir {
        true => OWN_DIRS.iter().any(|own| name.eq_ignore_ascii_case(own)),
        false => crate::language_of(name.as_ref()).is_none(),
    }
}

/// Whether a canonical path at or beneath `top` is git's data. Most source files cost no look at the disk.
pub fn covers(top: &Path, path: &Path) -> bool {
    let is_gits = |entry: &Path| {
        let Some((dir, name)) = entry.parent().zip(entry.file_name()) else { return false };
        let may_be_own_file = entry.as_os_str() == path && owns(name, false);
        is_git_dir(name)
            || (owns(name, true) && has_form_at(dir))
            || (may_be_own_file && has_form_at(dir) && !entry.is_dir())
    };
    path.ancestors().take_while(|entry| entry.as_os_str().len() > top.as_os_str().len()).any(is_gits)
}
