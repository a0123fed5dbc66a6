//! The planners, on text alone.

mod behaviour;
mod extract;
mod inline;
mod relocate;

use std::path::Path;

use glovebox_reshape::{Dialect, Result, Source};

fn parse(path: impl AsRef<Path>, text: &str) -> Result<Source> {
    let (language, dialect) = match path.as_ref().extension().unwrap().to_str().unwrap() {
        "py" => (tree_sitter_python::LANGUAGE, Dialect::Python),
        "ts" => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, Dialect::TypeScript),
        "tsx" => (tree_sitter_typescript::LANGUAGE_TSX, Dialect::TypeScript),
        _ => (tree_sitter_javascript::LANGUAGE, Dialect::JavaScript),
    };
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.into()).unwrap();
    Source::new(text.into(), &parser.parse(text, None).unwrap(), dialect)
}

/// Asserts a refusal whose reason holds some words.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let reason = result.expect_err(words).0;
    assert!(reason.contains(words), "wanted {words:?} in {reason:?}");
}
