//! What the text around a Python name allows it to be.

use std::ops::Range;

use super::SPELLING;
use super::receiver::first_parameter;
use crate::language::{lookahead, lookbehind};

pub fn may_alias(text: &str, name: Range<usize>) -> bool {
    let after = text[name.end..].trim_start_matches(is_space);
    // In brackets, a comment may come before `as`.
    if after.starts_with('#') {
        let mut code = lookahead(after).split(['\n', '\r']).map(str::trim_start);
        return code
            .find(|line| !line.is_empty() && !line.starts_with('#'))
            .is_none_or(|line| line == "a" || first_word(line) == "as");
    }
    first_word(after) == "as"
}

pub fn may_declare(text: &str, name: Range<usize>) -> bool {
    let before = text[..name.start].trim_end_matches(is_space);
    if matches!(last_word(before), "def" | "class" | "type") {
        return true;
    }
    let line = lookbehind(&text[..name.start]).rsplit(['\n', '\r']).next().unwrap_or_default().trim_end();
    if is_argument(line) {
        return false;
    }
    let after = text[name.end..].trim_start_matches(is_space);
    let may_be_assigned = match after.chars().next() {
        Some('=') => !after.starts_with("=="),
        Some(':') => line.is_empty() || line.ends_with([';', ':', '.']),
        Some(',' | ')' | ']' | '#') => may_reach_assignment(after),
        _ => false,
    };
    let is_own = |receiver: &str| may_be_own_object(&text[..name.start], last_word(receiver.trim_end()));
    may_be_assigned && line.strip_suffix('.').is_none_or(is_own)
}

fn may_be_own_object(before: &str, name: &str) -> bool {
    /// The method is the last function to begin, but for those that it holds.
    const MAX_INNER_FUNCTIONS: usize = 32;
    let mut functions = before.rmatch_indices("def ").take(MAX_INNER_FUNCTIONS);
    matches!(name, "self" | "cls" | "")
        || functions.any(|(at, _)| first_parameter(&before[at..]) == Some(name))
}

/// Whether the line so far ends among the plain arguments of a call.
fn is_argument(line: &str) -> bool {
    let head = line.trim_end_matches(|c| SPELLING.continues(c) || " ,.*=".contains(c));
    head.strip_suffix('(').is_some_and(|callee| !last_word(callee).is_empty())
}

/// Whether a list of targets could go on from here to an `=`.
fn may_reach_assignment(after: &str) -> bool {
    let window = lookahead(after);
    // A line break is within brackets, so one has to close before the `=`.
    let (mut needs_closer, mut in_comment, mut last) = (false, false, ',');
    for (at, c) in window.char_indices() {
        match c {
            '\n' | '\r' => (needs_closer, in_comment) = (needs_closer || last != '\\', false),
            _ if in_comment || c.is_whitespace() => {}
            '#' => in_comment = true,
            '=' => return !needs_closer && !window[at..].starts_with("=="),
            ')' | ']' => (needs_closer, last) = (false, c),
            // Another target may be subscripted by any expression.
            '[' | '(' if !needs_closer && SPELLING.continues(last) => return true,
            ',' | '.' | '*' | '(' | '[' | '\\' => last = c,
            _ if SPELLING.continues(c) && !matches!(last, ')' | ']') => last = c,
            _ => return false,
        }
    }
    window.len() < after.len()
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\\'
}

fn first_word(text: &str) -> &str {
    &text[..text.find(|c| !SPELLING.continues(c)).unwrap_or(text.len())]
}

pub fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(|c| SPELLING.continues(c)).len()..]
}
