//! What the working tree has changed since a revision, as far as diagnostics can be compared across it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use protocol::ipc::Located;
use protocol::{Code, Result};

use super::change::{Change, OnDisk, unchecked};
use super::compare::Likeness;
use super::modules::is_about_module;
use super::{Diagnostic, syntax};
use crate::Context;
use crate::gaps::some_of;
use crate::git::{ChangedFile, changed_files};
use crate::server::Server;

#[derive(Default)]
pub(super) struct Base {
    change: Change,
    /// The source files that differ, by language.
    sources: BTreeMap<String, BTreeSet<PathBuf>>,
    /// The other files that differ and that a server reads, by its language. It can be shown no old text of those.
    settings: BTreeMap<String, BTreeSet<PathBuf>>,
    /// All the files that differ.
    files: Vec<PathBuf>,
}

impl Base {
    /// Takes all that changed in the repositories around some places, since any of it may break them.
    pub async fn read(cx: &Context, revision: &str, places: &BTreeSet<PathBuf>) -> Result<Self> {
        if revision.contains("..") {
            return Err(Code::InvalidArgument.because(
                "`base` is one revision, which the working tree is compared with. analyze_impact takes a range",
            ));
        }
        let mut base = Self::default();
        for repository in BTreeSet::from_iter(places.iter().map(|path| cx.project_of(path).unwrap_or(path))) {
            for changed in changed_files(cx, Some(repository), revision, None).await? {
                base.add(cx, changed).await?;
            }
        }
        Ok(base)
    }

    async fn add(&mut self, cx: &Context, changed: ChangedFile) -> Result<()> {
        let ChangedFile { file, revision, renamed_to, .. } = changed;
        self.files.push(file.clone());
        let (located, on_disk) = match cx.locate(&file).await {
            Err(error) if error.code == Code::FileNotFound => {
                (cx.locate_planned(&file).await, OnDisk::Nothing)
            }
            located => (located, OnDisk::New),
        };
        let language = match located {
            Err(error) if cx.is_late() => return Err(error),
            Ok(Located { language: Some(language), path, .. }) if path == file => language,
            Ok(Located { is_dir: true, .. }) => {
                cx.note()
                    .skip([unchecked(&file, "the old state of a submodule or a link cannot be checked")]);
                return Ok(());
            }
            _ => {
                for language in lsp::languages_that_read(&file) {
                    self.settings.entry(language.into()).or_default().insert(file.clone());
                }
                return Ok(());
            }
        };
        match revision.and_then(|revision| revision.texts) {
            Some(texts) => {
                // Git may have stopped tracking a file that is still there.
                let is_left = texts.new.is_none() && on_disk == OnDisk::New;
                if is_left {
                    self.change.old.texts.extend(texts.old.map(|text| (file.clone(), text)));
                } else {
                    self.change.add(&file, texts, on_disk);
                    self.change.edits.renamed.extend(renamed_to.map(|to| (file.clone(), to)));
                }
            }
            None => {
                // All that is wrong in it counts as new.
                self.change.old.absent.insert(file.clone());
                cx.note().skip([unchecked(&file, "its old text is withheld or too large")]);
            }
        }
        self.sources.entry(language).or_default().insert(file);
        Ok(())
    }

    /// Whether anything that a language's server reads has changed.
    pub fn touches(&self, language: &str) -> bool {
        self.sources.contains_key(language) || self.settings.contains_key(language)
    }

    pub fn has_changed(&self, language: &str, file: &Path) -> bool {
        self.sources.get(language).is_some_and(|files| files.contains(file))
    }

    pub fn changed_under(&self, dir: &Path) -> Vec<PathBuf> {
        self.files.iter().filter(|file| file.starts_with(dir)).cloned().collect()
    }

    /// Whether a diagnostic is of an import of a file that is gone, which is then no missing package.
    pub fn broke_import(&self, item: &Diagnostic) -> bool {
        self.change.new.absent.iter().any(|file| is_about_module(item, file))
    }

    /// Those of a server's diagnostics that the base lacks.
    pub async fn added(&self, server: &Server<'_>, found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let cx = server.cx;
        if let Some(files) = self.settings.get(&server.language).filter(|_| !found.is_empty()) {
            cx.add_gap(format!(
                "Errors that come from the change to {} count as old, since the base is checked with the \
                 present version of that. Call without `base` to see all.",
                some_of(files.iter().map(|file| cx.label(file)))
            ));
        }
        let Some(changed) = self.sources.get(&server.language) else { return Ok(Vec::new()) };
        let changed = changed.iter().filter(|file| cx.project_of(file) == Some(&server.project));
        self.change.added_among(server, found, changed, Likeness::Exact).await
    }

    /// The same for syntax errors, which depend on no other file.
    pub async fn added_by_syntax(&self, cx: &Context, found: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let edits = &self.change.edits;
        let faulty = BTreeSet::from_iter(found.iter().map(|item| &*item.spot.file));
        let is_faulty = |file: &PathBuf| faulty.contains(&**edits.renamed.get(file).unwrap_or(file));
        let old = self.change.old.texts.iter().filter(|(file, _)| is_faulty(file));
        let (old, _) = syntax::errors(cx, old.map(|(file, text)| (file.clone(), Some(text.clone())))).await?;
        Ok(edits.added(&old, &found, Likeness::Exact))
    }
}
