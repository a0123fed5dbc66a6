//! Secrets that a change added and then removed. Merging it would publish them all the same.

use std::collections::HashSet;

use anyhow::Result;
use git::trees::Leaf;
use gix::ObjectId;
use gix::objs::tree::EntryKind;
use messages::scan::Category;
use rayon::prelude::*;

use super::change::{ScanTarget, unexamined_fingerprint};
use super::examine;
use super::files::{Files, ListedFile};
use super::found::{Found, Outcome};
use super::range::{Range, merge_base};
use super::stored::Stored;

const SHALLOW: &str =
    "this shallow clone lacks some of the change's commits; run `git fetch --unshallow origin`";

/// `present` is all that was found in the head.
pub fn removed_secrets<'a>(
    range: &Range,
    change: &ScanTarget,
    present: impl Iterator<Item = &'a Found>,
) -> Result<Outcome> {
    let mut all = Outcome::default();
    let (Some(head), Some(base), Some(base_files)) = (range.head, range.base, change.base) else {
        return Ok(all);
    };
    let (Stored { repository, objects, .. }, mut commits) = (&range.stored, Vec::new());
    let shallow = repository.shallow_commits()?;
    for commit in repository.rev_walk([head]).with_hidden([base.tip]).all()? {
        let id = commit?.id;
        let mut parents: Vec<_> = repository.find_commit(id)?.parent_ids().map(|id| id.detach()).collect();
        let is_in_base = |&parent: &ObjectId| {
            repository.has_object(parent) && merge_base(repository, parent, base.tip) == Some(parent)
        };
        if shallow.as_ref().is_some_and(|shallow| shallow.contains(&id)) && !parents.iter().all(is_in_base) {
            all.skip(".git", SHALLOW, true);
            parents.retain(|&parent| repository.has_object(parent));
        }
        commits.push((id, parents));
    }
    let written = |(commit, parents): (ObjectId, Vec<ObjectId>)| {
        let known: Result<Vec<_>> =
            parents.into_iter().chain([base.fork]).map(|id| objects.tree_of(id)).collect();
        let leaves = objects.leaves(objects.tree_of(commit)?, &known?)?;
        Ok(leaves.into_iter().map(|leaf| (commit, leaf)).collect())
    };
    let written: Vec<Vec<_>> = commits.into_par_iter().rev().map(written).collect::<Result<_>>()?;
    let mut seen = HashSet::new();
    let is_unseen = |(_, Leaf { path, kind, id }): &(ObjectId, Leaf)| {
        matches!(kind, EntryKind::Blob | EntryKind::BlobExecutable)
            && change.scope.holds(path)
            && change.scope.exclusion(path).is_none()
            && change.head.entries.get(path).is_none_or(|last| last.id != Some(*id))
            && seen.insert((path.clone(), *id))
    };
    let versions: Vec<_> = written.into_iter().flatten().filter(is_unseen).collect();
    let examine = |(commit, leaf): (ObjectId, Leaf)| {
        let (path, entry) = ListedFile::of_leaf(objects, leaf);
        version(change, base_files, &commit.to_hex_with_len(12).to_string(), &path, &entry)
    };
    let mut reported: HashSet<_> = present.map(|found| (found.rule.id, found.content)).collect();
    for mut outcome in
        versions.into_par_iter().filter(|_| !crate::cancel::is_requested()).map(examine).collect::<Vec<_>>()
    {
        outcome.found.retain(|found| reported.insert((found.rule.id, found.content)));
        all.add(outcome);
    }
    Ok(all)
}

fn version(change: &ScanTarget, base: &Files, commit: &str, path: &[u8], entry: &ListedFile) -> Outcome {
    let mut outcome = examine::entry(base, change.secrets, path, entry);
    outcome.found.retain(|found| found.rule.category == Category::Secret);
    if let Some(before) = base.entries.get(path).filter(|_| !outcome.found.is_empty()) {
        let old = examine::entry(base, change.secrets, path, before).found;
        let old: HashSet<_> = old.iter().map(|found| found.content).collect();
        outcome.found.retain(|found| !old.contains(&found.content));
    }
    for found in &mut outcome.found {
        found.message = format!("{} (removed since, but still in commit {commit})", found.message);
        found.commit = Some(commit.into());
    }
    outcome.skipped.retain(|skip| skip.untrusted);
    for skip in &mut outcome.skipped {
        skip.reason = format!("in commit {commit}, {}", skip.reason);
        skip.fingerprint = unexamined_fingerprint(skip, path, entry);
    }
    Outcome { files: 0, ..outcome }
}
