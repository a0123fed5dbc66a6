//! Commits in the order of `git log`, with its simplification of a path's history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use gix::ObjectId;
use gix::bstr::BString;
use messages::git::{History, ListCommits};
use protocol::inspector::Options;
use protocol::{Code, Result, Shown};

use super::lineage;
use super::listing::{self, Blobs};
use super::renames::{self, Origin};
use super::store::{Node, Store, parse_id};

const DAY_SECONDS: i64 = 24 * 60 * 60;

/// Newest first, and among equals the one that was reached first.
pub struct Walk<'a> {
    store: &'a Store,
    queue: BTreeMap<(Reverse<i64>, usize), Node>,
    seen: HashSet<ObjectId>,
}

impl<'a> Walk<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, queue: BTreeMap::new(), seen: HashSet::new() }
    }

    pub fn reach<'b>(&mut self, commits: impl IntoIterator<Item = &'b ObjectId>) -> Result<()> {
        for &id in commits {
            if self.seen.insert(id) {
                let node = self.store.node(id)?;
                self.queue.insert((Reverse(node.committed), self.seen.len()), node);
            }
        }
        Ok(())
    }

    pub fn pop(&mut self) -> Option<Node> {
        self.queue.pop_first().map(|(_, node)| node)
    }
}

pub fn list(request: &ListCommits, options: &Options) -> Result<History> {
    let (store, filter) = (Store::open(&request.repository)?, &request.filter);
    let since = filter.since.as_deref().map_or(Ok(i64::MIN), |date| moment("since", date, 0))?;
    let until =
        filter.until.as_deref().map_or(Ok(i64::MAX), |date| moment("until", date, DAY_SECONDS - 1))?;
    let author = filter.author.as_deref().map(str::to_lowercase);
    let query = filter.query.as_deref().unwrap_or_default().to_lowercase();
    let blobs = Blobs { store: &store, max_file_bytes: options.max_file_bytes };
    let mut path = BString::from(request.under.as_str());
    let (mut walk, mut history, mut matched) = (Walk::new(&store), History::default(), 0);
    walk.reach([&parse_id(&request.tip)?])?;
    while matched < request.page.end
        && let Some(mut node) = walk.pop().filter(|node| node.committed >= since)
    {
        history.cut_off |= store.is_cut_off(node.id) && store.describe(node.id)?.cut_off;
        let touches = match filter.follow {
            _ if path.is_empty() => Ok(true),
            true => follow(&blobs, &node, &mut path, &mut history.lacking),
            false => simplify(&store, &mut node, &path),
        };
        let touches = match touches {
            Err(error) if error.code == Code::FileUnreadable && store.is_partial() => {
                history.lacking.push(node.id.to_string());
                return Ok(history);
            }
            other => other?,
        };
        walk.reach(&node.parents)?;
        if !touches || node.committed > until {
            continue;
        }
        if !query.is_empty() {
            let message = store.message(node.id)?.to_lowercase();
            if !query.split_whitespace().all(|word| message.contains(word)) {
                continue;
            }
        }
        let commit = store.describe(node.id)?;
        let name = || format!("{} <{}>", commit.author, commit.email).to_lowercase();
        if author.as_ref().is_none_or(|author| name().contains(author)) {
            history.commits.extend((matched >= request.page.start).then_some(commit));
            matched += 1;
        }
    }
    history.goes_on = walk.pop().is_some_and(|node| node.committed >= since);
    Ok(history)
}

/// Whether a commit changes a path. One that takes it from a parent keeps only that parent.
fn simplify(store: &Store, node: &mut Node, path: &[u8]) -> Result<bool> {
    let own = entry(store, node.tree, path)?;
    for parent in node.parents.clone() {
        if entry(store, store.node(parent)?.tree, path)? == own {
            node.parents = vec![parent];
            return Ok(false);
        }
    }
    Ok(own.is_some() || !node.parents.is_empty())
}

/// Whether a commit other than a merge changes a file. Past a rename or a copy, `path` is the earlier name.
fn follow(blobs: &Blobs, node: &Node, path: &mut BString, lacking: &mut Vec<String>) -> Result<bool> {
    let store = blobs.store;
    let own = entry(store, node.tree, path)?;
    let parent = match node.parents[..] {
        [] => return Ok(own.is_some()),
        [parent] => store.node(parent)?.tree,
        _ => return Ok(false),
    };
    let before = entry(store, parent, path)?;
    if before.is_none() && own.is_some() {
        let [old, new] = listing::of_trees(store, [Some(parent), Some(node.tree)])?;
        let is_deleted = |name: &BString| old.contains_key(name) && !new.contains_key(name);
        let earlier = listing::of_tree(store, Some(parent), &[])?;
        match new.get(path).map(|version| renames::origin(blobs, (path, version), &earlier, is_deleted)) {
            Some(Origin::File(name)) => *path = name,
            Some(Origin::Unknown) => lacking.push(node.id.to_string()),
            Some(Origin::New) | None => {}
        }
    }
    Ok(before != own)
}

fn entry(store: &Store, tree: ObjectId, path: &[u8]) -> Result<Option<(ObjectId, u32)>> {
    Ok(lineage::version_in(store, tree, path)?.map(|version| (version.id, version.mode)))
}

/// A date without a zone is in UTC, and one without a time is `time_of_day` seconds into its day.
fn moment(argument: &str, date: &str, time_of_day: i64) -> Result<i64> {
    let date = date.trim();
    let parse = |text: &str| gix::date::parse(text, gix::date::Time::now_utc().to_zoned().ok()).ok();
    if let Some(midnight) = parse(&format!("{date}T00:00:00+00:00")) {
        return Ok(midnight.seconds + time_of_day);
    }
    let iso = date.trim_end_matches('Z').replacen(' ', "T", 1);
    let spellings = [format!("{iso}+00:00"), format!("{iso}:00+00:00"), date.into()];
    spellings.iter().find_map(|text| parse(text)).map(|time| time.seconds).ok_or_else(|| {
        Code::InvalidArgument.because(format!(
            "`{argument}` is `{}`, which is no date. Write 2025-01-31, 2025-01-31T09:00:00Z or `2 weeks ago`",
            Shown::line(date).clipped(60)
        ))
    })
}
