//! The tree-sitter grammars, with their ready-made queries.

use std::path::Path;

use super::{bash, cpp, csharp, go, has_extension, java, php, python, ruby, rust, typescript};

pub static GRAMMARS: [&Grammar; 13] = [
    &typescript::grammar::TYPESCRIPT,
    &typescript::grammar::TSX,
    &typescript::grammar::JAVASCRIPT,
    &python::grammar::GRAMMAR,
    &go::GRAMMAR,
    &rust::GRAMMAR,
    &cpp::C,
    &cpp::CPP,
    &java::GRAMMAR,
    &csharp::GRAMMAR,
    &ruby::GRAMMAR,
    &php::GRAMMAR,
    &bash::GRAMMAR,
];

/// In the order of [`Queries::in_order`].
pub const READY_MADE: [&str; 4] = ["functions", "classes", "imports", "calls"];

pub struct Grammar {
    /// Its own name, then others that select it too.
    pub names: &'static [&'static str],
    pub extensions: &'static [&'static str],
    pub language: fn() -> tree_sitter::Language,
    pub queries: Queries,
}

pub struct Queries {
    pub functions: &'static str,
    /// Also the language's other kinds of named type. Empty if it has none.
    pub classes: &'static str,
    pub imports: &'static str,
    pub calls: &'static str,
}

impl Queries {
    pub fn in_order(&self) -> [&'static str; 4] {
        [self.functions, self.classes, self.imports, self.calls]
    }
}

/// The first grammar that claims a file.
pub fn grammar_for(path: &Path) -> Option<&'static Grammar> {
    GRAMMARS.into_iter().find(|grammar| has_extension(path, grammar.extensions))
}
