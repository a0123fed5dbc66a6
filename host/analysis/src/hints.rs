//! What a caller may have meant by a name or a path that leads nowhere. A hint is never acted on.

use std::path::Path;

use messages::inspect::{FindDeclarations, Scope};
use messages::search::{EntryKind, Fold};
use protocol::slice::Slice;
use protocol::{Code, Error, Result};

use crate::file_names::{as_read, glob_for_lookalikes};
use crate::gaps::first_of;
use crate::place::Name;
use crate::{Context, Files, Noted, Place, Symbol, Target};

const MAX_HINTS: usize = 5;
const MAX_TYPOS: usize = 2;
/// A shorter part of a name is in too many others.
const MIN_PART_BYTES: usize = 3;
/// Comparing takes time in proportion, and nobody mistypes a longer name.
const MAX_SYMBOL_BYTES: usize = 300;
const MAX_ENTRIES: usize = 1000;

impl Context {
    pub async fn target(&self, place: &Place) -> Result<Target> {
        match (self.exact_target(place).await, &place.symbol) {
            (Err(error), Some(symbol))
                if error.code == Code::SymbolNotFound && symbol.len() <= MAX_SYMBOL_BYTES =>
            {
                let found =
                    self.collect(async |cx| cx.similar_symbols(symbol, place.file.as_deref()).await).await;
                Err(hinted(error, found))
            }
            (other, _) => other,
        }
    }

    /// Adds to a missing file's error the files of that name, or of one that looks like it.
    pub async fn with_file_hint(&self, error: Error, file: &Path) -> Error {
        if error.code != Code::FileNotFound {
            return error;
        }
        hinted(error, self.collect(async |cx| cx.similar_files(file).await).await)
    }

    async fn similar_symbols(&self, symbol: &str, file: Option<&Path>) -> Result<Vec<String>> {
        let bare =
            |name: &str| name.trim_start_matches(|c| !unicode_ident::is_xid_continue(c)).to_lowercase();
        let name = bare(Name::new(symbol.trim()).last);
        // One typo leaves half of the name as it should be.
        let halves: [&str; 2] = name.split_at(name.floor_char_boundary(name.len() / 2)).into();
        let parts = halves.into_iter().filter(|half| half.len() >= MIN_PART_BYTES);
        let projects = self.workspace_projects().await?;
        let mut found = Vec::new();
        for part in [name.as_str()].into_iter().chain(parts) {
            for language in self.all_languages() {
                let scope = Scope { language: language.into(), projects: projects.clone() };
                let request = FindDeclarations { scope: scope.clone(), name: part.into(), substring: true };
                found.extend(self.search(&scope, request).await?.into_iter().map(Symbol::from));
            }
            found.retain(|found| strsim::osa_distance(&bare(&found.name), &name) <= MAX_TYPOS);
            if !found.is_empty() {
                break;
            }
        }
        let remoteness = |found: &Symbol| {
            (
                strsim::osa_distance(&bare(&found.name), &name),
                !file.is_some_and(|file| found.spot.file.ends_with(file)),
                strsim::osa_distance(&found.qualified_name(), symbol),
            )
        };
        found.sort_by_cached_key(remoteness);
        found.dedup_by_key(|found| (found.spot.file.clone(), found.qualified_name()));
        Ok(found
            .iter()
            .map(|found| format!("{} at {}", found.qualified_name(), self.describe(&found.spot)))
            .collect())
    }

    async fn similar_files(&self, file: &Path) -> Result<Vec<String>> {
        let Some(name) = file.file_name().map(|name| name.to_string_lossy()) else { return Ok(Vec::new()) };
        let (slice, read) = (Slice { skip: 0, take: MAX_ENTRIES }, as_read(&name));
        let is_alike =
            |path: &Path| path.file_name().is_some_and(|own| as_read(&own.to_string_lossy()) == read);
        let mut found = Vec::new();
        for glob in [name.to_string(), glob_for_lookalikes(&name)] {
            let files = Files { globs: vec![glob], ..Files::default() };
            found =
                crate::structure(self, &files, Fold::AtDepth(usize::MAX), slice).await?.found.entries.items;
            found.retain(|entry| entry.kind == EntryKind::File && is_alike(&entry.path));
            if !found.is_empty() {
                break;
            }
        }
        found.sort_by_key(|entry| !entry.path.ends_with(file));
        // The difference cannot be seen, so it is spelled out.
        let hint = |path: &Path| {
            let (label, own) = (self.label(path), path.file_name().unwrap_or_default().to_string_lossy());
            match own.chars().find(|c| !name.contains(*c)) {
                Some(odd) => format!("{label} (with U+{:04X})", u32::from(odd)),
                None => label.to_string(),
            }
        };
        Ok(found.iter().map(|entry| hint(&entry.path)).collect())
    }
}

/// A search for hints that fails leaves the error as it is. Hints claim no completeness.
fn hinted(error: Error, hints: Noted<Result<Vec<String>>>) -> Error {
    match hints.ignoring_gaps().ok().filter(|hints| !hints.is_empty()) {
        Some(hints) => error.code.because(format!(
            "{}. Did you mean {}?",
            error.message.trim_end_matches('.'),
            first_of(MAX_HINTS, hints.iter())
        )),
        None => error,
    }
}
