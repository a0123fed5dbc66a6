//! Finds the matches of many patterns in one pass: keywords pick the few places where a pattern runs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// What a space in a pattern stands for: the gap between two words, also in wrapped comments and strings.
const WORD_GAP: &str = r"(?:[\s*#>]|//|\\n|\xC2\xA0)+";

#[derive(Deserialize)]
pub(crate) struct Pattern {
    /// Every match is within `reach` of one of these, in any letter case. Each has three bytes or more.
    #[serde(default)]
    keywords: Vec<String>,
    /// How many bytes on each side of a keyword are searched. The search goes on to the end of a word.
    #[serde(default = "short_reach")]
    reach: usize,
    /// Classes and letter case are ASCII only. The first group that takes part, if any, is the finding.
    #[serde(default)]
    pattern: String,
    #[serde(skip)]
    regex: OnceLock<Regex>,
}

fn short_reach() -> usize {
    32
}

impl Pattern {
    fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let source = self.pattern.replace('\n', "").replace(' ', WORD_GAP);
            RegexBuilder::new(&source).unicode(false).build().expect("the tests compile every pattern")
        })
    }

    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.find_in(text, 0..text.len())
    }

    fn find_in<'a>(&'a self, text: &'a str, window: Range<usize>) -> impl Iterator<Item = Range<usize>> + 'a {
        let (regex, bytes, mut at) = (self.regex(), &text.as_bytes()[..window.end], window.start);
        std::iter::from_fn(move || {
            let whole = regex.find_at(bytes, at)?;
            at = whole.end();
            let groups =
                (regex.captures_len() > 1).then(|| regex.captures_at(bytes, whole.start())).flatten();
            let found = groups.and_then(|groups| groups.iter().skip(1).flatten().next()).unwrap_or(whole);
            Some(text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end()))
        })
    }
}

const SLOT_BITS: u32 = 16;

/// Hashes four bytes at each position. Unlike an automaton's steps, the lookups do not wait for one
/// another, and there is next to nothing to build.
pub(crate) struct Searcher<T> {
    patterns: Vec<(T, &'static Pattern)>,
    may_start: Box<[bool; 1 << SLOT_BITS]>,
    /// Sorted: a keyword's slot, the keyword and its place in `patterns`.
    keywords: Vec<(usize, &'static [u8], usize)>,
}

fn slot(bytes: [u8; 4]) -> usize {
    const LOWER_CASE: u32 = 0x2020_2020;
    ((u32::from_le_bytes(bytes) | LOWER_CASE).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

impl<T: Copy> Searcher<T> {
    pub fn new(patterns: impl Iterator<Item = (T, &'static Pattern)>) -> Self {
        let patterns: Vec<_> = patterns.collect();
        let mut keywords = Vec::new();
        for (index, &(_, pattern)) in patterns.iter().enumerate() {
            for keyword in pattern.keywords.iter().map(String::as_bytes) {
                let fourth = keyword.get(3).map_or(0..=u8::MAX, |&byte| byte..=byte);
                let slots = fourth.map(|byte| slot([keyword[0], keyword[1], keyword[2], byte]));
                keywords.extend(slots.map(|slot| (slot, keyword, index)));
            }
        }
        keywords.sort_unstable();
        keywords.dedup();
        let mut may_start = Box::new([false; 1 << SLOT_BITS]);
        keywords.iter().for_each(|&(slot, ..)| may_start[slot] = true);
        Self { patterns, may_start, keywords }
    }

    /// Every match, pattern by pattern. Windows are merged, so a pattern reads no byte twice.
    pub fn find(&self, text: &str) -> Vec<(T, Range<usize>)> {
        let bytes = text.as_bytes();
        let mut windows = BTreeMap::new();
        let mut at = 0;
        let slot_of = |four: &[u8]| slot([four[0], four[1], four[2], four[3]]);
        while let Some(skipped) = bytes[at..].windows(4).position(|four| self.may_start[slot_of(four)]) {
            at += skipped;
            self.open_windows(bytes, at, slot_of(&bytes[at..]), &mut windows);
            at += 1;
        }
        let mut found = Vec::new();
        for (index, windows) in windows {
            let (tag, pattern) = self.patterns[index];
            let ranges = windows.into_iter().flat_map(|window| pattern.find_in(text, window));
            found.extend(ranges.map(|range| (tag, range)));
        }
        found
    }

    fn open_windows(
        &self,
        bytes: &[u8],
        at: usize,
        slot: usize,
        all: &mut BTreeMap<usize, Vec<Range<usize>>>,
    ) {
        let first = self.keywords.partition_point(|entry| entry.0 < slot);
        for &(_, keyword, index) in self.keywords[first..].iter().take_while(|entry| entry.0 == slot) {
            if !bytes.get(at..at + keyword.len()).is_some_and(|here| here.eq_ignore_ascii_case(keyword)) {
                continue;
            }
            let reach = self.patterns[index].1.reach;
            let (start, end) = (at.saturating_sub(reach), bytes.len().min(at + keyword.len() + reach));
            let word_end =
                || end + bytes[end..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
            let windows = all.entry(index).or_default();
            match windows.last_mut() {
                Some(last) if end <= last.end => {}
                Some(last) if start <= last.end => last.end = word_end(),
                _ => windows.push(start..word_end()),
            }
        }
    }
}

/// Up to `length` bytes that end at `at`.
pub(super) fn before(text: &str, at: usize, length: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(length))..at]
}

/// Up to `length` bytes that start at `at`.
pub(super) fn after(text: &str, at: usize, length: usize) -> &str {
    &text[at..text.floor_char_boundary(at + length)]
}
