//! Rewrites valid TypeScript that the grammar rejects. Every offset stays as it was.

use memchr::memchr_iter;

use super::SPELLING;
use super::tokens::{Backward, Forward, is_string, is_word};
use crate::syntax::starts_line;
use crate::words::Word;

/// Whether the word between two runs of tokens is a keyword that the grammar does not expect.
type IsStray = fn(Backward, Forward) -> Option<bool>;

const STRAY_KEYWORDS: [(&str, IsStray); 4] =
    [("in", is_variance), ("out", is_variance), ("accessor", is_modifier), ("type", is_in_star_export)];

pub fn repaired(text: &str, has_jsx: bool) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for (keyword, is_stray) in STRAY_KEYWORDS {
        for found in
            Word::new(keyword, SPELLING).matches(text).filter(|found| text[found.end..].starts_with(' '))
        {
            if is_stray(Backward::new(text, found.start), Forward::new(text, found.end)) == Some(true) {
                bytes[found].fill(b' ');
            }
        }
    }
    if !has_jsx {
        for at in memchr_iter(b'<', text.as_bytes()).filter(|&at| starts_unseparated_signature(text, at)) {
            bytes[at - 1] = b';';
        }
    }
    bytes
}

/// `<in out T>`
fn is_variance(mut before: Backward, mut after: Forward) -> Option<bool> {
    let name = after.token()?;
    let follows = is_word(name) && (name == "out" || matches!(after.token()?, "," | ">" | "=" | "extends"));
    Some(follows && before.token().is_none_or(|token| matches!(token, "<" | "," | "in" | "const")))
}

/// `static accessor a = 1`
fn is_modifier(_: Backward, mut after: Forward) -> Option<bool> {
    let name = after.token()?;
    let is_operator =
        matches!(name, "in" | "of" | "as" | "is" | "instanceof" | "satisfies" | "extends" | "from");
    Some(
        name == "#"
            || ((is_word(name) || is_string(name))
                && !is_operator
                && matches!(after.token()?, "=" | ":" | ";")),
    )
}

/// `export type * from`
fn is_in_star_export(mut before: Backward, mut after: Forward) -> Option<bool> {
    Some(after.token()? == "*" && before.token()? == "export")
}

/// A generic call signature on a new line, which the grammar takes for the last type's arguments.
fn starts_unseparated_signature(text: &str, at: usize) -> bool {
    if !text[..at].ends_with([' ', '\t'])
        || !starts_line(text, at)
        || text[at + 1..].starts_with([' ', '=', '<'])
    {
        return false;
    }
    let mut before = Backward::new(text, at);
    before.token().is_some_and(|token| match token {
        ">" => before.token() != Some("="),
        _ => is_word(token) || is_string(token) || matches!(token, ")" | "]" | "}"),
    })
}
