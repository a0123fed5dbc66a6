//! Each server's ways, kept from the rest: an adapter turns its answers into clean facts.

mod clangd;
mod gopls;
mod hierarchy;
mod rust_analyzer;
mod ty;
mod typescript;

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;
use lsp::Dialect;
use messages::inspect::Scope;
use messages::ledger::Sort;
use protocol::Result;

use crate::Spot;
use crate::server::Server;
use crate::spot::Span;

/// A member, for finding its relatives.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub scope: &'a Scope,
    pub name: &'a str,
    pub declarations: &'a BTreeSet<Spot>,
}

/// What it means when a server's rename changes a name that is not among the symbol's references.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strays {
    /// The server knows something that the ledger does not.
    Doubted,
    /// They must share the name, as the implementations of an interface's method do.
    Kin,
    /// It takes namesakes for references, and the ledger knows better.
    Mistaken,
}

/// The defaults suit a server that does just what the protocol says.
pub(crate) trait Adapter: Sync {
    /// Narrows definitions to the names that they declare.
    fn trim<'a>(&'a self, _: &'a Server, _: Vec<&'a mut Span>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Takes from the definitions of some spots what only tells which code a call there would run.
    fn drop_called<'a>(
        &'a self,
        _: &'a Server,
        _: &'a [Spot],
        _definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// The declarations of the names at some spots, with nothing guessed or added.
    fn sure_definitions<'a>(
        &'a self,
        server: &'a Server,
        spots: &'a [Spot],
        _: Sort,
    ) -> BoxFuture<'a, Result<Vec<Vec<Span>>>> {
        Box::pin(server.definitions(spots))
    }

    /// The references without those that are not the symbol's.
    fn sure_references<'a>(
        &'a self,
        _: &'a Server,
        _declarations: &'a BTreeSet<Spot>,
        hits: BTreeSet<Spot>,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async { Ok(hits) })
    }

    /// The members of a name that would override a member or be overridden by it, where the server keeps those apart.
    fn relatives<'a>(
        &'a self,
        _: &'a Server,
        _: Member<'a>,
        _name: &'a str,
    ) -> BoxFuture<'a, Result<BTreeSet<Spot>>> {
        Box::pin(async { Ok(BTreeSet::new()) })
    }

    /// Whether it finds references only in the projects of open files.
    fn searches_only_what_is_open(&self) -> bool {
        true
    }

    /// Whether it takes the top-level names of all files that import nothing for one scope.
    fn joins_scripts(&self) -> bool {
        false
    }

    /// Whether the definition of a call leaves out the other methods that it may run, where its receiver is a union.
    fn hides_union_methods(&self) -> bool {
        false
    }

    /// Whether a word that a definition leads to names its symbol.
    fn is_name(&self, _word: &str) -> bool {
        true
    }

    fn strays(&self) -> Strays {
        Strays::Doubted
    }
}

struct Plain;

impl Adapter for Plain {}

impl Server<'_> {
    pub(crate) fn adapter(&self) -> &'static dyn Adapter {
        match self.cx.traits(&self.language).adapter {
            None => &Plain,
            Some(Dialect::Typescript) => &typescript::TypeScript,
            Some(Dialect::Ty) => &ty::Ty,
            Some(Dialect::Gopls) => &gopls::Gopls,
            Some(Dialect::RustAnalyzer) => &rust_analyzer::RustAnalyzer,
            Some(Dialect::Clangd) => &clangd::Clangd,
        }
    }
}
