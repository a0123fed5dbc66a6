//! Opens a repository whose configuration is hostile, and finds its revisions.

use std::path::Path;

use anyhow::{Context, Result};
use gix::config::Source;
use gix::sec::Trust;
use gix::{ObjectId, Repository};

/// Each of the first four would let a file under `.git` stand in for an object or its parents.
const SETTINGS: [&str; 5] = [
    "core.useReplaceRefs=false",
    "core.commitGraph=false",
    "core.multiPackIndex=false",
    "gitoxide.core.shallowFile=shallow",
    "gitoxide.objects.allocLimit=512m",
];

/// The repository of the project's own `.git`, with no search upwards. No other configuration file
/// and no variable is read, nothing is included, and of its own settings only the format counts.
pub fn open(project: &Path) -> Result<Repository> {
    let dir = super::git_dir(project)?.context("it has no `.git`")?;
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
    Some(repository.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()?.id)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn nothing_under_dot_git_redirects_a_read() {
        let fixture = Fixture::new(&[("a", "real"), ("b", "decoy"), ("more", "[user]\nname = included")]);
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
