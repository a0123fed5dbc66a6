//! Chooses the grammar for a file, and the text that it is given.

use std::path::Path;

use tree_sitter::Tree;
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use super::{components, repair, vue};
use crate::language::has_extension;
use crate::syntax;

pub fn parse(path: &Path, text: &str) -> Option<Tree> {
    if vue::is_component(path) {
        let (code, has_jsx) = vue::scripts(text);
        return parse_code(&code, has_jsx);
    }
    if let Some(kind) = components::Kind::of(path) {
        return parse_code(&components::code(kind, text), false);
    }
    parse_code(text, !has_extension(path, &["ts", "mts", "cts"]))
}

fn parse_code(text: &str, has_jsx: bool) -> Option<Tree> {
    // JSX and `<T>value` casts exclude each other.
    let grammar = if has_jsx { LANGUAGE_TSX } else { LANGUAGE_TYPESCRIPT };
    syntax::parse(&grammar.into(), repair::repaired(text, has_jsx))
}
