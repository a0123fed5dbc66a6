//! What a range no longer compiles. The server is shown the changed files as they are at each end.

use std::collections::BTreeSet;
use std::path::PathBuf;

use protocol::Result;

use super::importers::Importers;
use super::subject::ChangedCode;
use crate::diagnostics::{Likeness, needs_the_disk};
use crate::gaps::some_of;
use crate::{Context, Diagnostic, Severity};

const MAX_UNCHANGED_FILES: usize = 1000;

pub async fn new_errors(
    cx: &Context,
    change: &ChangedCode,
    dependants: &BTreeSet<PathBuf>,
    importers: &mut Importers,
) -> Result<Vec<Diagnostic>> {
    if change.revised.is_empty() {
        return Ok(Vec::new());
    }
    // A new required member breaks files that never name it, so every importer is checked.
    let (mut others, mut unnamed_losses) = (BTreeSet::new(), Vec::new());
    for (language, file) in &change.revised {
        let found = importers.of(cx, language, file).await?;
        unnamed_losses.extend((change.unnamed_losses.contains(file) && !found.is_empty()).then_some(file));
        others.extend(found);
        if let Some(reason) = &cx.traits(language).unchecked {
            cx.add_gap(format!("There may be more new errors: {reason}."));
        }
    }
    let mut others = Vec::from_iter(dependants.iter().chain(others.difference(dependants)));
    others.retain(|file| !change.files.contains(*file));
    if others.len() > MAX_UNCHANGED_FILES {
        cx.add_gap(format!(
            "Only {MAX_UNCHANGED_FILES} of the {} files that depend on it were checked for new errors.",
            others.len()
        ));
        others.truncate(MAX_UNCHANGED_FILES);
    }
    let files = Vec::from_iter(change.revised.iter().map(|(_, file)| file).chain(others));
    let mut added = match change.ends.added_in(cx, &files, Likeness::Exact).await {
        Err(error) if cx.is_late() => {
            cx.add_gap(format!("New errors were not sought: {}.", error.message));
            return Ok(Vec::new());
        }
        added => added?,
    };
    added.retain(|item| item.severity == Severity::Error);
    for language in BTreeSet::from_iter(change.revised.iter().map(|(language, _)| language)) {
        let own = change
            .revised
            .iter()
            .filter(|(own, file)| own == language && !change.ends.new.absent.contains(file));
        let own = Vec::from_iter(own.map(|(_, file)| file.clone()));
        if let Some(first) = own.first().filter(|_| cx.no_server(language).is_none()) {
            cx.server(language, first).note_unchecked(own).await?;
        }
    }
    for (language, file) in change.revised.iter().filter(|(_, file)| change.off_disk.contains(file)) {
        let (server, before) = (cx.server(language, file), added.len());
        added.retain(|item| !(server.is_missing_import(item) && needs_the_disk(item, file)));
        if added.len() < before {
            cx.add_gap(format!("Imports of {} are checked only once `head` is checked out.", cx.label(file)));
        }
    }
    if added.is_empty() && !unnamed_losses.is_empty() {
        cx.add_gap(format!(
            "A default export or an `export *` is gone, and importers whose types are not checked may need it: {}.",
            some_of(unnamed_losses.iter().map(|file| cx.label(file)))
        ));
    }
    Ok(added)
}
