//! Symbols with no use. One resolved use clears a symbol; only those without get a ledger.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use futures_util::{StreamExt, stream};
use messages::inspect::{Declaration, Role, Scope, Skipped};
use messages::ledger::Form;
use messages::usage::{ListSuspects, Reach, Suspect};
use protocol::{Code, Position, Result};
use serde::Serialize;

use crate::adapters::DeadCode;
use crate::context::out_of_time;
use crate::ledger::{Doubt, Exposure, References, ledger_knowing};
use crate::scope::spots_of;
use crate::{Context, Spot, Symbol, Target};

const WITNESSES_PER_BATCH: usize = 2000;
/// The inspector and the server then work side by side.
const NAMES_AT_ONCE: usize = 4;
const NAMES_PER_REPORT: usize = 50;

/// Why a symbol with no use may still be needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reservation {
    Export,
    EntryPoint,
    Override,
    SideEffect,
    Generated,
    Dynamic,
    Unresolved,
}

impl Reservation {
    fn for_doubt(doubt: Doubt) -> Self {
        match doubt {
            Doubt::Unresolved
            | Doubt::Inferred
            | Doubt::Copied
            | Doubt::Built
            | Doubt::ModuleEscapes
            | Doubt::OutOfTime => Self::Unresolved,
            Doubt::Override
            | Doubt::SharedUse
            | Doubt::SameShape
            | Doubt::Rebound
            | Doubt::TwinModule
            | Doubt::Specialization
            | Doubt::SharedCall => Self::Override,
            Doubt::Mocked
            | Doubt::Keyword
            | Doubt::InString
            | Doubt::InTemplate
            | Doubt::InSetting
            | Doubt::InScript
            | Doubt::InExample
            | Doubt::Respelled
            | Doubt::Computed
            | Doubt::AsData
            | Doubt::HandedOn => Self::Dynamic,
        }
    }

    fn for_exposure(exposure: &Exposure) -> Self {
        match exposure {
            Exposure::Exported | Exposure::Published => Self::Export,
            Exposure::EntryPoint | Exposure::Convention(_) | Exposure::Implicit => Self::EntryPoint,
            Exposure::Inherited | Exposure::Dependency(_) | Exposure::Library | Exposure::OnlyOthers => {
                Self::Override
            }
            Exposure::Effects => Self::SideEffect,
            Exposure::Reflected => Self::Dynamic,
            Exposure::Generated => Self::Generated,
        }
    }
}

#[derive(Debug, Clone, Hash)]
pub struct Unused {
    pub symbol: Symbol,
    /// It is certainly dead only without one.
    pub reservation: Option<Reservation>,
    pub doubts: BTreeSet<Doubt>,
}

/// The declarations of one symbol: its overloads, or a getter and its setter.
type Parts = Vec<Suspect>;

/// Returns the unused symbols, the certain ones first, and how many symbols were examined.
pub async fn dead_code(cx: &Context, path: Option<&Path>) -> Result<(Vec<Unused>, usize)> {
    let (mut unused, mut examined, mut total) = (Vec::new(), 0, 0);
    let places = cx.places_under(path).await?;
    for under in places.iter().filter(|place| !place.ancestors().skip(1).any(|dir| places.contains(dir))) {
        let languages =
            Vec::from_iter(cx.languages().filter(|language| method(cx, language) != DeadCode::Unexamined));
        for gap in cx.unexamined(&cx.projects_around(under).await?, vec![under.into()], &languages).await? {
            cx.add_gap(gap);
        }
        for language in languages {
            let scope = cx.scope_around(language, under).await?;
            let symbols = suspects(cx, &scope, under).await?;
            total += symbols.len();
            match sift(cx, &scope, symbols, &mut unused, &mut examined).await {
                Err(_) if cx.is_late() => {}
                other => other?,
            }
        }
    }
    cx.note().count_done(examined, total, "symbols");
    unused.sort_by(|a, b| (a.reservation, &a.symbol.spot).cmp(&(b.reservation, &b.symbol.spot)));
    Ok((unused, examined))
}

fn method(cx: &Context, language: &str) -> DeadCode {
    if cx.traits(language).roles_are_coarse { cx.adapter(language).dead_code() } else { DeadCode::ByVerdicts }
}

async fn suspects(cx: &Context, scope: &Scope, under: &Path) -> Result<Vec<Parts>> {
    let suspects = cx.search(scope, ListSuspects { scope: scope.clone(), under: under.into() }).await?;
    let mut symbols: BTreeMap<_, Parts> = BTreeMap::new();
    for suspect in suspects {
        let Declaration { file, containers, name, position, .. } = suspect.declaration.clone();
        // In those languages no symbol has parts, and a field and a method can share a name.
        let apart = cx.traits(&scope.language).roles_are_coarse.then_some(position);
        symbols.entry((file, containers, name, apart)).or_default().push(suspect);
    }
    Ok(symbols.into_values().collect())
}

async fn sift(
    cx: &Context,
    scope: &Scope,
    mut symbols: Vec<Parts>,
    unused: &mut Vec<Unused>,
    examined: &mut usize,
) -> Result<()> {
    let before = symbols.len();
    let cleared = clear_by_witnesses(cx, &scope.language, &mut symbols).await;
    *examined += before - symbols.len();
    cleared?;
    let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
    symbols
        .into_iter()
        .for_each(|parts| by_name.entry(parts[0].declaration.name.clone()).or_default().push(parts));
    let mut groups = Vec::from_iter(by_name.into_values());
    // If time runs out, it is better to have found all that can be certain, and then the most.
    let may_be_certain = |parts: &Parts| parts.iter().all(|part| part.reach == Reach::Private);
    groups.sort_by_key(|group| (!group.iter().any(may_be_certain), group.len()));
    let (count, start) = (groups.iter().map(Vec::len).sum::<usize>(), *examined);
    let mut verdicts = stream::iter(groups)
        .map(|group| examine_namesakes(cx, scope, group))
        .buffer_unordered(NAMES_AT_ONCE)
        .enumerate();
    while let Some((round, group)) = verdicts.next().await {
        if round % NAMES_PER_REPORT == 0 {
            cx.progress(format!("examined {} of {count} symbols", *examined - start));
        }
        let group = group?;
        *examined += group.len();
        unused.extend(group.into_iter().flatten());
    }
    Ok(())
}

/// Namesakes have the same matches, so where those lead is asked once for all of them.
async fn examine_namesakes(cx: &Context, scope: &Scope, group: Vec<Parts>) -> Result<Vec<Option<Unused>>> {
    let (first, language) = (&group[0][0].declaration, &scope.language);
    let server = cx.server(language, &first.file);
    let mut sources: Option<HashMap<Spot, Vec<(Spot, Role)>>> = None;
    if server.adapter().finds_references_by_definitions() {
        let spots = Vec::from_iter(cx.find_word(scope, &first.name).await?.iter().flat_map(spots_of));
        let roles = cx.classify(&spots).await?.into_iter().map(|syntax| syntax.role);
        let (spots, roles): (Vec<_>, Vec<_>) = spots
            .into_iter()
            .zip(roles)
            .filter(|(_, role)| !matches!(role, Role::Text | Role::Declaration))
            .unzip();
        let sources = sources.insert(HashMap::new());
        for (batch, roles) in spots.chunks(WITNESSES_PER_BATCH).zip(roles.chunks(WITNESSES_PER_BATCH)) {
            for ((spot, role), definition) in batch.iter().zip(roles).zip(server.definitions(batch).await?) {
                for span in definition {
                    sources.entry(span.start).or_default().push((spot.clone(), *role));
                }
            }
        }
    }
    let mut verdicts = Vec::new();
    for parts in &group {
        let declared = parts.iter().map(|part| Spot::from(&part.declaration));
        let leading = Vec::from_iter(declared.filter_map(|own| sources.as_ref()?.get(&own)).flatten());
        let is_used = leading
            .iter()
            .any(|(spot, role)| matches!(role, Role::Name | Role::Member) && !holds(parts, spot));
        let references =
            if sources.is_some() && leading.is_empty() { References::None } else { References::Unknown };
        verdicts.push(if is_used { None } else { examine(cx, language, parts, references).await? });
    }
    Ok(verdicts)
}

/// Takes out each symbol that one of its few likely uses leads to.
async fn clear_by_witnesses(cx: &Context, language: &str, symbols: &mut Vec<Parts>) -> Result<()> {
    for round in 0.. {
        let witness = |parts: &Parts| {
            let all = parts.iter().flat_map(|part| &part.witnesses);
            all.map(|(file, at)| Spot::new(file.as_path(), *at)).filter(|spot| !holds(parts, spot)).nth(round)
        };
        let witnesses = Vec::from_iter(symbols.iter().filter_map(witness).collect::<BTreeSet<_>>());
        if witnesses.is_empty() {
            break;
        }
        let mut landings = HashSet::new();
        for batch in witnesses.chunks(WITNESSES_PER_BATCH) {
            for (from, to) in batch.iter().zip(cx.server(language, &batch[0].file).definitions(batch).await?)
            {
                landings.extend(to.into_iter().map(|span| (from.clone(), span.start)));
            }
        }
        symbols.retain(|parts| {
            let leads_here = |from: Spot| {
                parts.iter().any(|part| landings.contains(&(from.clone(), Spot::from(&part.declaration))))
            };
            !witness(parts).is_some_and(leads_here)
        });
    }
    Ok(())
}

fn holds(parts: &Parts, spot: &Spot) -> bool {
    let mut declarations = parts.iter().map(|part| &part.declaration);
    declarations.any(|own| *own.file == *spot.file && own.extent.contains(&spot.position))
}

async fn examine(
    cx: &Context,
    language: &str,
    parts: &Parts,
    references: References,
) -> Result<Option<Unused>> {
    let first = &parts[0].declaration;
    let target = Target { language: language.into(), spot: first.into(), name: Some(first.name.clone()) };
    let (ledger, has_gaps) =
        match cx.collect(async |cx| ledger_knowing(cx, &target, references).await).await.split(cx) {
            (Err(error), _) if error.code == Code::SymbolNotFound => return Ok(None),
            (Err(error), _) if cx.adapter(language).is_about_an_unbuilt_file(&error) => {
                let reason = "its build constraints keep it from the language server".into();
                cx.note().skip([Skipped { file: first.file.clone(), reason }]);
                return Ok(None);
            }
            (Ok(_), _) if cx.is_late() => return Err(out_of_time()),
            (ledger, gaps) => (ledger?, !gaps.is_empty()),
        };
    let mut reservations = BTreeSet::from_iter(has_gaps.then_some(Reservation::Unresolved));
    let elsewhere: Vec<_> = ledger.uses().into_iter().filter(|spot| !holds(parts, spot)).collect();
    for site in cx.sites(&elsewhere).await? {
        reservations.insert(match (site.role, site.form) {
            (Role::Import, _) | (_, Form::Listed { .. }) => Reservation::Export,
            (Role::Declaration, _) => Reservation::Override,
            _ => return Ok(None),
        });
    }
    reservations.extend(ledger.exposure().iter().map(Reservation::for_exposure));
    reservations.extend(ledger.doubts().into_iter().map(Reservation::for_doubt));
    // The ledger knows the first part, and an overload's may be of another kind.
    let is_reached = parts.iter().any(|part| part.reach != Reach::Private);
    let has_rival = method(cx, language) == DeadCode::WithoutNamesakes && !ledger.of_others().is_empty();
    if reservations.is_empty() && (is_reached || has_rival || is_scattered(cx, parts).await?) {
        reservations.insert(Reservation::Override);
    }
    // A match that may be a use says more than how the symbol is exposed.
    let reservation = reservations.take(&Reservation::Unresolved).or(reservations.first().copied());
    let mut symbol = Symbol::from(first.clone());
    symbol.extent.end =
        parts.iter().map(|part| part.declaration.extent.end).max().unwrap_or(symbol.extent.end);
    Ok(Some(Unused { symbol, reservation, doubts: ledger.doubts() }))
}

/// Deleting from the first part to the last is safe only if nothing else lies between them.
async fn is_scattered(cx: &Context, parts: &Parts) -> Result<bool> {
    let start = Spot::from(&parts[0].declaration);
    let lines = parts
        .windows(2)
        .flat_map(|pair| pair[0].declaration.extent.end.line + 1..pair[1].declaration.extent.start.line);
    let lines: Vec<_> = lines.map(|line| start.moved_to(Position { line, character: 0 })).collect();
    Ok(cx.line_texts(&lines).await?.iter().any(|text| !text.as_str().is_empty()))
}
