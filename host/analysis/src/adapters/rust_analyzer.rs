//! rust-analyzer.

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;
use protocol::Result;

use super::{Adapter, DeadCode, Member};
use crate::Spot;
use crate::server::Server;

pub struct RustAnalyzer;

impl Adapter for RustAnalyzer {
    fn dead_code(&self) -> DeadCode {
        DeadCode::WithoutNamesakes
    }

    /// From a member of an `impl`, its declaration leads to the trait's.
    fn relatives<'a>(
        &'a self,
        server: &'a Server,
        member: Member<'a>,
        name: &'a str,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async move {
            let mut family = BTreeSet::new();
            for own in member.declarations.iter().filter(|_| name == member.name) {
                let above = server.spans("textDocument/declaration", own, Vec::new()).await?;
                for above in above.into_iter().map(|span| span.start).filter(|above| above != own) {
                    // The trait's member has the other implementations among its references.
                    if server.cx.is_own(&server.language, &above.file) {
                        family.extend(
                            server.references(&above, Vec::new()).await?.into_iter().map(|span| span.start),
                        );
                    }
                    family.insert(above);
                }
            }
            Ok(&family - member.declarations)
        })
    }
}
