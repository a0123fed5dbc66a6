//! Lines, a file's own style, and edits.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::source::{Node, Source};

const BREAKS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 2] = [' ', '\t'];

pub(crate) type Edit = (Range<usize>, String);

/// The edits do not overlap. Insertions at one place keep their order.
pub(crate) fn edited(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut result, mut done) = (String::new(), 0);
    for (bytes, new) in edits {
        result += &text[done..bytes.start.max(done)];
        result += &new;
        done = bytes.end.max(done);
    }
    result + &text[done..]
}

pub(crate) fn insertion(at: usize, text: String) -> Edit {
    (at..at, text)
}

impl Source {
    /// From 1.
    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts().take_while(|&start| start <= offset).count()
    }

    pub(crate) fn line_starts(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), |&start| {
            (self.line_end(start) < self.text.len()).then(|| self.next_line(start))
        })
    }

    pub(crate) fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind(BREAKS).map_or(0, |at| at + 1)
    }

    /// Before the line break.
    pub(crate) fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(BREAKS).map_or(self.text.len(), |at| offset + at)
    }

    pub(crate) fn next_line(&self, offset: usize) -> usize {
        let end = self.line_end(offset);
        (end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 }).min(self.text.len())
    }

    pub(crate) fn starts_line(&self, offset: usize) -> bool {
        self.text[..offset].trim_end_matches(BLANKS).chars().next_back().is_none_or(|c| BREAKS.contains(&c))
    }

    fn ends_line(&self, offset: usize) -> bool {
        self.text[offset..].trim_start_matches(BLANKS).chars().next().is_none_or(|c| BREAKS.contains(&c))
    }

    /// The indentation of the line that holds an offset.
    pub(crate) fn indent_at(&self, offset: usize) -> &str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches(BLANKS).len()]
    }

    pub(crate) fn newline(&self) -> &str {
        let ending = &self.text[self.line_end(0)..self.next_line(0)];
        if ending.is_empty() { "\n" } else { ending }
    }

    /// The commonest step of indentation.
    pub(crate) fn indent_step(&self) -> &str {
        let mut counts = BTreeMap::<&str, usize>::new();
        for block in
            self.root().descendants().filter(|node| node.is(&["block", "statement_block", "class_body"]))
        {
            let Some(first) = block.first().filter(|first| self.starts_line(first.start())) else { continue };
            let step = self.indent_at(first.start()).strip_prefix(self.indent_at(block.up().start()));
            if let Some(step) = step.filter(|step| !step.is_empty()) {
                *counts.entry(step).or_default() += 1;
            }
        }
        let usual = if self.is_python() { "    " } else { "  " };
        counts.into_iter().max_by_key(|(_, count)| *count).map_or(usual, |(step, _)| step)
    }

    /// What ends a statement here.
    pub(crate) fn semicolon(&self) -> &'static str {
        let kinds = ["expression_statement", "lexical_declaration", "return_statement", "import_statement"];
        let statements = self.root().descendants().filter(|node| node.is(&kinds));
        let balance: isize =
            statements.map(|node| if self.text[..node.code_end()].ends_with(';') { 1 } else { -1 }).sum();
        if balance < 0 || self.is_python() { "" } else { ";" }
    }

    /// The quote of the first string, if there is one.
    pub(crate) fn quote(&self) -> Option<char> {
        let mut strings = self.root().descendants().filter(|node| node.kind() == "string");
        strings.find(|node| !node.text().ends_with("\"\"\""))?.text().chars().next_back()
    }

    /// Some text, with the indentation of its later lines changed, other than inside strings.
    pub(crate) fn reindented(&self, bytes: Range<usize>, within: Node, from: &str, to: &str) -> String {
        let is_string = |node: &Node| node.is(&["string", "template_string", "template_literal_type"]);
        let mut strings = within.descendants().filter(is_string).peekable();
        let (mut result, mut start) = (String::new(), bytes.start);
        while start < bytes.end {
            let line = &self.text[start..self.next_line(start).min(bytes.end)];
            while strings.next_if(|string| string.end() <= start).is_some() {}
            let is_fixed =
                start == bytes.start || strings.peek().is_some_and(|string| string.start() < start);
            match line.strip_prefix(from).filter(|_| !is_fixed && !self.ends_line(start)) {
                Some(rest) => result.extend([to, rest]),
                None => result += line,
            }
            start += line.len();
        }
        result
    }

    /// Where a statement starts, with the comments directly above it.
    pub(crate) fn start_with_comments(&self, statement: Node) -> usize {
        let mut start = statement.start();
        let earlier = (0..statement.id).rev().map(|id| Node { id, ..statement });
        for comment in earlier.filter(|node| node.is_token()) {
            let is_above = self.next_line(comment.end() - 1) == self.line_start(start);
            if !(comment.is_comment() && is_above && self.starts_line(comment.start())) || is_header(comment)
            {
                break;
            }
            start = comment.start();
        }
        start
    }

    /// Where a statement ends, with a comment on the same line.
    pub(crate) fn end_with_comment(&self, statement: Node) -> usize {
        let end = statement.code_end();
        let rest = self.text[end..self.line_end(end)].trim_start();
        let is_comment = rest.is_empty() || rest.starts_with(if self.is_python() { "#" } else { "//" });
        if is_comment { self.line_end(end) } else { end }
    }

    /// Removes some text, and its lines if it has them to itself.
    pub(crate) fn removal(&self, bytes: Range<usize>) -> Edit {
        if self.starts_line(bytes.start) && self.ends_line(bytes.end) {
            return (self.line_start(bytes.start)..self.next_line(bytes.end), String::new());
        }
        let rest = self.text[bytes.end..].trim_start_matches(BLANKS);
        let rest =
            rest.strip_prefix(';').filter(|_| self.is_python()).unwrap_or(rest).trim_start_matches(BLANKS);
        (bytes.start..self.text.len() - rest.len(), String::new())
    }
}

/// A comment that speaks of the whole file.
fn is_header(comment: Node) -> bool {
    let marks = [
        "#!",
        "coding:",
        "coding=",
        "Copyright",
        "SPDX-",
        "@license",
        "@ts-check",
        "@ts-nocheck",
        "<reference",
    ];
    marks.iter().any(|mark| comment.text().contains(mark))
}

/// Whether a comment stands among a list's parts, and not just after them.
pub(crate) fn has_comments(list: Node) -> bool {
    let end = list.code_end();
    list.parts().any(|part| part.kind() == "comment" && part.start() < end)
}

/// Neighbouring items of a list, with no comment between them.
struct Run<'s> {
    /// With the comma after them.
    bytes: Range<usize>,
    has_comma: bool,
    /// The one that ends their line, if no other item is on it.
    comment: Option<Node<'s>>,
}

fn runs<'s>(items: &[Node<'s>], goes: impl Fn(Node) -> bool) -> Vec<Run<'s>> {
    let (source, mut runs) = (items[0].source, Vec::<Run>::new());
    let ids = BTreeSet::from_iter(items.iter().map(|item| item.id));
    let is_on_line = |end: usize, start: usize| !source.text[end..start].contains(BREAKS);
    let (mut is_open, mut kept_end, mut is_alone) = (false, None, false);
    for part in items[0].up().parts() {
        let is_item = ids.contains(&part.id);
        match runs.last_mut().filter(|_| is_open) {
            Some(run) if part.text() == "," || (is_item && goes(part)) => {
                (run.bytes.end, run.has_comma) = (part.end(), !is_item);
                is_alone |= source.starts_line(part.start());
            }
            Some(run) if part.is_comment() => {
                let is_own =
                    is_alone && is_on_line(run.bytes.end, part.start()) && source.ends_line(part.end());
                (run.comment, is_open) = (is_own.then_some(part), false);
            }
            _ if is_item && goes(part) => {
                runs.push(Run { bytes: part.bytes(), has_comma: false, comment: None });
                (is_open, is_alone) = (true, kept_end.is_none_or(|end| !is_on_line(end, part.start())));
            }
            _ => (is_open, kept_end) = (false, is_item.then(|| part.end()).or(kept_end)),
        }
    }
    runs
}

/// The comment that goes with an item, when `without_items` removes it alone.
pub(crate) fn comment_of<'s>(items: &[Node<'s>], item: Node) -> Option<&'s str> {
    let run = runs(items, |other| other.id == item.id).pop().filter(|_| has_comments(item.up()))?;
    Some(run.comment?.text().trim_end())
}

/// A comment goes only if it ends a line on which no item stays.
fn without_commented_items(items: &[Node], last_kept: Node, goes: impl Fn(Node) -> bool) -> Vec<Edit> {
    let (source, list) = (last_kept.source, last_kept.up());
    let commas = Vec::from_iter(list.parts().filter(|part| part.text() == ","));
    let comma_after = |at: usize| commas.get(commas.partition_point(|comma| comma.start() < at));
    let may_end_in_comma = list.parts().any(|part| matches!(part.text(), ")" | "]" | "}"));
    let (mut edits, mut done) = (Vec::new(), 0);
    for Run { mut bytes, has_comma, comment } in runs(items, goes) {
        let is_last = bytes.start > last_kept.start();
        match comma_after(bytes.end) {
            // A comment parts the run from its comma.
            Some(comma) if !has_comma => edits.push((comma.bytes(), String::new())),
            None if is_last && !may_end_in_comma => {
                let end = if source.text[bytes.end..].starts_with(';') { ";" } else { "" };
                bytes.end += end.len();
                edits.extend(comma_after(last_kept.end()).map(|comma| (comma.bytes(), end.into())));
            }
            _ => {}
        }
        // A comment's token may hold the carriage return after it.
        bytes.end = comment.map_or(bytes.end, |it| it.start() + it.text().trim_end().len());
        if source.starts_line(bytes.start) || !source.ends_line(bytes.end) {
            bytes = source.removal(bytes).0;
        } else if bytes.start <= items[0].start() && !may_end_in_comma {
            bytes.end = source.text.len() - source.text[bytes.end..].trim_start().len();
        } else {
            bytes.start = source.text[..bytes.start].trim_end_matches(BLANKS).len();
        }
        edits.push((bytes.start.max(done)..bytes.end, String::new()));
        done = bytes.end;
    }
    edits
}

/// Removes some items of a list, with their commas. At least one item stays.
pub(crate) fn without_items(items: &[Node], goes: impl Fn(Node) -> bool) -> Vec<Edit> {
    let last_kept = items.iter().rposition(|&item| !goes(item)).unwrap_or(0);
    if has_comments(items[last_kept].up()) {
        return without_commented_items(items, items[last_kept], goes);
    }
    let earlier = items[..=last_kept].windows(2).filter(|pair| goes(pair[0]));
    let mut edits: Vec<_> = earlier.map(|pair| (pair[0].start()..pair[1].start(), String::new())).collect();
    edits.extend(items.last().map(|last| (items[last_kept].end()..last.end(), String::new())));
    edits
}
