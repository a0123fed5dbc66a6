//! Which classes are related, going by the names in their headers. This spares a parse of every file.

use std::collections::HashSet;

use crate::prose::is_word;
use crate::python::SPELLING;
use crate::source::Source;
use crate::words::Word;

const MAX_GENERATIONS: usize = 6;
/// A class's header is seldom longer.
const MAX_HEADER_BYTES: usize = 400;

/// The names of the classes that share instances with one: its direct heirs, and all their ancestors.
/// `near` are the sources that name it.
pub fn family<'a>(class: &'a str, near: &[&'a Source], sources: &[&'a Source]) -> HashSet<&'a str> {
    let near = near.iter().flat_map(|source| headers(source));
    let mut pending = Vec::from_iter(near.filter(|header| header.contains(&class)).flatten());
    let mut family = HashSet::from([class]);
    for _ in 0..MAX_GENERATIONS {
        pending.retain(|name| family.insert(name));
        let words = Vec::from_iter(pending.iter().map(|name| Word::new(name, SPELLING)));
        let holders = sources.iter().filter(|it| words.iter().any(|word| it.may_hold(word)));
        let own = holders.flat_map(|source| headers(source)).filter(|it| pending.contains(&it[0]));
        pending = own.flatten().collect();
    }
    family
}

pub fn has_base(source: &Source, class: &str, base: &str) -> bool {
    headers(source).any(|header| header[0] == class && header[1..].contains(&base))
}

/// For each class with bases, its name and then the words among its bases.
fn headers(source: &Source) -> impl Iterator<Item = Vec<&str>> {
    let text = source.text().unwrap_or_default();
    memchr::memmem::find_iter(text.as_bytes(), "class ").filter_map(move |at| {
        let rest = &text[at + "class ".len()..text.floor_char_boundary(at + MAX_HEADER_BYTES)];
        let header = rest.split_once(':')?.0.strip_suffix(')')?;
        let words = Vec::from_iter(header.split(|c| !is_word(c)).filter(|word| !word.is_empty()));
        (words.len() > 1).then_some(words)
    })
}
