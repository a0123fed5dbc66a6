//! Turns what a caller asks about into the symbols and files that change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use messages::impact::{ListParts, Part, Revision, Texts, Touched};
use messages::inspect::Skipped;
use protocol::{Code, Result};

use super::Named;
use super::removed::Lost;
use crate::diagnostics::{Change, OnDisk};
use crate::git::ChangedFile;
use crate::{Context, Symbol, Target};

/// No code depends on these.
const PROSE: [&str; 3] = ["md", "rst", "adoc"];

pub enum Subject {
    Symbol(Target),
    File(PathBuf),
    /// From the merge base to `head`, or to the working tree. `base` may name both, as `a..b`.
    Range {
        base: String,
        head: Option<String>,
    },
}

#[derive(Default)]
pub(super) struct ChangedCode {
    /// As the working tree declares them.
    pub symbols: Vec<Named>,
    pub files: BTreeSet<PathBuf>,
    /// The files that change outside their declarations, each after its language.
    pub modules: BTreeSet<(String, PathBuf)>,
    pub lost: BTreeSet<Lost>,
    /// The files that lose an export which has no name to search for.
    pub unnamed_losses: BTreeSet<PathBuf>,
    /// The files of a range whose two ends can be shown to a server, each after its language.
    pub revised: BTreeSet<(String, PathBuf)>,
    pub ends: Change,
    /// The files that only a `head` which is not checked out has.
    pub off_disk: BTreeSet<PathBuf>,
}

impl Subject {
    pub(super) async fn resolve(self, cx: &Context) -> Result<ChangedCode> {
        let mut change = ChangedCode::default();
        match self {
            Self::Symbol(target) => change.add_symbol(cx, target).await?,
            Self::File(file) => {
                let (file, language) = cx.locate_source(&file).await?;
                change.add_file(cx, &language, file).await?;
            }
            Self::Range { base, head } => {
                for changed in crate::git::changed_files(cx, None, &base, head.as_deref()).await? {
                    change.add_changed(cx, changed).await?;
                }
            }
        }
        Ok(change)
    }
}

fn skip(cx: &Context, file: &Path, reason: &str) {
    cx.note().skip([Skipped { file: file.into(), reason: reason.into() }]);
}

impl ChangedCode {
    async fn add_changed(&mut self, cx: &Context, changed: ChangedFile) -> Result<()> {
        let ChangedFile { file, revision, renamed_to, is_current } = changed;
        if file.extension().is_some_and(|own| PROSE.iter().any(|prose| own.eq_ignore_ascii_case(prose))) {
            return Ok(());
        }
        let (located, is_on_disk) = match cx.locate(&file).await {
            Err(error) if error.code == Code::FileNotFound => (cx.locate_planned(&file).await.ok(), false),
            located => (located.ok(), true),
        };
        let served = located.and_then(|located| Some((located.language?, located.path)));
        let Some((language, file)) = served.filter(|(own, _)| cx.no_server(own).is_none()) else {
            skip(cx, &file, "no language server reads it");
            return Ok(());
        };
        let is_new_at_head =
            revision.as_ref().and_then(|known| known.texts.as_ref()).is_some_and(|texts| texts.old.is_none());
        if !is_on_disk && !is_new_at_head {
            skip(cx, &file, "it is gone; lsp_diagnostics finds what still imports it");
        }
        let Some(Revision { texts, touched, touches_module, lost, loses_unnamed }) = revision else {
            skip(cx, &file, "its change could not be read, so all of it counts as changed");
            return if is_on_disk { self.add_file(cx, &language, file).await } else { Ok(()) };
        };
        self.lost.extend(lost.into_iter().map(|name| Lost {
            language: language.clone(),
            name,
            file: file.clone(),
        }));
        self.unnamed_losses.extend(loses_unnamed.then(|| file.clone()));
        let is_deleted = texts.as_ref().is_some_and(|texts| texts.new.is_none());
        self.ends.edits.renamed.extend(renamed_to.map(|to| (file.clone(), to)));
        match texts {
            Some(texts) => self.add_texts(&language, &file, texts, is_current, is_on_disk),
            None => skip(cx, &file, "for new errors, since the change is too large"),
        }
        if is_on_disk {
            self.modules.extend((touches_module || is_deleted).then(|| (language.clone(), file.clone())));
            self.add_touched(cx, &language, &file, touched).await?;
        }
        self.files.extend((is_on_disk || is_new_at_head).then_some(file));
        Ok(())
    }

    fn add_texts(&mut self, language: &str, file: &Path, texts: Texts, is_current: bool, is_on_disk: bool) {
        self.off_disk.extend((!is_on_disk && texts.new.is_some()).then(|| file.into()));
        let on_disk = match (is_on_disk, is_current) {
            (false, _) => OnDisk::Nothing,
            (true, true) => OnDisk::New,
            (true, false) => OnDisk::AnotherText,
        };
        self.ends.add(file, texts, on_disk);
        self.revised.insert((language.into(), file.into()));
    }

    /// Their uses are sought in the working tree, whichever commit it holds.
    async fn add_touched(
        &mut self,
        cx: &Context,
        language: &str,
        file: &Path,
        touched: Vec<Touched>,
    ) -> Result<()> {
        let mut wanted = BTreeMap::from_iter(touched.into_iter().map(|one| (one.path, one.is_new)));
        for part in cx.inspect(&ListParts { file: file.into() }).await? {
            let path =
                [&part.declaration.containers[..], std::slice::from_ref(&part.declaration.name)].concat();
            self.symbols.extend(wanted.remove(&path).map(|_| Named::declared(language, part)));
        }
        if wanted.values().any(|is_new| !is_new) {
            skip(cx, file, "the working tree lacks a symbol that changes at `head`; check that out");
        }
        Ok(())
    }

    async fn add_symbol(&mut self, cx: &Context, target: Target) -> Result<()> {
        let name = target.name.ok_or_else(|| {
            Code::SymbolNotFound
                .because(format!("there is no name at {}. Give `symbol`", cx.describe(&target.spot)))
        })?;
        let mut known = None;
        for span in cx.server(&target.language, &target.spot.file).definition(&target.spot).await? {
            // A library's file cannot be read, and declares nothing of the workspace's.
            let parts =
                cx.inspect(&ListParts { file: span.start.file.to_path_buf() }).await.unwrap_or_default();
            known = known.or(parts.into_iter().find(|part| part.declaration.position == span.start.position));
        }
        let (language, at) = (&target.language, target.spot.position);
        let local = Symbol {
            name,
            kind: "variable".into(),
            containers: Vec::new(),
            spot: target.spot,
            extent: at..at,
        };
        let named = known.map_or_else(|| Named::new(language, local), |part| Named::declared(language, part));
        self.files.insert(named.symbol.spot.file.to_path_buf());
        self.symbols.push(named);
        Ok(())
    }

    async fn add_file(&mut self, cx: &Context, language: &str, file: PathBuf) -> Result<()> {
        let mut names = BTreeSet::new();
        let is_first = |Part { declaration, .. }: &Part| {
            declaration.containers.is_empty() && names.insert(declaration.name.clone())
        };
        let parts = cx.inspect(&ListParts { file: file.clone() }).await?.into_iter().filter(is_first);
        self.symbols.extend(parts.map(|part| Named::declared(language, part)));
        self.modules.insert((language.into(), file.clone()));
        self.files.insert(file);
        Ok(())
    }
}
