//! A file's text at a revision, unless the file is a secret, was one, or became one.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use gix::bstr::BString;
use languages::notebook::Notebook;
use messages::git::{ReadStored, Stored};
use protocol::inspector::Options;
use protocol::text::{decode, is_binary};
use protocol::{Code, Error, Result};

use super::history::Walk;
use super::lineage::{self, DIRECTORY_TYPE, Earlier};
use super::listing::{self, Blobs, FILE_TYPE, Pair, TYPE_BITS, Version};
use super::moved_secrets::Moved;
use super::store::{Node, Store, parse_id};
use super::{baseline, declarations, renames, repository};
use crate::secrets::Secrets;

/// Escaped as JSON, this still fits a frame.
const MAX_TEXT_BYTES: u64 = 4 << 20;

pub fn read(request: &ReadStored, options: &Options) -> Result<Stored> {
    let ReadStored { repository, commit, file, time_limit } = request;
    let store = Store::open(repository)?;
    let blobs = Blobs { store: &store, max_file_bytes: options.max_file_bytes.min(MAX_TEXT_BYTES) };
    let secrets = Secrets::new(options.secrets.clone()).within(repository);
    if secrets.matches(file.as_bytes()) {
        return Err(secret(file));
    }
    let commit = store.node(parse_id(commit)?)?;
    let version = file_at(&blobs, &commit, file)?;
    let bytes = blobs.read(&version).map_err(|reason| not_read(file, &reason))?;
    let check = Check { blobs: &blobs, secrets, file, deadline: Instant::now() + *time_limit };
    check.earlier_names(&commit, version.clone())?;
    check.later_names(&commit)?;
    let decoded = decode(&bytes);
    if is_binary(&decoded.text) && !languages::is_source_code(Path::new(file)) {
        return Err(not_read(file, "it is binary"));
    }
    let notebook = protocol::is_notebook(file.as_ref()).then(|| Notebook::read(&decoded.text)).flatten();
    let cells = notebook.map(|notebook| notebook.text());
    let declarations =
        declarations::declared(&repository.join(file), cells.as_deref().unwrap_or(&decoded.text))
            .unwrap_or_default();
    Ok(Stored { cells, text: decoded.text.into(), is_lossy: decoded.is_lossy, declarations })
}

pub(super) fn secret(file: &str) -> Error {
    Code::PathIsSecret.because(format!(
        "{file} is on the secret list, at every revision. Only the user can open it, with secrets.exempt in \
         config.toml"
    ))
}

pub(super) fn not_read(file: &str, reason: &str) -> Error {
    Code::FileUnreadable.because(format!("{file} cannot be read: {reason}"))
}

/// A regular file of a commit.
pub(super) fn file_at(blobs: &Blobs, commit: &Node, file: &str) -> Result<Version> {
    let (store, id) = (blobs.store, commit.id.to_hex_with_len(10));
    match lineage::version_in(store, commit.tree, file.as_bytes())? {
        Some(version) if version.mode & TYPE_BITS == FILE_TYPE => Ok(version),
        Some(version) => {
            let what =
                if version.mode == DIRECTORY_TYPE { "a directory" } else { "a symlink or a submodule" };
            Err(Code::InvalidArgument.because(format!("{file} is {what} in commit {id}. Give a file")))
        }
        None => {
            let since = head(store).and_then(|head| lineage::changes(store, commit.tree, head.tree).ok());
            let remedy = match lineage::earlier(blobs, since.unwrap_or_default(), file.as_bytes()) {
                Earlier::Renamed(name, _) => format!("Its name there is {name}"),
                _ => "git_commit_history with `file` and `follow` lists the commits that have it".into(),
            };
            Err(Code::InvalidArgument.because(format!("commit {id} has no {file}. {remedy}")))
        }
    }
}

fn head(store: &Store) -> Option<Node> {
    store.node(repository::commit(&store.repo, "HEAD")?).ok()
}

/// Fails where a diff would withhold one of the file's changes, for the content that a secret gives or takes.
struct Check<'a> {
    blobs: &'a Blobs<'a>,
    secrets: Secrets,
    file: &'a str,
    deadline: Instant,
}

impl Check<'_> {
    fn earlier_names(&self, commit: &Node, version: Version) -> Result<()> {
        let store = self.blobs.store;
        let (mut pending, mut seen) =
            (vec![(commit.clone(), BString::from(self.file), version)], HashSet::new());
        while let Some((node, name, version)) = pending.pop() {
            self.in_time()?;
            if !seen.insert((node.id, name.clone())) {
                continue;
            }
            let mut parents = Vec::new();
            for &id in &node.parents {
                let parent = store.node(id)?;
                parents.push((lineage::same_file_in(store, parent.tree, &name, &version)?, parent));
            }
            let is_unchanged =
                |theirs: &Option<Version>| theirs.as_ref().is_some_and(|it| it.id == version.id);
            if let Some((_, parent)) = parents.iter().find(|(theirs, _)| is_unchanged(theirs)) {
                pending.push((parent.clone(), name, version));
                continue;
            }
            for (theirs, parent) in parents {
                let changes = lineage::changes(store, parent.tree, node.tree)?;
                self.no_secret_in(&changes, &name)?;
                if let Some(theirs) = theirs {
                    pending.push((parent, name.clone(), theirs));
                } else if let Earlier::Renamed(name, theirs) = lineage::earlier(self.blobs, changes, &name) {
                    pending.push((parent, name, theirs));
                }
            }
        }
        Ok(())
    }

    /// Follows the file from the commit to `HEAD`, and on to the index.
    fn later_names(&self, commit: &Node) -> Result<()> {
        let store = self.blobs.store;
        let Some(head) = head(store) else { return Ok(()) };
        let (mut walk, mut later) = (Walk::new(store), Vec::new());
        walk.reach([&head.id])?;
        while let Some(node) = walk.pop().filter(|node| node.committed >= commit.committed) {
            self.in_time()?;
            if node.id != commit.id {
                walk.reach(&node.parents)?;
                later.push(node);
            }
        }
        let id_in =
            |tree, name: &BString| Result::Ok(lineage::version_in(store, tree, name)?.map(|it| it.id));
        let mut names = BTreeSet::from([BString::from(self.file)]);
        for node in later.iter().rev() {
            self.in_time()?;
            for &parent in &node.parents {
                let before = store.node(parent)?.tree;
                let mut is_changed = false;
                for name in &names {
                    is_changed |= id_in(before, name)? != id_in(node.tree, name)?;
                }
                if is_changed {
                    self.follow(lineage::changes(store, before, node.tree)?, &mut names)?;
                }
            }
        }
        let staged = listing::of_index(store, &baseline::staged(store)?.0)?;
        self.follow(listing::pair([listing::of_tree(store, Some(head.tree), &[])?, staged]), &mut names)
    }

    /// Adds the names to which some changes move the file.
    fn follow(&self, mut changes: Vec<Pair>, names: &mut BTreeSet<BString>) -> Result<()> {
        names.iter().try_for_each(|name| self.no_secret_in(&changes, name))?;
        changes.retain(|pair| pair.old.is_none() || names.contains(&pair.file));
        renames::detect(self.blobs, &mut changes);
        names.extend(changes.into_iter().filter(|pair| pair.from.is_some()).map(|pair| pair.file));
        Ok(())
    }

    fn no_secret_in(&self, changes: &[Pair], name: &BString) -> Result<()> {
        let Some(own) = changes.iter().find(|pair| pair.file == *name) else { return Ok(()) };
        let moved = Moved::among(changes, &self.secrets, self.blobs);
        let reason = match (moved.reaches(own, self.blobs), moved.may_reach(own)) {
            (true, _) => "its content was moved from or to a file on the secret list",
            (_, true) => "it may be a renamed secret, and this partial clone lacks what would tell",
            _ => return Ok(()),
        };
        Err(Code::PathIsSecret.because(format!(
            "{} is withheld at this revision: {reason}. Only the user can open that secret, with \
             secrets.exempt in config.toml",
            self.file
        )))
    }

    fn in_time(&self) -> Result<()> {
        if Instant::now() < self.deadline {
            return Ok(());
        }
        Err(Code::LimitExceeded.because(format!(
            "time ran out before the history showed that {} never was a secret. git_diff shows its changes",
            self.file
        )))
    }
}
