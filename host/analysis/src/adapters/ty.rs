//! ty.

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;
use messages::inspect::{FindWordIn, Role};
use messages::ledger::Site;
use protocol::Result;
use protocol::position::utf16_len;

use super::hierarchy::{self, Hierarchy};
use super::{Adapter, Member, Strays};
use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

const HIERARCHY: Hierarchy = Hierarchy::Served { root_class: "object" };

pub struct Ty;

impl Adapter for Ty {
    /// For `self.a = 1`, its definition spans `self.a`.
    fn trim<'a>(&'a self, server: &'a Server, mut spans: Vec<&'a mut Span>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            spans.retain(|span| span.end.line == span.start.position.line);
            spans.sort();
            let starts: Vec<_> = spans.iter().map(|span| span.start.clone()).collect();
            for (span, excerpt) in spans.into_iter().zip(server.cx.excerpts(&starts).await?) {
                let Ok(Some(excerpt)) = excerpt else { continue };
                let last = server
                    .cx
                    .words(&span.start.file, &excerpt)
                    .find(|(column, word)| column + utf16_len(word) == span.end.character);
                span.start.position.character =
                    last.map_or(0, |(column, _)| column).max(span.start.position.character);
            }
            Ok(())
        })
    }

    /// In a class's body, it leads from the second name in `limit = limit` to the first, and not to the module's.
    fn keep_declarations<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            for (spot, definition) in spots.iter().zip(definitions) {
                let near = definition.first().filter(|it| it.start.file == spot.file && it.start != *spot);
                let Some(landing) = near.filter(|it| it.start.position.character > 0) else { continue };
                let sites = server.cx.sites(&[spot.clone(), landing.start.clone()]).await?;
                if reads_module_s_name(&sites[0]) && sites[1].variable.is_some_and(|it| it.scope != 0) {
                    *definition = module_s_binding(server, spot).await?;
                }
            }
            Ok(())
        })
    }

    /// In the declaring file it takes a dependency's namesake for a reference, as `set[int]` beside a method `set`.
    fn sure_references<'a>(
        &'a self,
        server: &'a Server,
        Member { declarations, profile, .. }: Member<'a>,
        mut hits: BTreeSet<Spot>,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            let is_own = |spot: &Spot| server.cx.is_own(&server.language, &spot.file);
            let is_beside = |hit: &&Spot| {
                declarations.iter().any(|own| own.file == hit.file)
                    && !declarations.contains(hit)
                    && is_own(hit)
            };
            let suspects: Vec<_> = hits.iter().filter(is_beside).cloned().collect();
            if profile.sort.is_member() {
                let sites = suspects.iter().zip(server.cx.sites(&suspects).await?);
                sites.filter(|(_, site)| reads_module_s_name(site)).for_each(|(hit, _)| _ = hits.remove(hit));
            }
            for (hit, definition) in suspects.iter().zip(server.definitions(&suspects).await?) {
                let is_foreign = |span: &Span| !is_own(&span.start) && !hits.contains(&span.start);
                if !definition.is_empty() && definition.iter().all(is_foreign) {
                    hits.remove(hit);
                }
            }
            Ok(hits)
        })
    }

    /// It takes an override for another symbol.
    fn relatives<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        name: &'a str,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            let own = member.declarations.first().filter(|_| name == member.name);
            if let Some(known) = own.and_then(|own| server.recall_spots("family", own)) {
                return Ok(known.into_iter().collect());
            }
            let family = hierarchy::relatives(server, member, name, HIERARCHY).await?;
            own.into_iter().for_each(|own| server.remember_spots("family", own, &family));
            Ok(family)
        })
    }

    /// It searches its whole project, and each file that is opened costs it more than the last.
    fn searches_only_what_is_open(&self) -> bool {
        false
    }

    fn finds_references_by_definitions(&self) -> bool {
        true
    }

    fn strays(&self) -> Strays {
        Strays::Mistaken
    }
}

fn reads_module_s_name(site: &Site) -> bool {
    site.role == Role::Name && site.variable.is_some_and(|it| it.scope == 0)
}

/// The definition of what a module binds under the name at a spot. A builtin has none.
async fn module_s_binding(server: &Server<'_>, spot: &Spot) -> Result<Vec<Span>> {
    let word = server.cx.words_at(std::slice::from_ref(spot)).await?.pop().flatten().unwrap_or_default();
    let places = server.cx.inspect(&FindWordIn { file: spot.file.to_path_buf(), word }).await?;
    let spots = Vec::from_iter(places.into_iter().map(|at| spot.moved_to(at)));
    let binds = |site: &Site| site.role != Role::Name && site.variable.is_some_and(|it| it.scope == 0);
    match server.cx.sites(&spots).await?.iter().position(binds) {
        Some(index) => server.definition(&spots[index]).await,
        None => Ok(Vec::new()),
    }
}
