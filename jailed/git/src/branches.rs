//! The head, the branches, and how two of them diverge.

use std::collections::HashSet;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::state::InProgress;
use messages::git::{
    Branch, Diverge, FindMergeBase, Head, ListBranches, MAX_COMMITS, OwnCommits, ReadHead, Upstream,
};
use protocol::Result;

use super::history::Walk;
use super::references::{References, Target, shortened};
use super::store::{Store, parse_id, unreadable};

/// A reftable holds these, and gix looks for them as files.
const OPERATION_HEADS: [(&str, &str); 2] = [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

pub fn head(request: &ReadHead) -> Result<Head> {
    let store = Store::open(&request.repository)?;
    let references = References::of(&store.repo)?;
    let (name, commit) = head_of(&references)?;
    let operation = store.repo.state().map(|state| match state {
        InProgress::Merge => "merge",
        InProgress::Bisect => "bisect",
        InProgress::CherryPick | InProgress::CherryPickSequence => "cherry-pick",
        InProgress::Revert | InProgress::RevertSequence => "revert",
        InProgress::ApplyMailbox => "am",
        InProgress::ApplyMailboxRebase | InProgress::Rebase | InProgress::RebaseInteractive => "rebase",
    });
    let is_set = |name: &str| references.get(name.into()).is_ok_and(|target| target.is_some());
    let operation = operation.or_else(|| Some(OPERATION_HEADS.iter().find(|(name, _)| is_set(name))?.1));
    Ok(Head {
        branch: (name != "HEAD").then(|| shortened(&name).to_string()),
        commit: commit.map(|id| id.to_string()),
        operation: operation.map(String::from),
    })
}

fn head_of(references: &References) -> Result<(BString, Option<ObjectId>)> {
    let head = references.follow("HEAD".into()).ok();
    head.filter(|(name, commit)| name != "HEAD" || commit.is_some()).ok_or_else(|| unreadable("HEAD"))
}

pub fn list(request: &ListBranches) -> Result<Vec<Branch>> {
    let store = Store::open(&request.repository)?;
    let references = References::of(&store.repo)?;
    let (current, tip) = head_of(&references)?;
    let found = match request.only_current {
        true => {
            Vec::from_iter(tip.filter(|_| current != "HEAD").map(|tip| (current.clone(), Target::Id(tip))))
        }
        false => [references.beneath("refs/heads/")?, references.beneath("refs/remotes/")?].concat(),
    };
    let mut branches = Vec::new();
    for (name, target) in found {
        // `origin/HEAD` only points at another branch.
        let Target::Id(tip) = target else { continue };
        branches.push(Branch {
            name: shortened(&name).to_string(),
            current: name == current,
            remote: name.starts_with(b"refs/remotes/"),
            tip: store.describe(tip)?,
            upstream: upstream(&store, &references, shortened(&name), tip)?,
        });
    }
    Ok(branches)
}

/// Named only if the reference exists, since otherwise the name is just text from the configuration.
fn upstream(
    store: &Store,
    references: &References,
    branch: &BStr,
    tip: ObjectId,
) -> Result<Option<Upstream>> {
    let found = upstream_name(store, branch).and_then(|name| references.follow(name.as_bstr()).ok());
    let Some((name, Some(theirs))) = found else { return Ok(None) };
    Ok(Some(Upstream {
        name: shortened(&name).to_string(),
        ahead: only_in(store, tip, theirs)?.len(),
        behind: only_in(store, theirs, tip)?.len(),
    }))
}

/// gix is told to trust no remote of the repository, so this reads the three settings itself.
fn upstream_name(store: &Store, branch: &BStr) -> Option<BString> {
    let snapshot = store.repo.config_snapshot();
    let setting = |key: &str| snapshot.plumbing().string_by("branch", Some(branch), key);
    let (remote, merge) = (setting("remote")?, setting("merge")?);
    if remote == "." {
        return Some(merge);
    }
    snapshot.plumbing().strings_by("remote", Some(remote.as_bstr()), "fetch")?.iter().find_map(|refspec| {
        let (theirs, ours) = refspec.strip_prefix(b"+").unwrap_or(refspec).split_once_str(":")?;
        let Some((start, end)) = theirs.split_once_str("*") else {
            return (merge == theirs).then(|| ours.into());
        };
        Some(ours.replace("*", merge.strip_prefix(start)?.strip_suffix(end)?).into())
    })
}

fn only_in(store: &Store, tip: ObjectId, other: ObjectId) -> Result<HashSet<ObjectId>> {
    let damaged = || unreadable(format!("the history of {tip}"));
    let walk = store.repo.rev_walk([tip]).with_hidden([other]).all().map_err(|_| damaged())?;
    walk.map(|commit| Ok(commit.map_err(|_| damaged())?.id)).collect()
}

pub fn merge_base(request: &FindMergeBase) -> Result<Option<String>> {
    let store = Store::open(&request.repository)?;
    let base = store.repo.merge_base(parse_id(&request.tips[0])?, parse_id(&request.tips[1])?);
    Ok(base.map_err(|_| unreadable("the history"))?.map(|id| id.to_string()))
}

pub fn diverge(request: &Diverge) -> Result<[OwnCommits; 2]> {
    let store = Store::open(&request.repository)?;
    let own = |tip: &str, other: &str| {
        let tip = parse_id(tip)?;
        let own = only_in(&store, tip, parse_id(other)?)?;
        let (mut walk, mut newest) = (Walk::new(&store), Vec::new());
        walk.reach(own.get(&tip))?;
        while let Some(node) = walk.pop().filter(|_| newest.len() < MAX_COMMITS) {
            walk.reach(node.parents.iter().filter(|parent| own.contains(*parent)))?;
            newest.push(messages::git::Commit { body: String::new(), ..store.describe(node.id)? });
        }
        Result::Ok(OwnCommits { total: own.len(), newest })
    };
    let [one, other] = &request.tips;
    Ok([own(one, other)?, own(other, one)?])
}
