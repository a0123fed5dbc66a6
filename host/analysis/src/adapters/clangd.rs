//! clangd.

use futures_util::future::BoxFuture;
use messages::ledger::Sort;
use protocol::Result;
use serde::de::IgnoredAny;

use super::{Adapter, Strays};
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

    fn strays(&self) -> Strays {
        Strays::Kin
    }
}
