//! Parses a script, within limits that keep the time linear.

use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

const MAX_SOURCE_BYTES: usize = 256 * 1024;
/// The grammar takes quadratic time over an unfinished pipeline.
const MAX_BARS: usize = 1000;

pub(super) fn fits(source: &str) -> bool {
    source.len() <= MAX_SOURCE_BYTES && source.matches('|').count() <= MAX_BARS
}

/// Gives up where recovery from errors takes more steps than any honest script of that size, and
/// soon after the first error unless it `recovers`.
pub(super) fn parse(source: &str, grammar: &Language, recovers: bool) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let mut checks_left = source.len() / 8 + 100;
    let mut progress = |state: &ParseState| {
        checks_left = checks_left.saturating_sub(1);
        if checks_left == 0 || !recovers && state.has_error() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    // The lexer may read to the end for each token, so the bytes that it is given are counted too.
    let mut chunks_left = source.len() * 4 + 1000;
    let mut chunk = |offset: usize, _| {
        chunks_left = chunks_left.saturating_sub(1);
        let rest = source.as_bytes().get(offset..).filter(|_| chunks_left > 0).unwrap_or_default();
        &rest[..rest.len().min(64)]
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut chunk, None, Some(options)).filter(|_| chunks_left > 0)
}
