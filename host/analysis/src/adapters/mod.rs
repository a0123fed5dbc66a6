//! Each server's ways, kept from the rest: an adapter turns its answers into clean facts.

mod clangd;
mod gopls;
pub(crate) mod hierarchy;
mod jdtls;
mod rust_analyzer;
mod ty;
mod typescript;

use std::collections::BTreeSet;
use std::path::Path;

use futures_util::future::BoxFuture;
use lsp::Dialect;
use messages::inspect::Scope;
use messages::ledger::{Profile, Sort};
use protocol::Result;
use serde_json::Value;

use crate::ledger::Exposure;
use crate::server::Server;
use crate::spot::Span;
use crate::{Context, Spot};

/// A symbol, for finding its relatives.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub scope: &'a Scope,
    pub name: &'a str,
    pub declarations: &'a BTreeSet<Spot>,
    pub profile: &'a Profile,
}

/// What it takes to be certain that a symbol is unused, in a language whose roles are coarse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DeadCode {
    Unexamined,
    /// No code may name a namesake either. The server sees one build, and another may mean the symbol there. An
    /// interface may also need a method that nothing calls.
    WithoutNamesakes,
    ByVerdicts,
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

/// The uses of a function that call it, and the number of those that do not.
type CallsAndOthers = (Vec<Spot>, usize);

/// The defaults suit a server that does just what the protocol says.
pub(crate) trait Adapter: Sync {
    /// Moves the positions of some calls to where the server understands them.
    fn aim<'a>(&'a self, _: &'a Server, _calls: Vec<(&'a Path, &'a mut Value)>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Narrows definitions to the names that they declare.
    fn trim<'a>(&'a self, _: &'a Server, _: Vec<&'a mut Span>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Makes the definitions of some spots their names' own declarations: not an import on the way to them, nor
    /// the code that a call there would run.
    fn keep_declarations<'a>(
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

    /// Takes out the definitions that the server could have mistaken for a symbol's, or the symbol's for them,
    /// and fills in those that it knows to lie elsewhere.
    fn weigh_definitions<'a>(
        &'a self,
        _: &'a Server,
        _: Member<'a>,
        _: &'a [Spot],
        _definitions: &'a mut [Vec<Span>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Where the name stands in one of a symbol's references.
    fn name_in(&self, hit: Span, _: Member) -> Spot {
        hit.start
    }

    /// The references without those that are not the symbol's, and with the declarations that are one with it.
    fn sure_references<'a>(
        &'a self,
        _: &'a Server,
        _: Member<'a>,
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

    /// The methods that are tied to one by its name alone, and that the server's rename may leave.
    fn kin<'a>(
        &'a self,
        _: &'a Server,
        _method: &'a Spot,
        _name: &'a str,
    ) -> BoxFuture<'a, Result<Vec<Spot>>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// How a library that has no source may reach a member.
    fn exposure<'a>(&'a self, _: &'a Server, _: Member<'a>) -> BoxFuture<'a, Result<Option<Exposure>>> {
        Box::pin(async { Ok(None) })
    }

    /// The calls among a function's uses, and how many others there are, if the server is not to be asked for them.
    fn calls_among<'a>(
        &'a self,
        _: &'a Server,
        _function: &'a Spot,
        _uses: &'a BTreeSet<Spot>,
    ) -> BoxFuture<'a, Result<Option<CallsAndOthers>>> {
        Box::pin(async { Ok(None) })
    }

    /// A function's name in a call hierarchy, without what the server adds to it.
    fn plain_name<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    fn plain_hover(&self, hover: String) -> String {
        hover
    }

    /// Whether a rename takes its edits from the server. Otherwise the new name just replaces the old.
    fn respells(&self) -> bool {
        true
    }

    /// Whether its outline of a file adds anything to the inspector's.
    fn outlines(&self) -> bool {
        true
    }

    /// Whether functions of one name in one class are separate symbols.
    fn parts_overloads(&self) -> bool {
        false
    }

    /// Whether an error only says that no build of the server's includes the file.
    fn is_about_an_unbuilt_file(&self, _: &protocol::Error) -> bool {
        false
    }

    fn dead_code(&self) -> DeadCode {
        DeadCode::Unexamined
    }

    /// Whether it finds references only in the projects of open files.
    fn searches_only_what_is_open(&self) -> bool {
        true
    }

    /// Whether a symbol's references are just the matches of its name whose definitions lead to it.
    fn finds_references_by_definitions(&self) -> bool {
        false
    }

    /// Whether it takes the top-level names of all files that import nothing for one scope.
    fn joins_scripts(&self) -> bool {
        false
    }

    /// Whether the definition of a call leaves out the other methods that it may run, where its receiver is a union.
    fn hides_union_methods(&self) -> bool {
        false
    }

    /// Whether a key in a literal leads to the member of the type that is expected in its place.
    fn types_keys_by_their_place(&self) -> bool {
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
        self.cx.adapter(&self.language)
    }
}

impl Context {
    pub(crate) fn adapter(&self, language: &str) -> &'static dyn Adapter {
        match self.traits(language).adapter {
            None => &Plain,
            Some(Dialect::Typescript) => &typescript::TypeScript,
            Some(Dialect::Ty) => &ty::Ty,
            Some(Dialect::Gopls) => &gopls::Gopls,
            Some(Dialect::RustAnalyzer) => &rust_analyzer::RustAnalyzer,
            Some(Dialect::Clangd) => &clangd::Clangd,
            Some(Dialect::Jdtls) => &jdtls::Jdtls,
        }
    }
}
