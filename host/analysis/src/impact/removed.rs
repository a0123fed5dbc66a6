//! The uses of names that a change takes away. No ledger holds them, since they lead to no symbol.

use std::collections::BTreeSet;
use std::path::PathBuf;

use messages::inspect::Role;
use protocol::Result;

use super::Touched;
use super::subject::ChangedCode;
use crate::server::{Server, at, spans_of};
use crate::spot::Span;
use crate::{Context, Doubt, Severity, Spot};

const MAX_NAMES: usize = 200;

/// A name that a file no longer declares or exports.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Lost {
    pub language: String,
    pub name: String,
    pub file: PathBuf,
}

/// A match that leads nowhere is a use if it led to the file before the change, or if the compiler
/// faults its line or its import. Otherwise it may be one.
pub async fn find_uses(cx: &Context, change: &ChangedCode, touched: &mut Touched) -> Result<()> {
    if change.lost.len() > MAX_NAMES {
        cx.add_gap(format!(
            "Only {MAX_NAMES} of the {} removed names were followed. Ask about fewer.",
            change.lost.len()
        ));
    }
    for Lost { language, name, file } in change.lost.iter().take(MAX_NAMES) {
        let (server, scope) = (cx.server(language, file), cx.scope_around(language, file).await?);
        let is_use = |role| matches!(role, Role::Name | Role::Member | Role::Import);
        let mut matches = cx.find_in_role(&scope, name, is_use).await?;
        // The disk's positions say nothing about a text that only `head` has.
        matches.retain(|spot| change.ends.new.texts.iter().all(|(shown, _)| **shown != *spot.file));
        for (shown, _) in
            change.ends.new.texts.iter().filter(|(shown, text)| shown != file && text.contains(name))
        {
            cx.add_gap(format!(
                "At `head`, {} may use the removed `{name}`. Check that out to be sure.",
                cx.label(shown)
            ));
        }
        let dangling = dangling(&server.seeing(&change.ends.new), matches).await?;
        // A line that could not be checked is not faulted, so its match is doubted below.
        let faulty = cx
            .collect(async |cx| {
                faulty_lines(&cx.server(language, file).seeing(&change.ends.new), &dangling).await
            })
            .await
            .ignoring_gaps()?;
        let unmoved =
            Vec::from_iter(dangling.iter().filter(|spot| !change.files.contains(&*spot.file)).cloned());
        let led_somewhere = unmoved.iter().zip(landings(&server.seeing(&change.ends.old), &unmoved).await?);
        let severed = led_somewhere.filter(|(spot, to)| to.iter().any(|span| span.start.file != spot.file));
        let severed = BTreeSet::from_iter(severed.map(|(spot, _)| spot));
        let is_faulted = |spot: &Spot| faulty.contains(&spot.line_start()) || severed.contains(spot);
        let mut imports = cx.with_role(dangling.clone(), |role| role == Role::Import).await?;
        imports.retain(is_faulted);
        let importers = BTreeSet::from_iter(imports.into_iter().map(|import| import.file));
        let mut imported = cx.with_role(dangling.clone(), |role| role == Role::Name).await?;
        imported.retain(|spot| importers.contains(&spot.file));
        let imported = BTreeSet::from_iter(imported);
        let (broken, doubted): (Vec<_>, Vec<_>) =
            dangling.into_iter().partition(|spot| is_faulted(spot) || imported.contains(spot));
        if !doubted.is_empty() {
            cx.add_gap(format!("Some matches lead nowhere, and may be uses of the removed `{name}`."));
        }
        touched.removed.extend((!broken.is_empty()).then(|| name.clone()));
        touched.references.extend(broken);
        touched.unresolved.extend(doubted.into_iter().map(|spot| (spot, Doubt::Unresolved)));
    }
    Ok(())
}

/// The definitions of some spots. The memo is passed by, since it knows only the files on disk.
async fn landings(server: &Server<'_>, spots: &[Spot]) -> Result<Vec<Vec<Span>>> {
    if server.overlay.is_empty() || spots.is_empty() {
        return server.definitions(spots).await;
    }
    let answers = server.batch("textDocument/definition", spots.iter().map(at).collect(), Vec::new()).await?;
    Ok(answers.results.into_iter().map(|result| spans_of(result.unwrap_or_default())).collect())
}

/// A definition may stop at the import that fails.
async fn dangling(server: &Server<'_>, matches: Vec<Spot>) -> Result<Vec<Spot>> {
    let imports =
        BTreeSet::from_iter(server.cx.with_role(matches.clone(), |role| role == Role::Import).await?);
    let definitions = landings(server, &matches).await?;
    let stops = matches
        .into_iter()
        .zip(definitions)
        .filter(|(_, to)| to.iter().all(|span| imports.contains(&span.start)));
    Ok(stops.map(|(spot, _)| spot).collect())
}

async fn faulty_lines(server: &Server<'_>, spots: &[Spot]) -> Result<BTreeSet<Spot>> {
    if spots.is_empty() {
        return Ok(BTreeSet::new());
    }
    let (found, _) = server.diagnose(&Vec::from_iter(super::files_of(spots.iter()))).await?;
    let errors =
        server.fold_missing_imports(found).await?.into_iter().filter(|item| item.severity == Severity::Error);
    Ok(errors.map(|item| item.spot.line_start()).collect())
}
