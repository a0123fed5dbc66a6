//! The uses of names that a change takes away. No audit finds them, since they lead to no symbol.

use std::collections::BTreeSet;
use std::path::PathBuf;

use protocol::Result;
use protocol::inspect::Role;

use super::Impact;
use crate::server::Server;
use crate::{Context, Severity, Spot};

const MAX_NAMES: usize = 200;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Undeclared {
    pub language: String,
    pub name: String,
    pub file: PathBuf,
}

/// A match that leads nowhere is a use if the compiler faults its line or its import, and otherwise may be one.
pub async fn find_uses(cx: &Context, names: &BTreeSet<Undeclared>, impact: &mut Impact) -> Result<()> {
    if names.len() > MAX_NAMES {
        cx.add_gap(format!(
            "Only {MAX_NAMES} of the {} removed names were followed. Ask about fewer.",
            names.len()
        ));
    }
    for Undeclared { language, name, file } in names.iter().take(MAX_NAMES) {
        let (server, scope) = (cx.server(language, file), cx.scope_around(language, file).await?);
        let matches =
            cx.find_in_role(&scope, name, |role| matches!(role, Role::Name | Role::Member | Role::Import));
        let dangling = dangling(&server, matches.await?).await?;
        // A line that could not be checked is not faulted, so its match is doubted below.
        let faulty = cx
            .collect(async |cx| faulty_lines(&cx.server(language, file), &dangling).await)
            .await
            .ignoring_gaps()?;
        let is_faulted = |spot: &Spot| faulty.contains(&spot.line_start());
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
        impact.removed.extend((!broken.is_empty()).then(|| name.clone()));
        impact.references.extend(broken);
        impact.unresolved.extend(doubted);
    }
    Ok(())
}

/// A definition may stop at the import that fails.
async fn dangling(server: &Server<'_>, matches: Vec<Spot>) -> Result<Vec<Spot>> {
    let imports =
        BTreeSet::from_iter(server.cx.with_role(matches.clone(), |role| role == Role::Import).await?);
    let definitions = server.definitions(&matches).await?;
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
