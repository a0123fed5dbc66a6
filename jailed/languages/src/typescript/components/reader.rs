//! The cursor that goes through a file once, and what it has found.

use std::ops::Range;

use messages::inspect::Role;

use super::Kind;

/// After so many broken pieces, what one has run over is not read again, since that could take quadratic time.
const MAX_RETURNS: usize = 16;

pub struct Reader<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: usize,
    /// As long as the text.
    pub code: Vec<u8>,
    /// The parts of `code` that are the file's own, in order.
    pub copied: Vec<Range<usize>>,
    /// The roles that the markup gives.
    pub marks: Vec<(Range<usize>, Role)>,
    /// The elements and blocks that are open.
    pub open: Vec<&'a str>,
    /// How many expressions and template literals lie around the cursor.
    pub depth: usize,
    /// How many bytes were searched in vain for the end of a span of inline code.
    pub searched_in_vain: usize,
    failures: usize,
}

impl<'a> Reader<'a> {
    pub fn read(kind: Kind, text: &'a str) -> Self {
        let (code, (copied, marks, open)) = (vec![b' '; text.len()], Default::default());
        let mut reader =
            Self { kind, text, at: 0, code, copied, marks, open, depth: 0, searched_in_vain: 0, failures: 0 };
        reader.skip("\u{feff}");
        match kind {
            Kind::Mdx => reader.document(),
            Kind::Svelte | Kind::Astro => reader.component(),
        }
        reader.copied.sort_by_key(|range| range.start);
        reader
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn next_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(wanted).len();
        start..self.at
    }

    /// What comes before `end`, which is passed too.
    pub fn take_until(&mut self, end: &str) -> Range<usize> {
        let taken = self.at..self.rest().find(end).map_or(self.text.len(), |length| self.at + length);
        self.at = (taken.end + end.len()).min(self.text.len());
        taken
    }

    pub fn skip(&mut self, expected: &str) -> bool {
        let is_there = self.rest().starts_with(expected);
        self.at += if is_there { expected.len() } else { 0 };
        is_there
    }

    pub fn copy(&mut self, range: Range<usize>) {
        self.code[range.clone()].copy_from_slice(self.text[range.clone()].as_bytes());
        self.copied.extend((!range.is_empty()).then_some(range));
    }

    /// Writes punctuation over markup, which the caller knows to be ASCII there.
    pub fn put(&mut self, at: usize, punctuation: &str) {
        self.code.iter_mut().skip(at).zip(punctuation.bytes()).for_each(|(byte, new)| *byte = new);
    }

    /// Parts an expression from its neighbours. At the top it is a statement, and markup inside code is an array.
    pub fn delimit(&mut self, expression: Range<usize>) {
        let start = self.text[expression.clone()].trim_start();
        if self.depth > 0 {
            self.put(expression.start - 1, ",");
        } else if start.starts_with('{') {
            self.put(expression.start - 1, "!");
        }
        self.put(expression.end, if self.depth > 0 { "," } else { ";" });
    }

    /// Reads something at the top of the file. If that is broken, all up to the next `resume` is left unparsed.
    pub fn or_unparsed(&mut self, resume: &str, read: impl FnOnce(&mut Self) -> Option<()>) {
        let (start, copied, marks) = (self.at, self.copied.len(), self.marks.len());
        if read(self).is_some() {
            return;
        }
        self.failures += 1;
        if self.failures <= MAX_RETURNS {
            self.at = start;
        }
        self.at = self.rest().find(resume).map_or(self.text.len(), |length| self.at + length).max(start + 1);
        self.depth = 0;
        self.code[start..self.at].fill(b' ');
        self.copied.truncate(copied);
        self.marks.truncate(marks);
        self.marks.push((start..self.at, Role::Unknown));
    }
}
