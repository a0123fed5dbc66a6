//! Finds lines by a literal or a regular expression, with ripgrep's engine.

use std::cell::RefCell;
use std::io;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use memchr::{memchr, memrchr};
use messages::search::{Hits, Pattern, SearchText};
use protocol::{Code, Result};
use regex_syntax::hir::{Hir, HirKind};

use super::Answer;
use super::select::Listings;
use super::sweep::{self, File, Finder, OUT_OF_TIME, Report};
use crate::ignored::Ignored;
use crate::workspace::Workspace;

const MAX_PATTERN_BYTES: usize = 8192;
const MAX_COMPILED_BYTES: usize = 10 << 20;
/// At worst, matching takes a pattern's width times the text's length, and cannot be interrupted.
/// So the width is bounded, and the text is given in pieces.
const MAX_WIDTH: usize = 2000;
const STEPS_PER_PIECE: usize = 1 << 24;
const MAX_STEPS_PER_LINE: usize = 1 << 29;

pub fn search(
    workspace: &mut Workspace,
    ignored: &std::sync::Mutex<Ignored>,
    request: &SearchText,
) -> Answer<Hits> {
    let finder = match TextFinder::new(request) {
        Ok(finder) => finder,
        Err(error) => return Some(Err(error)),
    };
    let listings = Listings::new(workspace, &request.sweep.selection)?;
    Some(
        listings
            .readable(ignored, &workspace.secrets, |_| true)
            .map(|found| sweep::run(&request.sweep, found.files, found.skipped, workspace, &finder)),
    )
}

thread_local! {
    /// Building a searcher allocates its buffers, so each thread keeps one.
    static SEARCHER: RefCell<Searcher> =
        SearcherBuilder::new().line_number(false).bom_sniffing(false).build().into();
}

struct TextFinder {
    matcher: RegexMatcher,
    width: usize,
    is_ascii: bool,
    every_match: bool,
}

impl TextFinder {
    fn new(request: &SearchText) -> Result<Self> {
        let Pattern { text, is_regex, ignore_case, whole_word } = &request.pattern;
        let invalid = |cause: String| Code::InvalidArgument.because(format!("`pattern` {cause}"));
        let too_large =
            || Code::LimitExceeded.because("`pattern` is too large. Shorten it, or lower its repeat counts");
        if text.is_empty() || text.contains(['\n', '\r']) {
            return Err(invalid("must be one line of text, since lines are searched one by one".into()));
        }
        if text.len() > MAX_PATTERN_BYTES {
            return Err(too_large());
        }
        let mut width = 1;
        if *is_regex {
            let parsed =
                regex_syntax::ParserBuilder::new().utf8(false).build().parse(text).map_err(|error| {
                    invalid(format!(
                        "is not valid. Correct it, or leave out `regex` to find it as text.\n{error}"
                    ))
                })?;
            width = width_of(&parsed).max(1);
        }
        if width > MAX_WIDTH {
            return Err(too_large());
        }
        let matcher = RegexMatcherBuilder::new()
            .fixed_strings(!is_regex)
            .case_insensitive(*ignore_case)
            .word(*whole_word)
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_COMPILED_BYTES)
            .dfa_size_limit(MAX_COMPILED_BYTES)
            .build(text)
            .map_err(|error| match error.kind() {
                grep_regex::ErrorKind::NotAllowed(_) => {
                    invalid("cannot span lines. Search for one of them".into())
                }
                _ => invalid(format!("cannot be used: {error}. Simplify it")),
            })?;
        Ok(Self { matcher, width, is_ascii: text.is_ascii(), every_match: request.every_match })
    }
}

/// How many characters a pattern names once its repeats are written out.
fn width_of(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(_) => 1,
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Capture(group) => width_of(&group.sub),
        HirKind::Repetition(repeat) => {
            width_of(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(width_of).fold(0, usize::saturating_add)
        }
    }
}

impl Finder for TextFinder {
    const READS_OUTPUTS: bool = true;

    fn find(&self, file: &File, report: Report) -> Result<(), String> {
        let bytes = file.text.as_bytes();
        let mut lines = Lines { finder: self, file, report, offset: 0, wants_more: true };
        while lines.wants_more && lines.offset < bytes.len() {
            let rest = &bytes[lines.offset..];
            let piece = &rest[..piece_length(rest, STEPS_PER_PIECE / self.width)];
            if piece.len() > MAX_STEPS_PER_LINE / self.width {
                return Err("it has a line too long for so large a pattern".into());
            }
            SEARCHER
                .with_borrow_mut(|searcher| searcher.search_slice(&self.matcher, piece, &mut lines))
                .map_err(|error| error.to_string())?;
            lines.offset += piece.len();
            if lines.offset < bytes.len() && file.is_late() {
                return Err(OUT_OF_TIME.into());
            }
        }
        if file.is_lossy && !self.is_ascii { Err(languages::source::NOT_UTF8.into()) } else { Ok(()) }
    }
}

/// The whole lines that fit a length, or else the first line.
fn piece_length(bytes: &[u8], length: usize) -> usize {
    let Some(start) = bytes.get(..length) else { return bytes.len() };
    memrchr(b'\n', start).or_else(|| memchr(b'\n', bytes)).map_or(bytes.len(), |end| end + 1)
}

struct Lines<'a, 'r> {
    finder: &'a TextFinder,
    file: &'a File<'a>,
    report: Report<'r>,
    /// Where the piece starts in the file.
    offset: usize,
    wants_more: bool,
}

impl Sink for Lines<'_, '_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let start = self.offset + found.absolute_byte_offset() as usize;
        let line = found.bytes().strip_suffix(b"\n").unwrap_or(found.bytes());
        let mut is_late = false;
        self.finder.matcher.find_iter(line, |found| {
            self.wants_more = (self.report)(start + found.start()..start + found.end(), None);
            // Each search is linear, but a line's searches together need not be.
            is_late = self.finder.every_match && self.file.is_late();
            self.finder.every_match && self.wants_more && !is_late
        })?;
        if is_late { Err(io::Error::other(OUT_OF_TIME)) } else { Ok(self.wants_more) }
    }
}
