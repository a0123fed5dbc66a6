//! The head, the branches, and how two of them diverge.

use std::collections::HashSet;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::refs::FullNameRef;
use gix::state::InProgress;
use messages::git::{
    Branch, Diverge, FindMergeBase, Head, ListBranches, MAX_COMMITS, OwnCommits, ReadHead, Upstream,
};
use protocol::Result;

use super::history::Walk;
use super::store::{Store, parse_id, unreadable};

pub fn head(request: &ReadHead) -> Result<Head> {
    let store = Store::open(&request.repository)?;
    let head = store.repo.head().map_err(|_| unreadable("HEAD"))?;
    let operation = store.repo.state().map(|state| match state {
        InProgress::Merge => "merge",
        InProgress::Bisect => "bisect",
        InProgress::CherryPick | InProgress::CherryPickSequence => "cherry-pick",
        InProgress::Revert | InProgress::RevertSequence => "revert",
        InProgress::ApplyMailbox => "am",
        InProgress::ApplyMailboxRebase | InProgress::Rebase | InProgress::RebaseInteractive => "rebase",
    });
    Ok(Head {
        branch: head.referent_name().map(|name| name.shorten().to_string()),
        commit: head.id().map(|id| id.to_string()),
        operation: operation.map(String::from),
    })
}

pub fn list(request: &ListBranches) -> Result<Vec<Branch>> {
    let store = Store::open(&request.repository)?;
    let damaged = || unreadable("the list of branches");
    let current = store.repo.head_ref().map_err(|_| unreadable("HEAD"))?;
    let references = store.repo.references().map_err(|_| damaged())?;
    let mut found = Vec::new();
    if request.only_current {
        found.extend(current.clone());
    } else {
        for group in [references.local_branches(), references.remote_branches()] {
            for reference in group.map_err(|_| damaged())? {
                found.push(reference.map_err(|_| damaged())?);
            }
        }
    }
    let mut branches = Vec::new();
    for reference in found {
        // `origin/HEAD` only points at another branch.
        let (name, Some(tip)) = (reference.name(), reference.try_id()) else { continue };
        branches.push(Branch {
            name: name.shorten().to_string(),
            current: current.as_ref().is_some_and(|current| current.name() == name),
            remote: name.as_bstr().starts_with(b"refs/remotes/"),
            tip: store.describe(tip.detach())?,
            upstream: upstream(&store, name, tip.detach())?,
        });
    }
    Ok(branches)
}

/// Named only if the reference exists, since otherwise the name is just text from the configuration.
fn upstream(store: &Store, branch: &FullNameRef, tip: ObjectId) -> Result<Option<Upstream>> {
    let reference =
        upstream_name(store, branch).and_then(|name| store.repo.find_reference(name.as_bstr()).ok());
    let Some((theirs, reference)) = reference.and_then(|it| Some((it.try_id()?.detach(), it))) else {
        return Ok(None);
    };
    Ok(Some(Upstream {
        name: reference.name().shorten().to_string(),
        ahead: only_in(store, tip, theirs)?.len(),
        behind: only_in(store, theirs, tip)?.len(),
    }))
}

/// gix is told to trust no remote of the repository, so this reads the three settings itself.
fn upstream_name(store: &Store, branch: &FullNameRef) -> Option<BString> {
    let snapshot = store.repo.config_snapshot();
    let setting = |key: &str| snapshot.plumbing().string_by("branch", Some(branch.shorten()), key);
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
