//! Eclipse JDT LS.

mod family;
mod lineage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use family::{Family, Part};
use futures_util::future::BoxFuture;
use lsp_types::Hover;
use messages::inspect::Role;
use messages::ledger::{Profile, Sort, Usage};
use protocol::position::{byte_offset, lines, utf16_len};
use protocol::{Position, Result};
use serde_json::{Value, json};

use super::{Adapter, Member};
use crate::ledger::Exposure;
use crate::server::{Server, at};
use crate::spot::{Span, split_at};
use crate::{Spot, hover};

pub struct Jdtls;

impl Adapter for Jdtls {
    /// Just after `::`, it answers for the interface that the reference implements.
    fn aim<'a>(
        &'a self,
        server: &'a Server,
        calls: Vec<(&'a Path, &'a mut Value)>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let placed = calls.into_iter().filter_map(|(file, params)| {
                let position: Position = serde_json::from_value(params.get("position")?.clone()).ok()?;
                Some((Spot::new(file, position), params))
            });
            let (spots, params): (Vec<_>, Vec<_>) = placed.unzip();
            for ((spot, params), excerpt) in spots.iter().zip(params).zip(server.cx.excerpts(&spots).await?) {
                let Position { line, character } = spot.position;
                let excerpt = excerpt.ok().flatten();
                let before = match server.overlay.iter().find(|(file, _)| **file == *spot.file) {
                    Some((_, text)) => {
                        lines(text).nth(line as usize).map(|it| &it[..byte_offset(it, character)])
                    }
                    None => excerpt.as_ref().map(|excerpt| split_at(excerpt, spot.position).0),
                };
                if before.is_some_and(|before| before.ends_with("::")) {
                    params["position"] = json!(Position { line, character: character + 1 });
                }
            }
            Ok(())
        })
    }

    /// A reference to a class spans its package too.
    fn name_in(&self, hit: Span, member: Member) -> Spot {
        let character = hit.end.character.saturating_sub(utf16_len(member.name));
        if member.profile.sort == Sort::Class {
            hit.start.moved_to(Position { character, ..hit.end })
        } else {
            hit.start
        }
    }

    /// Some of its references start before the name, as `new A()` does, and some spell none. It also keeps
    /// apart declarations that must share a name. A match that is dropped here is judged by its definition.
    fn sure_references<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        hits: BTreeSet<Spot>,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            let (cx, hits) = (server.cx, Vec::from_iter(hits));
            let (words, family) =
                tokio::try_join!(cx.words_at(&hits), Family::part(server, member, Part::Same))?;
            let (named, unnamed): (Vec<_>, Vec<_>) =
                hits.into_iter().zip(words).partition(|(_, word)| word.as_deref() == Some(member.name));
            let mut sure = BTreeSet::from_iter(named.into_iter().map(|(hit, _)| hit).chain(family));
            if member.profile.constructs.is_some() {
                // `this(…)` and `super(…)` call it, and so does an heir that has neither.
                let spots = Vec::from_iter(unnamed.iter().map(|(hit, _)| hit.clone()));
                let calls =
                    unnamed.into_iter().zip(cx.classify(&spots).await?).filter(|((_, word), syntax)| {
                        matches!(word.as_deref(), Some("this" | "super")) || syntax.role == Role::Declaration
                    });
                sure.extend(calls.map(|((hit, _), _)| hit));
            }
            Ok(sure)
        })
    }

    fn weigh_definitions<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        spots: &'a [Spot],
        definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            if member.declarations.is_empty() {
                return Ok(());
            }
            find_in_libraries(server, member, spots, definitions).await?;
            drop_guesses(server, member, spots, definitions).await
        })
    }

    fn relatives<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        name: &'a str,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            match name == member.name {
                true => Family::part(server, member, Part::Likely).await,
                false => Family::rivals(server, member, name).await,
            }
        })
    }

    fn exposure<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
    ) -> BoxFuture<'a, Result<Option<Exposure>>> {
        Box::pin(async move {
            if !Family::part(server, member, Part::OverridesLibrary).await?.is_empty() {
                return Ok(Some(Exposure::Library));
            }
            let bases = Family::part(server, member, Part::UnknownBases).await?;
            Ok(bases.first().map(|base| {
                let place = server.cx.describe(base);
                Exposure::Convention(format!(
                    "the server cannot tell whether the base at {place} declares it too"
                ))
            }))
        })
    }

    /// Its own list of callers places each at the call, and misses those that reach a method through an heir.
    fn calls_among<'a>(
        &'a self,
        server: &'a Server,
        function: &'a Spot,
        uses: &'a BTreeSet<Spot>,
    ) -> BoxFuture<'a, Result<Option<(Vec<Spot>, usize)>>> {
        Box::pin(async move {
            let (cx, spots) = (server.cx, Vec::from_iter(uses.iter().cloned()));
            let own = cx.profiles(std::slice::from_ref(function), false).await?.pop().unwrap_or_default();
            let (mut calls, mut others) = (Vec::new(), 0);
            for (spot, site) in spots.iter().zip(cx.sites(&spots).await?) {
                match (site.role, site.usage) {
                    (
                        Role::Name | Role::Member,
                        Some(Usage::Constructor(_) | Usage::Method(_) | Usage::AnyMethod) | None,
                    ) => {
                        calls.push(spot.clone());
                    }
                    (Role::Name | Role::Member, _) => others += 1,
                    _ => {}
                }
            }
            let calls = family::that_may_run(server, function, &own, calls).await?;
            Ok(Some((calls, others)))
        })
    }

    /// It adds the parameters and the result, as in `add(int) : void`.
    fn plain_name<'a>(&self, name: &'a str) -> &'a str {
        name.split(['(', '<']).next().unwrap_or(name)
    }

    /// The last paragraph names its scratch project, or the library.
    fn plain_hover(&self, hover: String) -> String {
        match source_of(&hover).filter(|source| is_source_file(source)) {
            Some(source) => hover.trim_end().trim_end_matches(source).into(),
            None => hover,
        }
    }

    fn searches_only_what_is_open(&self) -> bool {
        false
    }

    /// It joins the edits of a file into one, and fails on a record's component.
    fn respells(&self) -> bool {
        false
    }

    /// Its outline has the package for a symbol, and no anonymous class.
    fn outlines(&self) -> bool {
        false
    }

    fn parts_overloads(&self) -> bool {
        true
    }

    fn dead_code(&self) -> super::DeadCode {
        super::DeadCode::ByVerdicts
    }
}

fn source_of(hover: &str) -> Option<&str> {
    hover.trim_end().lines().next_back().filter(|line| line.starts_with("Source: "))
}

fn is_source_file(source: &str) -> bool {
    source.contains("](file:") && source.contains(".java")
}

/// What a library declares has no definition, and only its hover tells it from what is unresolved. This gives the
/// signature of each such name.
async fn in_libraries(server: &Server<'_>, spots: &[Spot]) -> Result<Vec<Option<String>>> {
    // The memo keeps spans, so a signature is kept as the path of one.
    const QUESTION: &str = "library";
    let unasked = Vec::from_iter(spots.iter().filter(|spot| server.recall(QUESTION, spot).is_none()));
    if !unasked.is_empty() {
        let calls = unasked.iter().map(|spot| at(spot)).collect();
        let answers = server.batch::<Option<Hover>>("textDocument/hover", calls, Vec::new()).await?;
        let learned = unasked.into_iter().zip(answers.results).filter_map(|(spot, answer)| {
            let hover = hover::contents(answer.ok()?);
            let is_compiled = source_of(&hover).is_some_and(|source| !is_source_file(source));
            let signature = hover.lines().nth(1).filter(|_| is_compiled);
            Some((spot.clone(), Vec::from_iter(signature.map(nowhere))))
        });
        server.remember(QUESTION, learned);
    }
    let signature =
        |spot| Some(server.recall(QUESTION, spot)?.pop()?.start.file.to_string_lossy().into_owned());
    Ok(spots.iter().map(signature).collect())
}

/// A place in no file.
fn nowhere(label: &str) -> Span {
    Span { start: Spot::new(Path::new(label), Position::default()), end: Position::default() }
}

async fn find_in_libraries(
    server: &Server<'_>,
    member: Member<'_>,
    spots: &[Spot],
    definitions: &mut [Vec<Span>],
) -> Result<()> {
    let lost = spots.iter().zip(definitions).filter(|(_, definition)| definition.is_empty());
    let (spots, definitions): (Vec<_>, Vec<_>) = lost.map(|(spot, it)| (spot.clone(), it)).unzip();
    let Profile { qualifier, owner, .. } = member.profile;
    let holder = qualifier.as_ref().or(owner.as_ref().and_then(|owner| owner.name.as_ref()));
    for (definition, signature) in definitions.into_iter().zip(in_libraries(server, &spots).await?) {
        // A jar may be a build of the workspace's own code.
        let may_be_ours = |signature: &String| {
            let without_arguments =
                String::from_iter(signature.split('<').map(|part| part.rsplit('>').next().unwrap_or(part)));
            holder.is_some_and(|holder| without_arguments.contains(&format!("{holder}.{}", member.name)))
        };
        definition.extend(signature.filter(|it| !may_be_ours(it)).map(|_| nowhere("library")));
    }
    Ok(())
}

/// Where an argument's type is unknown, it guesses which overload is called. Its references hold no such guess.
async fn drop_guesses(
    server: &Server<'_>,
    member: Member<'_>,
    spots: &[Spot],
    definitions: &mut [Vec<Span>],
) -> Result<()> {
    let overloads = Family::part(server, member, Part::Overloads).await?;
    if overloads.is_empty() || member.profile.sort != Sort::Method {
        return Ok(());
    }
    let family = Family::part(server, member, Part::Same).await?;
    let mut references = BTreeMap::new();
    for ((spot, definition), site) in spots.iter().zip(definitions).zip(server.cx.sites(spots).await?) {
        let Some(landing) = definition.first().map(|span| span.start.clone()) else { continue };
        let is_call = matches!(site.usage, Some(Usage::Method(1..) | Usage::Constructor(1..)))
            && site.role != Role::Declaration;
        let is_contested = overloads.contains(&landing)
            || family.contains(&landing)
            || member.declarations.contains(&landing);
        if !is_call || !is_contested {
            continue;
        }
        if !references.contains_key(&landing) {
            let found = match server.recall("references", &landing) {
                Some(known) => known,
                None => server.references(&landing, Vec::new()).await?,
            };
            server.remember("references", [(landing.clone(), found.clone())]);
            references.insert(landing.clone(), BTreeSet::from_iter(found));
        }
        // A method's reference starts at its name, and a constructor's at or before `new`.
        let mut before = references[&landing]
            .range(..=Span { start: spot.clone(), end: Position { line: u32::MAX, character: 0 } });
        let is_confirmed = before.next_back().is_some_and(|hit| {
            let is_around = hit.start.file == spot.file && spot.position < hit.end;
            hit.start == *spot || (is_around && matches!(site.usage, Some(Usage::Constructor(_))))
        });
        if !is_confirmed {
            definition.clear();
        }
    }
    Ok(())
}
