//! The revisions that a scan compares, and their files.

use std::path::Path;

use anyhow::Context;
use git::objects::Objects;
use git::repository;
use git::trees::Leaf;
use gix::objs::tree::EntryKind;
use gix::{ObjectId, Repository};
use gix_index::State;
use gix_index::entry::{Flags, Mode};
use messages::scan::{Head, ScanOptions};
use protocol::{Code, Error, Result};

use super::files::{Content, ListedFile, ListedFiles};
use super::working_tree::Walk;

pub struct Range {
    pub repository: Repository,
    pub objects: Objects,
    /// `None` before the first commit.
    pub head: Option<ObjectId>,
    pub base: Option<Base>,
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
        if options.base.is_none() && options.head == Head::WorkingTree {
            return Ok(None);
        }
        let repository = repository::open(top).map_err(|error| {
            Code::InvalidArgument.because(format!(
                "{} cannot be opened as a git repository: {error:#}. To compare revisions, the root must be \
                 the top of a clone",
                top.display()
            ))
        })?;
        let find = |role, revision: &str| {
            repository::commit(&repository, revision).ok_or_else(|| no_revision(&repository, role, revision))
        };
        let head = match &options.head {
            Head::Revision(revision) => Some(find("head", revision)?),
            _ => repository::commit(&repository, "HEAD"),
        };
        let base = match (&options.base, &options.head) {
            (Some(revision), _) => {
                let tip = find("base", revision)?;
                let fork = head.map_or(Some(tip), |head| merge_base(&repository, tip, head));
                Some(Base { tip, fork: fork.ok_or_else(|| no_merge_base(&repository, revision))? })
            }
            (None, Head::Staged { .. }) => head.map(|head| Base { tip: head, fork: head }),
            (None, _) => None,
        };
        Ok(Some(Self { objects: Objects::new(&repository), repository, head, base }))
    }

    pub fn entries_of(&self, commit: ObjectId) -> anyhow::Result<ListedFiles> {
        let leaves = self.objects.leaves(self.objects.tree_of(commit)?, &[])?;
        Ok(leaves.into_iter().map(|leaf| ListedFile::of_leaf(&self.objects, leaf)).collect())
    }

    pub fn head_entries(&self, top: &Path, under: &[u8], head: &Head) -> anyhow::Result<ListedFiles> {
        let own_index = self.repository.git_dir().join("index");
        let read = |file| git::index::read(file).context("its index cannot be read");
        match head {
            Head::Revision(_) => self.entries_of(self.head.context("it has no commit")?),
            Head::Staged { index: Some(file) } if !languages::disk::exists(file) => {
                anyhow::bail!("GIT_INDEX_FILE names {}, which is not in it", file.display())
            }
            Head::Staged { index } => self.indexed(&read(index.as_ref().unwrap_or(&own_index))?, |_| true),
            Head::WorkingTree => {
                let index = read(&own_index)?;
                // A sparse checkout leaves these off the disk, but they are part of the change.
                let mut entries = self.indexed(&index, |entry| {
                    entry.mode.is_submodule() || entry.flags.contains(Flags::SKIP_WORKTREE)
                })?;
                let compared = Some((&index, self.repository.object_hash()));
                entries.append(&mut Walk { top, under, compared }.entries());
                Ok(entries)
            }
        }
    }

    fn indexed(
        &self,
        index: &State,
        wanted: impl Fn(&gix_index::Entry) -> bool,
    ) -> anyhow::Result<ListedFiles> {
        let mut entries = ListedFiles::new();
        for entry in index.entries().iter().filter(|entry| wanted(entry)) {
            let (path, id) = (entry.path(index).to_vec(), entry.id);
            let leaves = match entry.mode {
                _ if entry.stage_raw() != 0 => {
                    entries
                        .insert(path, ListedFile::new(Content::Unreadable("it has a merge conflict".into())));
                    continue;
                }
                Mode::DIR => {
                    let within = |leaf: Leaf| Leaf { path: [&path[..], &leaf.path].concat(), ..leaf };
                    self.objects.leaves(id, &[])?.into_iter().map(within).collect()
                }
                Mode::SYMLINK => vec![Leaf { path, kind: EntryKind::Link, id }],
                Mode::COMMIT => vec![Leaf { path, kind: EntryKind::Commit, id }],
                _ => vec![Leaf { path, kind: EntryKind::Blob, id }],
            };
            entries.extend(leaves.into_iter().map(|leaf| ListedFile::of_leaf(&self.objects, leaf)));
        }
        Ok(entries)
    }
}

pub fn merge_base(repository: &Repository, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
    Some(repository.merge_base(one, other).ok()??.detach())
}

fn no_revision(repository: &Repository, role: &str, revision: &str) -> Error {
    let cause = if revision.trim().is_empty() {
        "is empty. Name a branch, a tag or a commit".into()
    } else if revision.contains("..") {
        "is a range. Give its two ends as the base and the head".into()
    } else if languages::disk::exists(&repository.common_dir().join("objects/info/alternates")) {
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
