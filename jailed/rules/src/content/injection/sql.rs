//! SQL input is either a value, which should hold no SQL, or a whole query, which should hold no tricks.

use std::ops::Range;

use messages::scan::InputKind;
use serde::Deserialize;

use super::{Payload, RULES};
use crate::data::RuleWith;

/// A statement's first word, and words of which one must follow for it not to be plain English.
const STATEMENTS: &[(&str, &[&str])] = &[
    ("select", &[]),
    ("with", &["select"]),
    ("insert", &["into"]),
    ("replace", &["into"]),
    ("merge", &["into"]),
    ("update", &["set"]),
    ("delete", &["from"]),
    ("explain", &["select"]),
    ("create", &["table", "index", "view"]),
    ("alter", &["table"]),
    ("drop", &["table", "index", "view", "database", "schema"]),
    ("truncate", &["table"]),
    ("begin", &["commit"]),
];

/// Whether a rule applies to a value, to a whole query, or to both.
#[derive(Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum InQuery {
    #[default]
    Too,
    Never,
    Only,
}

pub(super) fn find(text: &str, allowed: &[String]) -> Vec<(&'static RuleWith<Payload>, Range<usize>)> {
    let is_allowed =
        |word: &str| allowed.iter().flat_map(|phrase| words(phrase)).any(|a| a.eq_ignore_ascii_case(word));
    let query = is_statement(text).then(|| blank_strings(text)).flatten();
    let skipped = if query.is_some() { InQuery::Never } else { InQuery::Only };
    let code = blank_inline_comments(query.as_deref().unwrap_or(text));

    let mut found = Vec::new();
    let entries = RULES.entries().iter().filter(|entry| entry.extra.kind == InputKind::Sql);
    for entry in entries.filter(|entry| entry.extra.in_query != skipped) {
        // Allowing `OR` or `SELECT` must not allow the attacks that are written with them.
        let may_be_allowed = query.is_some() && entry.rule.id != "injection-sql-tautology";
        let is_excused = |range: &Range<usize>| {
            may_be_allowed && words(&code[range.clone()]).next().is_some_and(is_allowed)
        };
        found.extend(
            entry.extra.pattern.find(&code).filter(|range| !is_excused(range)).map(|range| (entry, range)),
        );
    }
    if query.is_some() && !allowed.is_empty() {
        let mut start = 0;
        for statement in code.split_inclusive(';') {
            let mut lines = statement.lines().filter(|line| !line.trim_start().starts_with("--"));
            if lines.find_map(|line| words(line).next()).is_some_and(|verb| !is_allowed(verb)) {
                found.push((RULES.entry("injection-sql-statement"), start..start + statement.len()));
            }
            start += statement.len();
        }
    }
    let whole =
        |range: Range<usize>| text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
    found.into_iter().map(|(entry, range)| (entry, whole(range))).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn is_statement(text: &str) -> bool {
    let first = text.trim_start().split(|c: char| c.is_whitespace() || c == ';').next().unwrap_or_default();
    let has = |wanted: &&str| words(text).any(|word| word.eq_ignore_ascii_case(wanted));
    let mut known = STATEMENTS.iter().filter(|(verb, _)| verb.eq_ignore_ascii_case(first));
    known.any(|(_, followers)| followers.is_empty() || followers.iter().any(has))
}

/// The query with each string's bytes replaced by `x`, or nothing if a string never closes.
fn blank_strings(query: &str) -> Option<String> {
    let (mut blanked, mut in_string, mut in_comment) = (String::new(), false, false);
    for c in query.chars() {
        in_comment = c != '\n' && (in_comment || !in_string && c == '-' && blanked.ends_with('-'));
        if c == '\'' && !in_comment {
            in_string = !in_string;
        } else if in_string {
            blanked.extend(std::iter::repeat_n('x', c.len_utf8()));
            continue;
        }
        blanked.push(c);
    }
    (!in_string).then_some(blanked)
}

/// `UNION/**/SELECT` reads as `UNION SELECT`, and MySQL runs what stands in `/*!50000 … */`.
fn blank_inline_comments(code: &str) -> String {
    let (mut blanked, mut rest) = (String::new(), code);
    while let Some((head, tail)) = rest.split_once("/*")
        && let Some((comment, tail)) = tail.split_once("*/")
    {
        let runs = comment
            .strip_prefix('!')
            .map_or("", |code| code.trim_start_matches(|c: char| c.is_ascii_digit()));
        blanked.extend([head, &" ".repeat(comment.len() - runs.len() + 2), runs, "  "]);
        rest = tail;
    }
    blanked + rest
}
