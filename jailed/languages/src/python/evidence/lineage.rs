//! Which classes are related, going by the names in their headers. This spares a parse of every file.

use std::collections::HashSet;
use std::ops::Range;

use crate::source::Source;
use crate::syntactic::words_in;

const MAX_GENERATIONS: usize = 6;
/// A class's header is seldom longer.
const MAX_HEADER_BYTES: usize = 400;

/// The names of the classes that share instances with one: its direct heirs, and all their ancestors.
/// `near` are the sources that name it.
pub fn family<'a>(class: &'a str, near: &[&'a Source], sources: &[&'a Source]) -> HashSet<&'a str> {
    let mut pending = Vec::new();
    for source in near {
        add_headers(source, &mut pending, |header| header.contains(&class));
    }
    let mut family = HashSet::from([class]);
    for _ in 0..MAX_GENERATIONS {
        let new = HashSet::<_>::from_iter(pending.drain(..).filter(|name| family.insert(name)));
        if new.is_empty() {
            break;
        }
        sources.iter().for_each(|source| add_headers(source, &mut pending, |header| new.contains(header[0])));
    }
    family
}

pub fn has_base(source: &Source, class: &str, base: &str) -> bool {
    let mut words = Vec::new();
    add_headers(source, &mut words, |header| header[0] == class);
    words.contains(&base)
}

/// For each class with bases, its name and then the words among its bases.
struct Headers(Vec<Vec<Range<usize>>>);

/// Adds the words of the headers that are wanted.
fn add_headers<'a>(source: &'a Source, words: &mut Vec<&'a str>, is_wanted: impl Fn(&[&str]) -> bool) {
    let text = source.text().unwrap_or_default();
    let header_at = |at: usize| {
        let start = at + "class ".len();
        let header = text[start..text.floor_char_boundary(at + MAX_HEADER_BYTES)].split_once(':')?.0;
        Some(Vec::from_iter(words_in(text, start..start + header.strip_suffix(')')?.len())))
            .filter(|it| it.len() > 1)
    };
    let read =
        || Headers(memchr::memmem::find_iter(text.as_bytes(), "class ").filter_map(header_at).collect());
    for header in &source.derived(read).0 {
        let start = words.len();
        words.extend(header.iter().map(|word| &text[word.clone()]));
        if !is_wanted(&words[start..]) {
            words.truncate(start);
        }
    }
}
