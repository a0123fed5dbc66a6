//! Payloads for SQL, markup, templates, paths and shells. They are sought in values, never in source,
//! templates or configuration, where the same text is ordinary syntax.

mod path;
mod sql;

use std::ops::Range;
use std::sync::LazyLock;

use messages::scan::InputKind;
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::findings::{Findings, excerpt, quote};
use super::search::{Pattern, Searcher};
use crate::Level;
use crate::data::{RuleSet, RuleWith};

static RULES: RuleSet<Payload> = RuleSet::new(include_str!("../../../data/injection.toml"));

#[derive(Deserialize)]
pub(super) struct Payload {
    /// A rule without keywords is for input alone.
    #[serde(flatten)]
    pattern: Pattern,
    kind: InputKind,
    #[serde(default)]
    in_query: sql::InQuery,
}

#[derive(Debug, Default)]
pub struct InputOptions<'a> {
    /// SQL keywords that are no threat here. If there are any, each statement must start with one.
    pub allowed_keywords: &'a [String],
    /// The directory that a path must stay in. It is compared as text: no symlink is followed.
    pub project_root: Option<&'a str>,
}

/// A stored payload harms only a program that mishandles it, so it warns.
pub(super) fn scan_data(text: &str, findings: &mut Findings) {
    static SEARCHER: LazyLock<Searcher<&RuleWith<Payload>>> =
        LazyLock::new(|| Searcher::new(RULES.entries().iter().map(|entry| (entry, &entry.extra.pattern))));
    for (entry, range) in SEARCHER.find(text) {
        findings.add(&entry.rule, Level::Warn, range.clone(), &text[range.clone()], || quote(text, &range));
    }
}

pub(super) fn validate(text: &str, kinds: &[InputKind], options: &InputOptions, findings: &mut Findings) {
    let wants = |kind| kinds.is_empty() || kinds.contains(&kind);
    let is_path = wants(InputKind::Path)
        && (kinds == [InputKind::Path]
            || options.project_root.is_some()
            || !text.contains(char::is_whitespace));
    let mut broken: Vec<&str> = Vec::new();
    for (depth, form) in forms(text).iter().enumerate() {
        let mut found: Vec<(&'static RuleWith<Payload>, Range<usize>)> = Vec::new();
        if wants(InputKind::Sql) {
            found.extend(sql::find(form, options.allowed_keywords));
        }
        if is_path {
            found.extend(path::find(form, options.project_root));
        }
        let is_judged = |entry: &RuleWith<Payload>| {
            entry.extra.kind == InputKind::Sql || (is_path && entry.rule.id == path::TRAVERSAL)
        };
        for entry in RULES.entries().iter().filter(|entry| wants(entry.extra.kind) && !is_judged(entry)) {
            found.extend(entry.extra.pattern.find(form).map(|range| (entry, range)));
        }
        found.retain(|(entry, _)| !broken.contains(&entry.rule.id.as_str()));
        for (entry, range) in found {
            let (rule, payload) = (&entry.rule, &form[range.clone()]);
            if depth == 0 {
                findings.add(rule, rule.level, range.clone(), payload, || quote(form, &range));
            } else {
                findings.add(rule, rule.level, 0..text.len(), payload, || {
                    format!("decodes to: {}", excerpt(form))
                });
            }
            if !broken.contains(&rule.id.as_str()) {
                broken.push(&rule.id);
            }
        }
    }
}

/// The value, and what it becomes when the layers before its use decode it once or twice.
fn forms(text: &str) -> Vec<String> {
    let decode = |text: &String| {
        let decoded = decode_references(&percent_decode_str(text).decode_utf8_lossy());
        (decoded != *text).then_some(decoded)
    };
    std::iter::successors(Some(text.to_owned()), decode).take(3).collect()
}

/// Numeric character references that disguise letters, as in `&#106;avascript:`. Escaped markup is safe,
/// so it stays escaped.
fn decode_references(text: &str) -> String {
    let mut parts = text.split("&#");
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (digits, radix) = part.strip_prefix(['x', 'X']).map_or((part, 10), |digits| (digits, 16));
        let (number, rest) =
            digits.split_at(digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len()));
        let character = u32::from_str_radix(number, radix).ok().and_then(char::from_u32);
        match character.filter(|c| !"<>\"'&".contains(*c)) {
            Some(c) => decoded.extend([c].into_iter().chain(rest.strip_prefix(';').unwrap_or(rest).chars())),
            None => decoded.extend(["&#", part]),
        }
    }
    decoded
}
