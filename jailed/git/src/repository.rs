//! Opens a repository whose configuration is hostile, and finds its revisions.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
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
    open_git_dir(git_dir(project)?.context("it has no `.git`")?)
}

/// Whether git takes the directory itself for a repository, with no working tree.
pub fn is_bare(dir: &Path) -> bool {
    let holds = |name| disk::exists(&dir.join(name));
    !holds(".git") && ["HEAD", "objects", "refs"].into_iter().all(holds)
}

/// As `open`, for a directory that may be a bare repository.
pub fn open_even_if_bare(dir: &Path) -> Result<Repository> {
    if is_bare(dir) { open_git_dir(dir.into()) } else { open(dir) }
}

fn open_git_dir(dir: PathBuf) -> Result<Repository> {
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

/// `None` only before the first commit, so that a damaged `HEAD` is never taken for an empty history.
pub fn head(repository: &Repository) -> Result<Option<ObjectId>> {
    let followed = References::of(repository).and_then(|references| references.follow("HEAD".into()));
    let (name, id) = followed.map_err(|_| anyhow!("its references cannot be read"))?;
    ensure!(id.is_some() || name != "HEAD", "it has no `HEAD`");
    id.map(|id| commit(repository, &id.to_string()).context("it lacks the commit of `HEAD`")).transpose()
}

pub fn has_references(repository: &Repository) -> bool {
    References::of(repository).and_then(|all| all.beneath("refs/")).is_ok_and(|all| !all.is_empty())
}

/// The commits that a merge in progress brings in.
pub fn being_merged(repository: &Repository) -> Vec<ObjectId> {
    let listed = disk::read(&repository.git_dir().join("MERGE_HEAD"), MAX_GIT_FILE_BYTES);
    let listed = listed.map(|(bytes, _)| bytes).unwrap_or_default();
    let ids = listed.split(u8::is_ascii_whitespace).filter_map(|id| ObjectId::from_hex(id).ok());
    ids.filter_map(|id| commit(repository, &id.to_string())).collect()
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
