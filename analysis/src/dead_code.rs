//! Symbols with no use. One resolved use clears a symbol; only those without get an audit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use protocol::inspect::{Declaration, Role, Scope};
use protocol::usage::{FindReach, ListSuspects, Reach, Suspect};
use protocol::{Code, Result};
use serde::Serialize;

use crate::spot::by_file;
use crate::{Context, Spot, Symbol, Target, audit};

const WITNESSES_PER_BATCH: usize = 2000;
const AUDITS_PER_BATCH: usize = 50;

/// Why a symbol with no use may still be needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    Export,
    EntryPoint,
    Override,
    SideEffect,
    Generated,
    Dynamic,
    Unresolved,
}

#[derive(Debug, Clone, Hash)]
pub struct Unused {
    pub symbol: Symbol,
    pub doubt: Option<Doubt>,
}

/// Returns the unused symbols, the certain ones first, and how many symbols were examined.
pub async fn dead_code(cx: &Context, path: Option<&Path>) -> Result<(Vec<Unused>, usize)> {
    let (mut unused, mut examined, mut total) = (Vec::new(), 0, 0);
    for under in cx.places_under(path).await? {
        for language in cx.languages() {
            if cx.traits(language).roles_are_coarse {
                cx.note().add(format!(
                    "The {language} files were not examined: use lsp_references on a symbol there."
                ));
                continue;
            }
            let scope = Scope { language: language.into(), projects: cx.projects_around(&under).await? };
            let suspects =
                cx.search(&scope, ListSuspects { scope: scope.clone(), under: under.clone() }).await?;
            let suspects = judgeable(cx, suspects).await?;
            let symbols = by_symbol(&suspects);
            total += symbols.len();
            match sift(cx, language, symbols, &mut unused, &mut examined).await {
                Err(_) if cx.is_late() => {}
                other => other?,
            }
        }
    }
    if examined < total {
        cx.note().add(format!(
            "Time ran out after {examined} of {total} symbols. Ask for a smaller directory, or raise \
             limits.answer_seconds in config.toml."
        ));
    }
    unused.sort_by(|a, b| (a.doubt, &a.symbol.spot).cmp(&(b.doubt, &b.symbol.spot)));
    Ok((unused, examined))
}

fn spot_of(declaration: &Declaration) -> Spot {
    Spot::new(declaration.file.as_path(), declaration.position)
}

async fn judgeable(cx: &Context, suspects: Vec<Suspect>) -> Result<Vec<(Suspect, Reach)>> {
    let spots: Vec<_> = suspects.iter().map(|suspect| spot_of(&suspect.declaration)).collect();
    let reaches = cx.inspect(&FindReach { files: by_file(&spots) }).await?.into_iter().flatten();
    Ok(suspects.into_iter().zip(reaches).filter_map(|(suspect, reach)| Some((suspect, reach?))).collect())
}

/// Overloads, and a getter with its setter, are one symbol.
fn by_symbol(suspects: &[(Suspect, Reach)]) -> Vec<Vec<(&Suspect, Reach)>> {
    let mut symbols: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (suspect, reach) in suspects {
        let Declaration { file, containers, name, .. } = &suspect.declaration;
        symbols.entry((file, containers, name)).or_default().push((suspect, *reach));
    }
    symbols.into_values().collect()
}

async fn sift(
    cx: &Context,
    language: &str,
    mut symbols: Vec<Vec<(&Suspect, Reach)>>,
    unused: &mut Vec<Unused>,
    examined: &mut usize,
) -> Result<()> {
    for round in 0.. {
        let witness = |parts: &Vec<(&Suspect, Reach)>| {
            let is_outside = |(file, at): &&(PathBuf, _)| {
                !parts.iter().any(|(part, _)| holds(&part.declaration, file, *at))
            };
            let (file, position) =
                parts.iter().flat_map(|(part, _)| &part.witnesses).filter(is_outside).nth(round)?;
            Some(Spot::new(file.as_path(), *position))
        };
        let witnesses: Vec<_> =
            symbols.iter().filter_map(witness).collect::<BTreeSet<_>>().into_iter().collect();
        if witnesses.is_empty() {
            break;
        }
        let mut landings = HashSet::new();
        for batch in witnesses.chunks(WITNESSES_PER_BATCH) {
            let definitions = cx.server(language, &batch[0].file).definitions(batch).await?;
            landings.extend(
                batch
                    .iter()
                    .zip(definitions)
                    .flat_map(|(from, to)| to.into_iter().map(move |span| (from.clone(), span.start))),
            );
        }
        let before = symbols.len();
        symbols.retain(|parts| {
            let leads_here = |from: Spot| {
                parts.iter().any(|(part, _)| landings.contains(&(from.clone(), spot_of(&part.declaration))))
            };
            !witness(parts).is_some_and(leads_here)
        });
        *examined += before - symbols.len();
    }
    // A batch counts only once all its checks are done, since time may run out in any of them.
    for (done, batch) in symbols.chunks(AUDITS_PER_BATCH).enumerate() {
        cx.progress(format!("audited {} of {} symbols", done * AUDITS_PER_BATCH, symbols.len()));
        let mut found = Vec::new();
        for parts in batch {
            found.extend(examine(cx, language, parts).await?);
        }
        doubt_by_context(cx, &mut found).await?;
        if cx.is_late() {
            return Err(crate::context::out_of_time());
        }
        unused.append(&mut found);
        *examined += batch.len();
    }
    Ok(())
}

fn holds(declaration: &Declaration, file: &Path, position: protocol::Position) -> bool {
    declaration.file == file && declaration.extent.contains(&position)
}

async fn examine(cx: &Context, language: &str, parts: &[(&Suspect, Reach)]) -> Result<Option<Unused>> {
    let first = &parts[0].0.declaration;
    let target = Target { language: language.into(), spot: spot_of(first), name: Some(first.name.clone()) };
    let (audit, has_gaps) = match cx.apart(audit(cx, &target)).await {
        (Err(error), _) if error.code == Code::SymbolNotFound => return Ok(None),
        (Ok(_), _) if cx.is_late() => return Err(crate::context::out_of_time()),
        (audit, has_gaps) => (audit?, has_gaps),
    };
    let is_own =
        |spot: &Spot| parts.iter().any(|(part, _)| holds(&part.declaration, &spot.file, spot.position));
    let others: Vec<_> = audit.verified.into_iter().filter(|spot| !is_own(spot)).collect();
    let roles: Vec<_> = cx.classify(&others).await?.into_iter().map(|syntax| syntax.role).collect();
    if roles.iter().any(|role| !matches!(role, Role::Import | Role::Declaration)) {
        return Ok(None);
    }
    let by_reach = parts.iter().find_map(|(_, reach)| match reach {
        Reach::Private => None,
        Reach::Exported | Reach::Published => Some(Doubt::Export),
        Reach::EntryPoint => Some(Doubt::EntryPoint),
        Reach::Override => Some(Doubt::Override),
        Reach::Effects => Some(Doubt::SideEffect),
        Reach::Dynamic => Some(Doubt::Dynamic),
    });
    let doubt = match () {
        () if has_gaps => Some(Doubt::Unresolved),
        () if by_reach.is_some() => by_reach,
        () if roles.contains(&Role::Import) => Some(Doubt::Export),
        // A mixin overrides a member of a class that it does not name.
        () if !roles.is_empty() || (first.member && audit.tally.other_symbols > 0) => Some(Doubt::Override),
        () => None,
    };
    let mut symbol = Symbol::from(first.clone());
    // Deleting from one overload to the last is safe only if nothing else lies between them.
    symbol.extent.end =
        parts.iter().map(|(part, _)| part.declaration.extent.end).max().unwrap_or(symbol.extent.end);
    let is_scattered = parts
        .windows(2)
        .any(|pair| pair[1].0.declaration.extent.start.line > pair[0].0.declaration.extent.end.line + 3);
    Ok(Some(Unused { symbol, doubt: doubt.or(is_scattered.then_some(Doubt::Override)) }))
}

/// Looks beyond the code for reasons to keep what is certain so far.
async fn doubt_by_context(cx: &Context, unused: &mut [Unused]) -> Result<()> {
    let mut certain: Vec<_> = unused.iter_mut().filter(|unused| unused.doubt.is_none()).collect();
    let purposes = cx.purposes(certain.iter().map(|unused| &*unused.symbol.spot.file)).await?;
    let mentioned = cx.mentioned_as_data(certain.iter().map(|unused| unused.symbol.name.as_str())).await?;
    for Unused { symbol, doubt } in &mut certain {
        let purpose = purposes[&*symbol.spot.file];
        *doubt = match () {
            () if purpose.generated => Some(Doubt::Generated),
            () if purpose.fixture || mentioned.contains(&symbol.name) => Some(Doubt::Dynamic),
            () => None,
        };
    }
    Ok(())
}
