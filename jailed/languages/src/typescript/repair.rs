//! Rewrites valid TypeScript that the grammar rejects. Every offset stays as it was.

use memchr::{memchr, memchr_iter};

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
    blank_escaped_backticks(&mut bytes);
    if !has_jsx {
        separate_signatures(text, &mut bytes);
    }
    bytes
}

/// The grammar allows no escape in a template literal type.
fn blank_escaped_backticks(bytes: &mut [u8]) {
    let mut next = 0;
    while let Some(at) = bytes.get(next..).and_then(|rest| memchr(b'\\', rest)).map(|at| next + at) {
        if bytes.get(at + 1) == Some(&b'`') {
            bytes[at..at + 2].fill(b' ');
        }
        next = at + 2;
    }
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

/// Puts a `;` before a generic call signature on a new line, which the grammar would take for the
/// arguments of the type before it.
fn separate_signatures(text: &str, bytes: &mut [u8]) {
    let may_start_signature = |&at: &usize| {
        text[..at].ends_with([' ', '\t'])
            && starts_line(text, at)
            && !text[at + 1..].starts_with([' ', '=', '<'])
    };
    // A comment of any length may lie between. Looking no further than the last `<` stays linear.
    let mut last = 0;
    for at in memchr_iter(b'<', text.as_bytes()).filter(may_start_signature) {
        let mut before = Backward::over(&text[last..at]);
        let ends_type = before.token().is_some_and(|token| match token {
            ">" => before.token() != Some("="),
            _ => is_word(token) || is_string(token) || matches!(token, ")" | "]" | "}" | "`"),
        });
        if ends_type {
            bytes[at - 1] = b';';
        }
        last = at;
    }
}
