//! The names that a doc comment refers to, which the compiler resolves.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::syntactic::words_in;

/// A tag and its reference, which may go on in the next line of the comment.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?: \{@(?:link|linkplain|value) | @(?:see|throws|exception) ) [\s*/]+
            (?<path> [\w$.\#/]+ ) (?: \( (?<parameters> [^(){}@]{0,400} ) \) )?
        | @param [\s*/]+ <? (?<parameter> [\w$]+ )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// In order.
pub fn links(text: &str, comment: Range<usize>) -> Vec<Range<usize>> {
    let (start, body) = (comment.start, &text[comment]);
    if !(body.starts_with("/**") && body.contains('@')) {
        return Vec::new();
    }
    let mut names = Vec::new();
    for found in REFERENCE.captures_iter(body) {
        let range = |name| found.name(name).map(|part| start + part.start()..start + part.end());
        // A web address is no reference, though some write one after `@see`.
        let path = range("path").filter(|path| !text[path.end..].starts_with(':'));
        names.extend(path.into_iter().chain(range("parameter")).flat_map(|part| words_in(text, part)));
        // A parameter may be given a name after its type.
        let is_type = |word: &Range<usize>| {
            let before = text[..word.start].trim_end_matches([' ', '\t', '\r', '\n', '*']);
            before.ends_with(['(', ',', '<', '.']) && !before.ends_with("...")
        };
        names.extend(range("parameters").into_iter().flat_map(|list| words_in(text, list)).filter(is_type));
    }
    names
}
