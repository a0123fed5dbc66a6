//! Finds the matches of many patterns in one pass: keywords pick the few places where a pattern runs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::Deserialize;

use crate::data::ascii_regex;

/// What a space in a pattern stands for: the gap between two words, also in wrapped comments and strings.
const WORD_GAP: &str = r"(?:[\s*#>]|//|\\n|\xC2\xA0)+";

#[derive(Deserialize)]
pub(crate) struct Pattern {
    /// Every match is within `reach` of one of these, in any letter case. Each has four bytes or more,
    /// or three that a visible ASCII character follows.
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
        self.regex.get_or_init(|| ascii_regex(&self.pattern.replace('\n', "").replace(' ', WORD_GAP)))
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
/// Positions that are looked up together, with no branch between them.
const BLOCK: usize = 16;
/// The commonest bytes of source and prose, commonest last.
const COMMON: &[u8] = b"wybgfhpmudclrsnioate ";

/// Hashes the four bytes at each position. Unlike an automaton's steps, the lookups do not wait for one
/// another, and there is next to nothing to build.
pub(crate) struct Searcher<T> {
    patterns: Vec<(T, &'static Pattern)>,
    is_used: Box<[bool; 1 << SLOT_BITS]>,
    /// For each used slot, its first entry in `keywords`.
    first: Vec<u16>,
    keywords: Vec<Keyword>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Keyword {
    /// The hash of its rarest four bytes, which are at `offset`.
    slot: usize,
    offset: usize,
    bytes: &'static [u8],
    pattern: usize,
}

fn slot(bytes: &[u8]) -> usize {
    const LOWER_CASE: u32 = 0x2020_2020;
    let four = u32::from_le_bytes(*bytes.first_chunk().expect("four bytes"));
    ((four | LOWER_CASE).wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

/// The slots under which a keyword is found, and the offset of the bytes that they hash.
fn slots(keyword: &[u8]) -> (Vec<usize>, usize) {
    let rank = |byte: &u8| COMMON.iter().position(|common| *common == byte | 0x20).map_or(0, |rank| rank + 8);
    let rarest = keyword.windows(4).enumerate().min_by_key(|(_, four)| four.iter().map(rank).sum::<usize>());
    match rarest {
        Some((offset, four)) => (vec![slot(four)], offset),
        None => ((b'!'..=b'~').map(|next| slot(&[keyword[0], keyword[1], keyword[2], next])).collect(), 0),
    }
}

impl<T: Copy> Searcher<T> {
    pub fn new(patterns: impl Iterator<Item = (T, &'static Pattern)>) -> Self {
        let patterns: Vec<_> = patterns.collect();
        let mut keywords = Vec::new();
        for (pattern, &(_, source)) in patterns.iter().enumerate() {
            for bytes in source.keywords.iter().map(String::as_bytes) {
                let (slots, offset) = slots(bytes);
                keywords.extend(slots.into_iter().map(|slot| Keyword { slot, offset, bytes, pattern }));
            }
        }
        keywords.sort_unstable();
        keywords.dedup();
        let (mut is_used, mut first) = (Box::new([false; 1 << SLOT_BITS]), vec![0; 1 << SLOT_BITS]);
        for (index, keyword) in keywords.iter().enumerate().rev() {
            is_used[keyword.slot] = true;
            first[keyword.slot] = u16::try_from(index).expect("a few thousand keywords at most");
        }
        Self { patterns, is_used, first, keywords }
    }

    /// Every match, pattern by pattern. Windows are merged, so a pattern reads no byte twice.
    pub fn find(&self, text: &str) -> Vec<(T, Range<usize>)> {
        let bytes = text.as_bytes();
        let (mut windows, mut start) = (Windows::new(), 0);
        while let Some(block) = bytes[start..].first_chunk::<{ BLOCK + 3 }>() {
            let is_used = |offset: usize| u32::from(self.is_used[slot(&block[offset..])]);
            let mut candidates = (0..BLOCK).rev().fold(0, |bits, offset| bits * 2 + is_used(offset));
            while candidates != 0 {
                self.open_windows(bytes, start + candidates.trailing_zeros() as usize, &mut windows);
                candidates &= candidates - 1;
            }
            start += BLOCK;
        }
        (start..bytes.len().saturating_sub(3)).for_each(|at| self.open_windows(bytes, at, &mut windows));

        let mut found = Vec::new();
        for (index, windows) in windows {
            let (tag, pattern) = self.patterns[index];
            let ranges = windows.into_iter().flat_map(|window| pattern.find_in(text, window));
            found.extend(ranges.map(|range| (tag, range)));
        }
        found
    }

    fn open_windows(&self, bytes: &[u8], hashed_at: usize, all: &mut Windows) {
        let slot = slot(&bytes[hashed_at..]);
        let keywords = self.keywords[usize::from(self.first[slot])..].iter();
        for keyword in keywords.take_while(|keyword| keyword.slot == slot) {
            let Some(at) = hashed_at.checked_sub(keyword.offset) else { continue };
            let past = at + keyword.bytes.len();
            if !bytes.get(at..past).is_some_and(|here| here.eq_ignore_ascii_case(keyword.bytes)) {
                continue;
            }
            let reach = self.patterns[keyword.pattern].1.reach;
            let (start, end) = (at.saturating_sub(reach), bytes.len().min(past + reach));
            let word_end =
                || end + bytes[end..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
            let windows = all.entry(keyword.pattern).or_default();
            match windows.last_mut() {
                Some(last) if end <= last.end => {}
                Some(last) if start <= last.end => last.end = word_end(),
                _ => windows.push(start..word_end()),
            }
        }
    }
}

/// Where each pattern is to run, by its place among the patterns.
type Windows = BTreeMap<usize, Vec<Range<usize>>>;

/// Up to `length` bytes that end at `at`.
pub(super) fn before(text: &str, at: usize, length: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(length))..at]
}

/// Up to `length` bytes that start at `at`.
pub(super) fn after(text: &str, at: usize, length: usize) -> &str {
    &text[at..text.floor_char_boundary(at + length)]
}
