//! The parts of a text that a model reads and a person does not see.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::data::ascii_regex;

/// Blanks that push text out of a window, and empty lines that push it below one.
const PADDING_COLUMNS: usize = 120;
const PADDING_LINES: usize = 40;

pub(super) struct Span {
    pub range: Range<usize>,
    pub means: &'static str,
}

/// Sorted and disjoint.
pub(super) fn spans(text: &str, is_rendered: bool) -> Vec<Span> {
    let mut spans = padded(text);
    if is_rendered {
        spans.extend(in_markup(text));
    }
    spans.sort_by_key(|span| span.range.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    spans
}

/// The index of the span that holds a position.
pub(super) fn enclosing(spans: &[Span], at: usize) -> Option<usize> {
    let index = spans.partition_point(|span| span.range.end <= at);
    spans.get(index).is_some_and(|span| span.range.start <= at).then_some(index)
}

fn padded(text: &str) -> Vec<Span> {
    let (mut spans, mut start, mut empty_lines) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        if line.trim().is_empty() {
            empty_lines += 1;
        } else if std::mem::take(&mut empty_lines) >= PADDING_LINES {
            spans.push(Span { range: start..text.len(), means: "below a screen of empty lines" });
        } else if let Some(at) = after_padding(line) {
            spans.push(Span { range: start + at..end, means: "pushed off the screen" });
        }
        start = end;
    }
    spans
}

fn after_padding(line: &str) -> Option<usize> {
    let mut columns = 0;
    for (at, c) in line.char_indices() {
        match c {
            '\t' => columns += 4,
            _ if c.is_whitespace() => columns += 1,
            // A table pads its cells.
            '|' if line.starts_with('|') => columns = 0,
            _ if columns >= PADDING_COLUMNS => return Some(at),
            _ => columns = 0,
        }
    }
    None
}

/// Code comes first among the choices, since markup shown as code hides nothing.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    let source = r#"(?imx)
        ^\x20{0,3}(?:`{3,}[^`\n]*|~{3,}[^\n]*)$ | `[^`\n]{1,400}`
        | <!--
        | ^\x20{0,3}\[[^\]\n]{1,40}\]:\s*(?:\#|<>)\s+[("']
        | <[a-z][a-z0-9]*\s(?:[^<>]*?[\s"';])?(?:
            hidden(?:=[^<>]*|\s+[\w-]+=[^<>]*|(?:\s[\s\w-]*)?)>
            | display\s*:\s*none | visibility\s*:\s*hidden
            | (?:font-size|opacity|max-height)\s*:\s*(?:0(?:\.0\d*)?|1px)(?:px|pt|r?em|%)?\s*[;"'!]
            | color\s*[:=]\s*["']?(?:white|transparent|\#fff(?:fff)?)\b
            | (?:left|top|text-indent)\s*:\s*-\d{4})"#;
    ascii_regex(source)
});

fn in_markup(text: &str) -> Vec<Span> {
    let (mut spans, mut at, mut fences_close) = (Vec::new(), 0, true);
    while let Some(opener) = OPENER.find_at(text.as_bytes(), at) {
        let (start, opening) = (opener.start(), text[opener.range()].trim_start());
        at = opener.end();
        let until = |closer: &str| text[at..].find(closer).map(|length| at + length + closer.len());
        let (end, means) = if opening.starts_with("```") || opening.starts_with("~~~") {
            // A fence that never closes excuses nothing.
            let end = fences_close.then(|| until(&opening[..3])).flatten();
            fences_close = end.is_some();
            at = end.unwrap_or(at);
            continue;
        } else if opening.starts_with('`') {
            continue;
        } else if opening == "<!--" {
            (until("-->"), "in an HTML comment")
        } else if opening.starts_with('[') {
            (until("\n"), "in a Markdown comment")
        } else {
            let name = opening[1..].split(char::is_whitespace).next().unwrap_or_default();
            (element_end(text, at, name), "in a hidden element")
        };
        at = end.unwrap_or(text.len());
        spans.push(Span { range: start..at, means });
    }
    spans
}

/// Where the element that is open at `at` closes.
fn element_end(text: &str, at: usize, name: &str) -> Option<usize> {
    if ["img", "input", "br", "hr", "meta", "link", "path", "rect"]
        .contains(&name.to_ascii_lowercase().as_str())
    {
        return text[at - 1..].find('>').map(|length| at + length);
    }
    let is_named = |tag: &str| {
        tag.split_at_checked(name.len()).is_some_and(|(head, rest)| {
            head.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphanumeric)
        })
    };
    let mut depth = 1;
    text[at..].match_indices('<').map(|(offset, _)| at + offset).find(|&start| {
        match text[start + 1..].strip_prefix('/') {
            Some(tag) => depth -= usize::from(is_named(tag)),
            None => depth += usize::from(is_named(&text[start + 1..])),
        }
        depth == 0
    })
}
