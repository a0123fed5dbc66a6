//! The clone around a directory that is judged as a tree of its own.

use std::path::Path;

use git::repository;
use protocol::Result;

use super::change::ScanTarget;
use super::checkout::Checkout;
use super::files::{Content, Files, ListedFiles};
use super::found::Outcome;
use super::scope::Scope;
use super::working_tree::Walk;

pub struct Enclosing {
    files: Files,
    /// The directory, from the clone's top.
    under: Vec<u8>,
}

impl Enclosing {
    /// `None` if the clone tracks nothing in the directory, as when an archive was unpacked there.
    pub fn of(clone: &Path, inner: Walk, max_bytes: u64) -> Option<Self> {
        let under = protocol::slashed(inner.top.strip_prefix(clone).ok()?).into_owned().into_bytes();
        let index = repository::git_dir(clone).ok().flatten().map(|dir| git::index::read(&dir.join("index")));
        if let Some(Ok(index)) = index {
            let checkout = Checkout { dir: clone.into(), prefix: Vec::new(), index };
            if !checkout.tracks(&[&under[..], b"/"].concat()) {
                return None;
            }
        }
        let files = Files::new(Walk { top: clone, under: &under, ..inner }.entries(), max_bytes);
        Some(Self { files, under })
    }

    /// Adds what the clone tracks in the directory and is not on disk.
    pub fn add_absent(&self, entries: &mut ListedFiles) {
        let is_stored = |content: &Content| {
            matches!(
                content,
                Content::Blob(_) | Content::Link(_) | Content::Submodule | Content::Unreadable(_)
            )
        };
        for (path, entry) in self.files.beneath(&self.under).filter(|(_, entry)| is_stored(&entry.content)) {
            entries.entry(path[self.under.len() + 1..].into()).or_insert_with(|| entry.clone());
        }
    }

    /// Its files are named from the directory, as `../.mcp.json`.
    pub fn examine_above(&self, inner: ScanTarget) -> Result<Outcome> {
        let scope = Scope::new(&self.under, &[], &[])?;
        let (mut outcome, _) = ScanTarget { head: &self.files, scope: &scope, ..inner }.examine_above();
        if let Some(Content::Unreadable(reason)) = self.files.entries.get(&b".git"[..]).map(|it| &it.content)
        {
            outcome.skip(".git", reason, true);
        }
        let up = "../".repeat(self.under.split(|&byte| byte == b'/').count());
        let of_found = outcome.found.iter_mut().flat_map(|found| {
            [&mut found.file].into_iter().chain(&mut found.shown_in).chain(&mut found.also_quotes)
        });
        for name in of_found.chain(outcome.skipped.iter_mut().map(|skip| &mut skip.file)) {
            name.insert_str(0, &up);
        }
        Ok(outcome)
    }
}
