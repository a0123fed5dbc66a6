//! Opens a repository whose configuration is hostile, and finds its revisions.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gix::config::Source;
use gix::sec::Trust;
use gix::{ObjectId, Repository};
use languages::disk;

use super::references::References;

const MAX_GIT_FILE_BYTES: u64 = 8192;
/// Each of the first four would let a file under `.git` stand in for an object or its parents.
const SETTINGS: [&str; 5] = [
    "core.useReplaceRefs=false",
    "core.commitGraph=false",
    "core.multiPackIndex=false",
    "gitoxide.core.shallowFile=shallow",
    "gitoxide.objects.allocLimit=512m",
];

pub fn git_dir(project: &Path) -> Result<Option<PathBuf>> {
    let dot_git = project.join(".git");
    match dot_git.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if dot_git.is_dir() {
        return Ok(Some(dot_git));
    }
    let text = String::from_utf8(disk::read(&dot_git, MAX_GIT_FILE_BYTES)?.0)?;
    let dir = project.join(text.strip_prefix("gitdir:").context("`.git` holds no `gitdir:` line")?.trim());
    // One message for a missing and a withheld directory, so that neither can be probed for.
    // One under a root is granted entry by entry, and cannot be listed.
    let is_readable = dir.read_dir().is_ok() || disk::open(&dir.join("HEAD")).is_ok();
    ensure!(is_readable, "`.git` names no readable git directory");
    Ok(Some(dir))
}

/// Where a git directory's configuration, hooks and objects are.
pub fn common_dir(git_dir: &Path) -> Result<PathBuf> {
    match disk::read(&git_dir.join("commondir"), MAX_GIT_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(git_dir.to_owned()),
        read => Ok(git_dir.join(String::from_utf8(read?.0)?.trim_end_matches(['\r', '\n']))),
    }
}

/// The repository of the project's own `.git`, with no search upwards. No other configuration file
/// and no variable is read, nothing is included, and of its own settings only the format counts.
pub fn open(project: &Path) -> Result<Repository> {
    let dir = git_dir(project)?.context("it has no `.git`")?;
    let options = gix::open::Options::isolated()
        .open_path_as_is(true)
        // Who owns the files says nothing here, and in a container they are often another user's.
        .with(Trust::Full)
        .filter_config_section(|section| section.source == Source::Api)
        .config_overrides(SETTINGS);
    let mut repository = gix::open_opts(dir, options)?;
    // gix reads this one setting past the filter.
    repository.clear_namespace();
    Ok(repository)
}

/// `None` if the revision names no commit that this clone has.
pub fn commit(repository: &Repository, revision: &str) -> Option<ObjectId> {
    let revision = References::of(repository).ok()?.without_name(revision);
    Some(repository.rev_parse_single(revision.as_str()).ok()?.object().ok()?.peel_to_commit().ok()?.id)
}

#[cfg(test)]
mod tests {
    use languages::testing::TempProject;

    use super::*;

    #[test]
    fn nothing_under_dot_git_redirects_a_read() {
        let fixture = TempProject::new(&[("a", "real"), ("b", "decoy"), ("more", "[user]\nname = included")]);
        for command in [
            "init",
            "add .",
            "commit -m x",
            "replace HEAD:a HEAD:b",
            "config core.useReplaceRefs true",
            "config include.path ../more",
            "config gitoxide.core.refsNamespace other",
            "config core.worktree /",
        ] {
            fixture.git(command);
        }
        let repository = open(&fixture.dir).unwrap();
        assert_eq!(repository.rev_parse_single("HEAD:a").unwrap().object().unwrap().data, b"real");
        assert_eq!(repository.workdir(), Some(fixture.dir.as_path()));
        assert_eq!(repository.config_snapshot().string("user.name"), None);
        assert!(commit(&repository, "HEAD").is_some() && commit(&repository, "HEAD:a").is_none());
    }
}
