//! The clone around a directory that is judged as a tree of its own.

use std::path::Path;

use git::repository;
use protocol::Result;

use super::change::ScanTarget;
use super::checkout::Checkout;
use super::files::{Content, Files, ListedFiles};
use super::found::{Found, Outcome};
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
            if !checkout.tracks(&under) && !checkout.tracks(&[&under[..], b"/"].concat()) {
                return None;
            }
        }
        let files = Files::new(Walk { top: clone, under: &under, ..inner }.entries(), max_bytes);
        Some(Self { files, under })
    }

    /// The directory's files as the clone knows them: which are ignored, and which are not on disk.
    pub fn entries(&self) -> ListedFiles {
        let own = self.files.beneath(&self.under).filter(|(_, entry)| entry.content != Content::Alias);
        let mut entries =
            ListedFiles::from_iter(own.map(|(path, it)| (path[self.under.len() + 1..].into(), it.clone())));
        entries.extend(self.files.absent_submodule_at(&self.under).map(|it| (Vec::new(), it.clone())));
        entries
    }

    /// What lies above the directory and bears on it. Its files are named from there, as `../.mcp.json`.
    pub fn examine_above(&self, inner: ScanTarget) -> Result<Outcome> {
        let scope = Scope::new(&self.under, &[], &[])?;
        let whole = ScanTarget { head: &self.files, scope: &scope, ..inner };
        let (mut outcome, _) = whole.examine_above();
        let is_included =
            |found: &Found| inner.scope.exclusion(&found.file.as_bytes()[self.under.len() + 1..]).is_none();
        outcome.found.extend(whole.examine_reaching_out().into_iter().filter(is_included));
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
