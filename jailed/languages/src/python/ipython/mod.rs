//! Turns a notebook's text into plain Python, in which every name that runs keeps its place.
//!
//! What is not Python becomes spaces, with just enough punctuation to hold the rest together: `%time f()`
//! reads `0;    f()`, and `!cp {a} $b` reads `0   ,a  ,b`.

mod lines;
mod magics;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;

use lines::{end_of_command, end_of_line, end_of_statement};
use messages::inspect::Role;

use super::SPELLING;
use crate::notebook::{self, HEADER_BYTES, Kind};
use crate::outline::Outline;
use crate::prose::Around;
use crate::syntax;

/// IPython leaves a command as it is if one of its variables is missing, as in `!echo $HOME`.
const TOLERATE_MISSING: &str =
    " # ty: ignore[unresolved-reference, missing-attribute, unused-ignore-comment]";
/// Closes a bracket so that its value has no known type. It holds no name that a search could find.
const CLOSE_AS_UNKNOWN: &str = ",[][0])[-1]";
const COMPOUND_KEYWORDS: [&str; 8] = ["for", "while", "with", "if", "try", "def", "class", "async"];
const MAX_EXPRESSION_BYTES: usize = 300;

/// What was blanked out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    Prose,
    /// A command line, or another language's code. It can reach a symbol only by way of its module.
    Shell,
    /// It may be Python, so any name in it may be a use.
    Unread,
}

pub struct Translation<'a> {
    text: &'a str,
    /// As long as the text.
    python: Vec<u8>,
    /// In the text's order.
    pub masks: Vec<(Range<usize>, Mask)>,
    pub has_hidden_names: bool,
    /// A server needs only lines and columns to stay, so it can be shown more at the end of a line.
    endings: Option<Vec<(usize, &'static str)>>,
}

/// What a grammar is to parse for a file, at the same offsets as its text.
pub fn code_of(path: &Path, text: &str) -> Vec<u8> {
    if protocol::is_notebook(path) { Translation::of(text).python } else { text.into() }
}

/// What a server is shown of a notebook, at the same lines and UTF-16 columns as its text.
pub fn for_server(text: &str) -> String {
    let Translation { python, endings, .. } = Translation::new(text, Some(Vec::new()));
    let (mut shown, mut endings) =
        (String::with_capacity(text.len()), endings.into_iter().flatten().peekable());
    for (at, c) in text.char_indices() {
        shown.extend(std::iter::from_fn(|| endings.next_if(|(end, _)| *end <= at)).map(|(_, ending)| ending));
        match python[at] {
            byte if byte == text.as_bytes()[at] => shown.push(c),
            byte => shown.extend(std::iter::repeat_n(char::from(byte), c.len_utf16())),
        }
    }
    shown
}

impl<'a> Translation<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::new(text, None)
    }

    fn new(text: &'a str, endings: Option<Vec<(usize, &'static str)>>) -> Self {
        let mut all = Self { text, python: text.into(), masks: Vec::new(), has_hidden_names: false, endings };
        for notebook::Cell { kind, source } in notebook::cells(text) {
            let header = source.start - HEADER_BYTES;
            all.blank(header..source.start);
            match kind {
                Kind::Prose => all.mask(source, Mask::Prose),
                Kind::Foreign => all.mask(source, Mask::Shell),
                Kind::Python => {
                    // IPython runs a cell that is indented as a whole.
                    let mut lines = text[source.clone()].lines();
                    let first = lines.find(|line| line.trim_start().starts_with(|c| c != '#'));
                    if first.is_some_and(|line| line.starts_with([' ', '\t'])) {
                        all.put(header, "if 1:");
                    }
                    all.cell(source);
                }
            }
        }
        all
    }

    /// Gives the role of text to the words that cannot be a use. The others have none, which leaves them in doubt.
    pub(super) fn mark_prose(&self, outline: &mut Outline) {
        let mut marks = Vec::from_iter(outline.marks());
        for (range, mask) in &self.masks {
            let text = &self.text[range.clone()];
            let words = text.split(|c| !SPELLING.continues(c)).filter(|word| !word.is_empty());
            let plain_words = words.map(|word| self.range_of(word)).filter(|word| {
                let around = Around::new(self.text, word.clone());
                around.qualifier().is_none() || is_file_ending(around)
            });
            match mask {
                Mask::Prose => marks.push((range.clone(), Role::Text)),
                Mask::Shell => marks.extend(plain_words.map(|word| (word, Role::Text))),
                Mask::Unread => {}
            }
        }
        marks.sort_by_key(|(range, _)| range.start);
        outline.replace_marks(marks);
    }

    fn cell(&mut self, Range { start, end }: Range<usize>) {
        let text = &self.text[..end];
        let (mut at, mut is_first) = (start, true);
        loop {
            at = end - text[at..].trim_start().len();
            let rest = &text[at..];
            if rest.is_empty() {
                return;
            } else if let Some(magic) = rest.strip_prefix("%%").filter(|_| is_first) {
                let line_end = end_of_line(text, at);
                self.magic(at..line_end, 2, false);
                at = line_end;
                match magics::body(first_word(magic)) {
                    Some(mask) => return self.mask(at..end, mask),
                    None => continue,
                }
            } else if is_first && is_automagic(rest) {
                self.magic(at..end_of_line(text, at), 0, false);
                return;
            }
            is_first = false;
            at = self.statement(text, at).unwrap_or_else(|| self.unclosed(at..end));
        }
    }

    /// Translates a logical line of the cell that `text` ends with, and returns its end.
    fn statement(&mut self, text: &'a str, start: usize) -> Option<usize> {
        let line = &text[start..end_of_line(text, start)];
        let value = assigned_magic(line).map(|value| self.range_of(value).start);
        let at = value.unwrap_or(start);
        let command = || at..end_of_command(text, at);
        match text.as_bytes()[at] {
            b'!' => self.command(command(), at + 1, Mask::Shell, value.is_some()),
            b'?' => self.command(command(), at + 1, Mask::Unread, false),
            b'%' => {
                if let Some(code) = self.magic(command(), 1, value.is_some()) {
                    return end_of_statement(text, code);
                }
            }
            _ => {
                let name = line.trim_end().trim_end_matches('?');
                if name.chars().all(|c| SPELLING.continues(c) || c == '.') {
                    self.blank(start + name.len()..start + line.len());
                }
                return end_of_statement(text, start);
            }
        }
        Some(command().end)
    }

    /// What a cell leaves open would swallow the cells after it. A server still reports a syntax error there.
    fn unclosed(&mut self, rest: Range<usize>) -> usize {
        self.mask(rest.clone(), Mask::Unread);
        self.put(rest.start, if self.endings.is_some() { ")" } else { "0" });
        rest.end
    }

    /// `signs` is the number of its `%`. Returns where its Python starts, if it takes any.
    fn magic(&mut self, line: Range<usize>, signs: usize, is_value: bool) -> Option<usize> {
        let name = first_word(&self.text[line.start + signs..line.end]);
        let arguments = &self.text[self.range_of(name).end..line.end];
        self.has_hidden_names |= magics::binds_names(name, arguments);
        let code = without_options(arguments);
        let opening = &code[SPELLING.widen(code, 0..0)];
        let is_simple = !code.starts_with(['%', '!']) && !COMPOUND_KEYWORDS.contains(&opening);
        if magics::takes_code(name) && is_simple && !code.is_empty() {
            let start = self.range_of(code).start;
            self.mask(line.start..start, Mask::Prose);
            // The value is the magic's, and `%timeit` gives its own.
            self.put(line.start, if is_value { "" } else { "0;" });
            if !is_value || name == "time" {
                return Some(start);
            }
            self.masks.pop();
        }
        let mask = if magics::takes_words(name) { Mask::Shell } else { Mask::Unread };
        self.mask(line.start..self.range_of(name).end, Mask::Prose);
        self.command(line, self.range_of(name).end, mask, is_value);
        None
    }

    /// Keeps the expressions that IPython puts into a command, whose arguments start at `from`.
    fn command(&mut self, line: Range<usize>, from: usize, mask: Mask, is_value: bool) {
        let expressions = Vec::from_iter(expansions(&self.text[from..line.end]).map(|it| self.range_of(it)));
        let mut done = from;
        for expression in &expressions {
            self.mask(done..expression.start, mask);
            self.put(expression.start - 1, ",");
            done = expression.end;
        }
        self.mask(done..line.end, mask);
        self.put(line.start, "0");
        for (at, _) in self.text[line.clone()].match_indices('\\') {
            if self.text[line.start + at + 1..line.end].starts_with(['\n', '\r']) {
                self.put(line.start + at, "\\");
            }
        }
        let Some(endings) = &mut self.endings else { return };
        endings
            .extend(is_value.then(|| (line.end, &CLOSE_AS_UNKNOWN[usize::from(expressions.is_empty())..])));
        endings.extend(expressions.first().map(|_| (line.end, TOLERATE_MISSING)));
        if is_value {
            self.put(line.start, "(");
            expressions.first().into_iter().for_each(|first| self.put(first.start - 1, " "));
        }
    }

    fn mask(&mut self, range: Range<usize>, mask: Mask) {
        self.blank(range.clone());
        self.masks.extend((!range.is_empty()).then_some((range, mask)));
    }

    fn blank(&mut self, range: Range<usize>) {
        self.python[range].iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
    }

    fn put(&mut self, at: usize, ascii: &str) {
        self.python[at..at + ascii.len()].copy_from_slice(ascii.as_bytes());
    }

    fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.find(char::is_whitespace).unwrap_or(text.len())]
}

/// As the `csv` of `data.csv`, or the `data` of `example.com/data`.
fn is_file_ending(around: Around) -> bool {
    Around { before: "", name: "", after: &format!(".{}", around.name) }.is_part_of_label()
}

/// A cell of one line such as `pip install numpy`, which cannot be Python.
fn is_automagic(cell: &str) -> bool {
    let (name, cell) = (first_word(cell), cell.trim_end());
    let argument = first_word(cell[name.len()..].trim_start());
    magics::takes_words(name)
        && !cell.contains(['\n', '\r'])
        && argument.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.')
        && !["if", "in", "is", "and", "or", "not"].contains(&argument)
}

/// The `!ls` of `files = !ls`.
fn assigned_magic(line: &str) -> Option<&str> {
    let (targets, value) = line.split_once('=')?;
    let is_target = |c| SPELLING.continues(c) || " \t,.*()[]".contains(c);
    Some(value.trim_start()).filter(|value| value.starts_with(['!', '%']) && targets.chars().all(is_target))
}

fn without_options(mut arguments: &str) -> &str {
    loop {
        arguments = arguments.trim_start();
        let option = first_word(arguments);
        if !option.starts_with('-') {
            return arguments;
        }
        arguments = arguments[option.len()..].trim_start();
        if magics::OPTIONS_WITH_VALUE.contains(&option) {
            arguments = &arguments[first_word(arguments).len()..];
        }
    }
}

/// The `a` of `{a}` and of `$a`. A doubled sign stands for itself, as does a `$` between single quotes.
fn expansions(mut rest: &str) -> impl Iterator<Item = &str> {
    let mut later_quotes = rest.matches('\'').count();
    std::iter::from_fn(move || {
        loop {
            let (sign, after) = rest[rest.find(['{', '$', '\''])?..].split_at(1);
            let found = match sign {
                "{" if !after.starts_with('{') => in_braces(after).map(without_conversion),
                "$" if later_quotes.is_multiple_of(2) => after
                    .split(|c| !SPELLING.continues(c) && c != '.')
                    .next()
                    .map(|it| it.trim_end_matches('.')),
                _ => None,
            };
            let found = found.filter(|found| is_expression(found));
            let passed = found.map_or(usize::from(sign != "'" && after.starts_with(sign)), str::len);
            later_quotes -= usize::from(sign == "'") + after[..passed].matches('\'').count();
            rest = &after[passed..];
            if found.is_some() {
                return found;
            }
        }
    })
}

/// What comes before the brace that closes one which is open.
fn in_braces(text: &str) -> Option<&str> {
    let (text, mut depth) = (&text[..text.floor_char_boundary(MAX_EXPRESSION_BYTES)], 1);
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some(&text[..end])
}

/// The `a` of `a!r`.
fn without_conversion(field: &str) -> &str {
    ["!r", "!s", "!a"].into_iter().find_map(|conversion| field.strip_suffix(conversion)).unwrap_or(field)
}

/// Whether it can stand in a list of values. The grammar takes a keyword for a name where none can stand.
fn is_expression(code: &str) -> bool {
    let is_keyword = || COMPOUND_KEYWORDS.contains(&code) || ["in", "is", "and", "or", "not"].contains(&code);
    let parsed =
        || syntax::parse(&tree_sitter_python::LANGUAGE.into(), format!("({code})\n0,{code},0").into());
    !code.trim().is_empty()
        && !code.contains(['\n', '\r'])
        && !is_keyword()
        && parsed().is_some_and(|tree| !tree.root_node().has_error())
}
