//! Collects one text's hits, and keeps their number and their messages small.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::hidden_text::is_hidden;
use super::secret::redact;
use crate::{Hit, Level, Rule};

/// For each rule and level, so that mild hits cannot crowd out a severe one.
const MOST_HITS: usize = 20;
const EXCERPT_CHARACTERS: usize = 100;

#[derive(Default)]
pub(super) struct Findings {
    hits: Vec<Hit>,
    /// How many were found, and where in `hits` the latest is.
    counts: BTreeMap<(&'static str, Level), (usize, usize)>,
}

impl Findings {
    /// Past the cap, one last hit stands for the rest. Its content holds theirs, so that accepting it,
    /// or finding it at the base revision, accepts nothing that is added later.
    pub fn add(
        &mut self,
        rule: &'static Rule,
        level: Level,
        range: Range<usize>,
        content: &str,
        message: impl FnOnce() -> String,
    ) {
        let (count, latest) = self.counts.entry((&rule.id, level)).or_default();
        *count += 1;
        if *count <= MOST_HITS {
            *latest = self.hits.len();
            self.hits.push(Hit { level, ..rule.hit(range, message(), content.to_owned()) });
        } else {
            self.hits[*latest].content.extend(["\n", content]);
        }
    }

    pub fn into_hits(mut self) -> Vec<Hit> {
        for (count, latest) in self.counts.into_values().filter(|&(count, _)| count > MOST_HITS) {
            let _ = write!(self.hits[latest].message, " (and {} more like it)", count - MOST_HITS);
        }
        self.hits.sort_by_key(|hit| hit.range.start);
        self.hits
    }
}

/// One short, redacted line, in which whatever does not print is a code point.
pub(super) fn excerpt(text: &str) -> String {
    // Redacted before it is cut, as half a secret matches no rule.
    let redacted = redact(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut shown = String::new();
    for (index, c) in redacted.chars().enumerate() {
        if index == EXCERPT_CHARACTERS {
            shown.push('…');
            break;
        } else if c.is_ascii_graphic() || c == ' ' || (c.is_alphanumeric() && !is_hidden(c)) {
            shown.push(c);
        } else {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        }
    }
    shown
}

/// The excerpt of a match that may end inside a secret: it takes the whole of the last word.
pub(super) fn quote(text: &str, range: &Range<usize>) -> String {
    let rest = text[range.end..].bytes().take_while(|byte| !byte.is_ascii_whitespace()).count();
    excerpt(&text[range.start..range.end + rest])
}
