//! The diagnostics that a change adds, for a range of commits and a refactoring alike. The server is shown,
//! in memory, each end of the change that is not on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp::Dialect;
use messages::impact::Texts;
use messages::inspect::Skipped;
use protocol::Result;
use protocol::ipc::Located;

use super::compare::{Edits, Likeness};
use super::modules::is_about_module;
use super::moved_modules::Moves;
use super::{ByServer, Diagnostic};
use crate::Context;
use crate::gaps::some_of;
use crate::server::Server;

/// A server starts its checks anew for each batch, and has all of one open at once.
const FILES_PER_BATCH: usize = 500;

/// The files at one end of a change, where they differ from the disk.
#[derive(Default)]
pub(crate) struct Version {
    pub texts: Vec<(PathBuf, String)>,
    /// Files that only the other end has.
    pub absent: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Change {
    pub old: Version,
    pub new: Version,
    pub edits: Edits,
}

/// What the disk holds of a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnDisk {
    Old,
    New,
    AnotherText,
    Nothing,
}

impl Change {
    /// A server cannot be told that a file on disk is absent, so it is shown an empty one.
    pub fn add(&mut self, file: &Path, texts: Texts, on_disk: OnDisk) {
        for (version, text, end) in
            [(&mut self.old, &texts.old, OnDisk::Old), (&mut self.new, &texts.new, OnDisk::New)]
        {
            version.absent.extend(text.is_none().then(|| file.into()));
            if on_disk != end && (text.is_some() || on_disk != OnDisk::Nothing) {
                version.texts.push((file.into(), text.clone().unwrap_or_default()));
            }
        }
        self.edits.texts.insert(file.into(), texts);
    }

    /// What it adds to some files, at positions in the new texts.
    pub async fn added_in(
        &self,
        cx: &Context,
        files: &[&PathBuf],
        likeness: Likeness,
    ) -> Result<Vec<Diagnostic>> {
        let mut work = ByServer::new();
        for &file in files {
            match cx.locate_planned(file).await? {
                Located { language: Some(language), .. } if cx.no_server(&language).is_none() => {
                    let project = cx.server(&language, file).project;
                    work.entry((language, project)).or_default().insert(file.clone());
                }
                _ => cx.note().skip([unchecked(file, "no language server reads it")]),
            }
        }
        let mut added = Vec::new();
        for ((language, project), files) in work {
            let server = cx.server(&language, &project);
            let found = server.seeing(&self.new).pull(files.difference(&self.new.absent)).await?;
            let changed = files.iter().filter(|file| self.edits.texts.contains_key(*file));
            added.extend(self.added_among(&server, found, changed, likeness).await?);
        }
        // Those are at places in the new texts, whose cells may begin elsewhere.
        for (file, text) in self.new.texts.iter().filter(|(file, _)| protocol::is_notebook(file)) {
            if added.iter().any(|item| *item.spot.file == *file) {
                cx.suppose_notebook(file, text);
            }
        }
        added.sort();
        Ok(added)
    }

    /// Those of a server's diagnostics at the new end that the old end lacks. That end is checked only
    /// where it can account for one: in their files, and in the `changed` ones, out of which code may have moved.
    pub async fn added_among(
        &self,
        server: &Server<'_>,
        mut found: Vec<Diagnostic>,
        changed: impl Iterator<Item = &PathBuf>,
        likeness: Likeness,
    ) -> Result<Vec<Diagnostic>> {
        if found.is_empty() {
            return Ok(found);
        }
        let mut files = BTreeSet::from_iter(found.iter().map(|item| item.spot.file.to_path_buf()));
        files.extend(changed.cloned());
        let mut old = self.at_old_end(server, files).await?;
        if likeness == Likeness::Loose {
            // An import of a package that is not installed may be copied to another file.
            let missing = old.iter().filter(|item| server.is_missing_import(item));
            let missing = BTreeSet::from_iter(missing.map(|item| &item.message));
            found.retain(|item| !(server.is_missing_import(item) && missing.contains(&item.message)));
        }
        let misread = self.take_false_errors(&mut old);
        let added = self.edits.added(&old, &found, likeness);
        if !misread.is_empty() && added.iter().any(|item| !server.is_missing_import(item)) {
            server.cx.add_gap(format!(
                "Some of these errors may be old, since the server could not be shown what these modules were \
                 before: {}.",
                some_of(misread.iter().map(|file| server.cx.label(file)))
            ));
        }
        Ok(added)
    }

    async fn at_old_end(&self, server: &Server<'_>, mut files: BTreeSet<PathBuf>) -> Result<Vec<Diagnostic>> {
        files.retain(|file| !self.old.absent.contains(file));
        if self.old.texts.is_empty() {
            return server.pull(files.iter()).await;
        }
        let is_ty = server.cx.traits(&server.language).adapter == Some(Dialect::Ty);
        let old = match is_ty && !self.edits.renamed.is_empty() {
            true => self.under_new_names(server, &files).await,
            false => server.seeing(&self.old).pull(files.iter()).await,
        };
        // Any request takes the old texts back, so a failure here leaves that to the next one.
        let _ = server.warm_up().await;
        old
    }

    async fn under_new_names(
        &self,
        server: &Server<'_>,
        files: &BTreeSet<PathBuf>,
    ) -> Result<Vec<Diagnostic>> {
        let moves = Moves::new(&self.edits.renamed);
        let (moved, others): (Vec<_>, Vec<_>) =
            self.old.texts.iter().partition(|(file, _)| self.edits.renamed.contains_key(file));
        // A moved text takes the place of the empty one that stands for its new name's absence.
        let texts = others.into_iter().chain(moved).map(|(file, text)| (moves.new_name(file), text.clone()));
        let mut texts = BTreeMap::from_iter(texts);
        let files = BTreeSet::from_iter(files.iter().map(|file| moves.new_name(file)));
        let seeing = |texts: &BTreeMap<_, _>| Server {
            overlay: Arc::new(texts.clone().into_iter().collect()),
            ..server.clone()
        };
        let old = seeing(&texts).pull(files.iter()).await?;
        let missing = Vec::from_iter(old.iter().filter(|item| server.is_missing_import(item)));
        if moves.mend(&mut texts, &missing) { seeing(&texts).pull(files.iter()).await } else { Ok(old) }
    }

    /// Takes out the errors that the old end has only because a server cannot be shown that a file comes or
    /// goes. They would hide real ones with the same words. Returns the files that they are about.
    fn take_false_errors(&self, old: &mut Vec<Diagnostic>) -> BTreeSet<PathBuf> {
        let shown = self.old.texts.iter().map(|(file, _)| file);
        let come_or_go = Vec::from_iter(
            shown.filter(|file| self.old.absent.contains(*file) || self.new.absent.contains(*file)),
        );
        let moves = Moves::new(&self.edits.renamed);
        let (mut misread, mut importers) = (BTreeSet::new(), BTreeSet::new());
        old.retain(|item| {
            // A file that is gone is shown with its text, so a name that it lacks is truly missing.
            let is_false = |file: &PathBuf| {
                is_about_module(item, file)
                    && (self.old.absent.contains(file) || !item.message.as_str().contains("exported member"))
            };
            let module = come_or_go.iter().find(|file| is_false(file)).map(|file| file.as_path());
            let Some(module) = module.or(moves.strands(item).then_some(&item.spot.file)) else { return true };
            misread.insert(module.to_path_buf());
            importers.insert(item.spot.file.clone());
            false
        });
        // These may be the names that `from module import *` brought.
        old.retain(|item| {
            !(item.code.as_deref() == Some("unresolved-reference") && importers.contains(&item.spot.file))
        });
        misread
    }
}

impl Server<'_> {
    /// The same server, answering as if the disk held a version.
    pub(crate) fn seeing(&self, version: &Version) -> Self {
        Self { overlay: Arc::new(version.texts.clone()), ..self.clone() }
    }

    async fn pull(&self, files: impl Iterator<Item = &PathBuf>) -> Result<Vec<Diagnostic>> {
        let mut all = Vec::new();
        for batch in Vec::from_iter(files.cloned()).chunks(FILES_PER_BATCH) {
            let (found, failures) = self.diagnose(batch).await?;
            self.cx.note().skip(failures.iter().map(|(file, error)| unchecked(file, &error.message)));
            all.extend(found);
        }
        Ok(all)
    }
}

pub(super) fn unchecked(file: &Path, cause: &str) -> Skipped {
    Skipped { file: file.into(), reason: format!("for new diagnostics, since {cause}") }
}
