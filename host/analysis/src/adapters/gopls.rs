//! gopls.

use futures_util::future::BoxFuture;
use protocol::Result;

use super::{Adapter, DeadCode, Strays};
use crate::Spot;
use crate::server::{Server, at, spans_of};
use crate::spot::Span;

pub struct Gopls;

impl Adapter for Gopls {
    /// From a function without a body, it leads to the assembly that has one.
    fn keep_declarations<'a>(
        &'a self,
        _: &'a Server,
        spots: &'a [Spot],
        definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        for (spot, definition) in spots.iter().zip(definitions) {
            if definition.iter().any(|span| span.start.file.extension().is_some_and(|it| it == "s")) {
                *definition = vec![Span { start: spot.clone(), end: spot.position }];
            }
        }
        Box::pin(async { Ok(()) })
    }

    /// Its rename joins an interface and a type only where the declaring package assigns one to the other. It
    /// misses another package's assignment, and a test at run time, as `fmt` makes for `String`.
    fn kin<'a>(
        &'a self,
        server: &'a Server,
        method: &'a Spot,
        name: &'a str,
    ) -> BoxFuture<'a, Result<Vec<Spot>>> {
        Box::pin(async move {
            let answers = server.batch("textDocument/implementation", vec![at(method)], Vec::new()).await?;
            let spans =
                answers.results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flat_map(spans_of);
            let spots = Vec::from_iter(spans.map(|span| span.start));
            let words = server.cx.words_at(&spots).await?;
            let namesakes = spots.into_iter().zip(words).filter(|(_, word)| word.as_deref() == Some(name));
            Ok(namesakes.map(|(spot, _)| spot).collect())
        })
    }

    fn is_about_an_unbuilt_file(&self, error: &protocol::Error) -> bool {
        error.message.contains("no package metadata")
    }

    fn dead_code(&self) -> DeadCode {
        DeadCode::WithoutNamesakes
    }

    fn strays(&self) -> Strays {
        Strays::Kin
    }
}
