//! ty.

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;
use protocol::Result;
use protocol::position::utf16_len;

use super::{Adapter, Member, Strays, hierarchy};
use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

const ROOT_CLASS: &str = "object";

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

    /// In the declaring file it takes a dependency's namesake for a reference, as `set[int]` beside a method `set`.
    fn sure_references<'a>(
        &'a self,
        server: &'a Server,
        Member { declarations, .. }: Member<'a>,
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
            if let Some(known) = own.and_then(|own| server.recall("family", own)) {
                return Ok(known.into_iter().map(|span| span.start).collect());
            }
            let family = hierarchy::relatives(server, member, name, ROOT_CLASS).await?;
            let spans =
                family.iter().map(|start| Span { end: start.position, start: start.clone() }).collect();
            server.remember("family", own.map(|own| (own.clone(), spans)));
            Ok(family)
        })
    }

    /// It searches its whole project, and each file that is opened costs it more than the last.
    fn searches_only_what_is_open(&self) -> bool {
        false
    }

    fn strays(&self) -> Strays {
        Strays::Mistaken
    }
}
