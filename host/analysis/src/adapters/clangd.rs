//! clangd.

use futures_util::future::BoxFuture;
use messages::ledger::Sort;
use protocol::Result;
use serde::de::IgnoredAny;

use super::{Adapter, Member, Strays};
use crate::Spot;
use crate::server::{Server, at};
use crate::spot::Span;

pub struct Clangd;

impl Adapter for Clangd {
    /// In code that it has not compiled, its definitions go by name. There it has no hover.
    fn sure_definitions<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        _: Sort,
    ) -> BoxFuture<'a, Result<Vec<Vec<Span>>>> {
        Box::pin(async move {
            let mut definitions = server.definitions(spots).await?;
            if !spots.is_empty() {
                let calls = spots.iter().map(at).collect();
                let hovers =
                    server.batch::<Option<IgnoredAny>>("textDocument/hover", calls, Vec::new()).await?;
                let guesses = definitions
                    .iter_mut()
                    .zip(hovers.results)
                    .filter(|(_, hover)| !matches!(hover, Ok(Some(_))));
                guesses.for_each(|(definition, _)| definition.clear());
            }
            Ok(definitions)
        })
    }

    /// From `.a` in `.a.b = 1`, or from a name in an attribute, it leads to what stands beside it.
    fn weigh_definitions<'a>(
        &'a self,
        server: &'a Server,
        _: Member<'a>,
        spots: &'a [Spot],
        definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let landings = Vec::from_iter(definitions.iter().flatten().map(|span| span.start.clone()));
            let (asked, found) = tokio::try_join!(server.cx.words_at(spots), server.cx.words_at(&landings))?;
            let mut found = found.into_iter();
            for (definition, name) in definitions.iter_mut().zip(asked) {
                definition.retain(|_| found.next().flatten().is_none_or(|word| Some(word) == name));
            }
            Ok(())
        })
    }

    fn strays(&self) -> Strays {
        Strays::Kin
    }
}
