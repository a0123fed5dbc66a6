//! The revisions that a scan compares, and their files.

use std::path::Path;

use anyhow::Context;
use git::repository;
use gix::{ObjectId, Repository};
use messages::scan::{Head, ScanOptions};
use protocol::{Code, Error, Result};

use super::files::ListedFiles;
use super::stored::Stored;
use super::working_tree::Walk;

pub struct Range {
    pub stored: Stored,
    /// `None` before the first commit.
    pub head: Option<ObjectId>,
    pub base: Option<Base>,
    /// Other commits that were or are being merged, and whose content is not the change's doing.
    pub merged: Vec<ObjectId>,
}

#[derive(Clone, Copy)]
pub struct Base {
    /// The revision that was named. The policy is its own, or a change could choose an old, lax one.
    pub tip: ObjectId,
    /// Where the head left it.
    pub fork: ObjectId,
}

impl Range {
    /// `None` where no revision is asked for.
    pub fn open(top: &Path, options: &ScanOptions) -> Result<Option<Self>> {
        if !options.names_a_revision() {
            return Ok(None);
        }
        let stored = Stored::open(top).map_err(|error| {
            Code::InvalidArgument.because(format!(
                "{} cannot be opened as a git repository: {error:#}. To compare revisions, the root must be \
                 the top of a clone",
                top.display()
            ))
        })?;
        let repository = &stored.repository;
        let find = |role, revision: &str| {
            repository::commit(repository, revision).ok_or_else(|| no_revision(repository, role, revision))
        };
        let (head, mut merged) = match &options.head {
            Head::Revision(revision) => (Some(find("head", revision)?), Vec::new()),
            _ => (
                repository::head(repository).map_err(|error| match borrows_objects(repository) {
                    true => no_revision(repository, "head", "HEAD"),
                    false => unreadable(top, error),
                })?,
                repository::being_merged(repository),
            ),
        };
        let base = match (&options.base, &options.head) {
            (Some(revision), _) => {
                let tip = find("base", revision)?;
                let fork = head.map_or(Some(tip), |head| merge_base(repository, tip, head));
                // Of what is merged, only the part that the base has is old.
                merged = merged.into_iter().filter_map(|other| merge_base(repository, tip, other)).collect();
                // Branches that were merged into each other have several merge bases.
                let others = head.and_then(|head| repository.merge_bases_many(tip, &[head]).ok());
                merged.extend(
                    others.into_iter().flatten().map(|id| id.detach()).filter(|id| Some(*id) != fork),
                );
                Some(Base { tip, fork: fork.ok_or_else(|| no_merge_base(repository, revision))? })
            }
            (None, Head::Staged { .. }) => head.map(|head| Base { tip: head, fork: head }),
            (None, _) => None,
        };
        Ok(Some(Self { stored, head, base, merged }))
    }

    pub fn head_entries(&self, walk: Walk, head: &Head) -> anyhow::Result<ListedFiles> {
        let read = |file| git::index::read(file).context("its index cannot be read");
        let own_index = self.stored.repository.git_dir().join("index");
        match head {
            Head::WorkingTree if !repository::is_bare(walk.top) => {
                Ok(Walk { compared: Some(&read(&own_index)?), ..walk }.entries())
            }
            Head::WorkingTree | Head::Revision(_) => {
                self.stored.of_commit(self.head.context("it has no commit")?)
            }
            Head::Staged { index: Some(file) } if !languages::disk::exists(file) => {
                anyhow::bail!("GIT_INDEX_FILE names {}, which is not in it", file.display())
            }
            Head::Staged { index } => {
                let index = read(index.as_ref().unwrap_or(&own_index))?;
                self.stored.of_index(&index, index.entries())
            }
        }
    }
}

pub fn unreadable(top: &Path, error: anyhow::Error) -> Error {
    Code::FileUnreadable.because(format!(
        "the repository {} cannot be read: {error:#}. Clone it again, in full",
        top.display()
    ))
}

pub fn merge_base(repository: &Repository, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
    Some(repository.merge_base(one, other).ok()??.detach())
}

fn borrows_objects(repository: &Repository) -> bool {
    languages::disk::exists(&repository.common_dir().join("objects/info/alternates"))
}

fn no_revision(repository: &Repository, role: &str, revision: &str) -> Error {
    let cause = if revision.trim().is_empty() {
        "is empty. Name a branch, a tag or a commit".into()
    } else if revision.contains("..") {
        "is a range. Give its two ends as the base and the head".into()
    } else if borrows_objects(repository) {
        "is not in this clone, which borrows objects from another that the jail cannot read. Run `git repack \
         -a -d`, and delete objects/info/alternates from its git directory"
            .into()
    } else {
        let fetch = fetch_command(revision, repository.is_shallow().unwrap_or(false));
        format!("is not in this clone. Run `{fetch}`")
    };
    Code::InvalidArgument.because(format!("the {role} revision `{revision}` {cause}"))
}

fn no_merge_base(repository: &Repository, revision: &str) -> Error {
    let remedy = match repository.is_shallow() {
        Ok(true) => "this shallow clone. Run `git fetch --unshallow origin`",
        _ => "this clone. Give a base that the change started from",
    };
    Code::InvalidArgument.because(format!("`{revision}` and the head have no common ancestor in {remedy}"))
}

fn fetch_command(revision: &str, is_shallow: bool) -> String {
    let name = revision.split(['~', '^']).next().unwrap_or_default();
    // The command is meant to be pasted, and a branch's name can hold anything.
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c));
    let wanted = match name.strip_prefix("refs/remotes/").unwrap_or(name).strip_prefix("origin/") {
        _ if !is_plain || name == "HEAD" => String::new(),
        Some(branch) => format!(" +{branch}:refs/remotes/origin/{branch}"),
        None if ObjectId::from_hex(name.as_bytes()).is_ok() => format!(" {name}"),
        None => format!(" {name}:{name}"),
    };
    format!("git fetch{} origin{wanted}", if is_shallow { " --unshallow" } else { "" })
}
