//! Svelte and Astro components, and MDX documents. All the code of such a file is copied into one TypeScript
//! text, with blanks and a little punctuation for its markup, so every offset stays the file's own.

mod blocks;
mod code;
mod markup;
mod mdx;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use messages::inspect::Role;
use reader::Reader;

use super::{SPELLING, vue};
use crate::language::{MarkupName, has_extension};
use crate::outline::Outline;
use crate::syntax::Trail;

/// What may follow the name of a rune, and never a store's value.
const RUNE_CALLS: &str =
    "( < .by( .by< .raw( .raw< .snapshot( .eager( .pre( .root( .tracking( .pending( .id( .trace(";
const RUNES: [&str; 7] = ["$state", "$derived", "$effect", "$props", "$bindable", "$inspect", "$host"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Svelte,
    Astro,
    Mdx,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        let kinds = [("svelte", Self::Svelte), ("astro", Self::Astro), ("mdx", Self::Mdx)];
        kinds.into_iter().find(|(extension, _)| has_extension(path, &[extension])).map(|(_, kind)| kind)
    }
}

/// Whether a file's code lies among markup, as Vue's does too.
pub fn has_markup(path: &Path) -> bool {
    vue::is_component(path) || Kind::of(path).is_some()
}

pub fn code(kind: Kind, text: &str) -> String {
    String::from_utf8_lossy(&Reader::read(kind, text).code).into_owned()
}

/// Completes the outline of a file's code with the roles of everything around it.
pub fn add_markup(outline: &mut Outline, kind: Kind, text: &str) {
    let Reader { copied, mut marks, .. } = Reader::read(kind, text);
    let is_copied = |range: &Range<usize>| {
        let started = &copied[..copied.partition_point(|part| part.start <= range.start)];
        started.last().is_some_and(|part| range.start < part.end)
    };
    let mut taken = Vec::from_iter(marks.iter().map(|(range, _)| range).chain(&copied).cloned());
    taken.sort_by_key(|range| range.start);
    let mut done = 0;
    for range in taken.into_iter().chain(std::iter::once(text.len()..text.len())) {
        marks.push((done..range.start, Role::Text));
        done = done.max(range.end);
    }
    marks.extend(outline.marks().filter(|(range, _)| is_copied(range)));
    marks.retain(|(range, _)| !range.is_empty() && text.get(range.clone()).is_some());
    // Where both have a mark, the markup's came first, and stays.
    marks.sort_by_key(|(range, _)| range.start);
    marks.dedup_by_key(|(range, _)| range.start);
    outline.replace_marks(marks);
}

/// The names that a file spells in its markup's own way, in the text's order.
pub fn markup_names(path: &Path, text: &str) -> Vec<MarkupName> {
    let Some(kind) = Kind::of(path) else { return vue::markup_names(path, text) };
    let Reader { code, marks, .. } = Reader::read(kind, text);
    let is_hyphenated =
        |(range, role): &(Range<usize>, Role)| *role == Role::Attribute && text[range.clone()].contains('-');
    let attributes = marks.into_iter().filter(is_hyphenated);
    let mut names = Vec::from_iter(
        attributes.map(|(range, _)| MarkupName { stands_for: vec![text[range.clone()].into()], range }),
    );
    if kind == Kind::Svelte {
        names.extend(store_values(text, &String::from_utf8_lossy(&code)));
        names.sort_by_key(|name| name.range.start);
    }
    names
}

/// `$count` is the value of the store `count`, if the component's code has that name.
fn store_values<'a>(text: &'a str, code: &'a str) -> impl Iterator<Item = MarkupName> {
    let words = |text: &'a str| text.split(|c| !SPELLING.continues(c));
    let known: HashSet<_> = words(code).filter(|word| !word.is_empty() && !word.starts_with('$')).collect();
    words(text).filter_map(move |word| {
        let store = word.strip_prefix('$').filter(|store| known.contains(store))?;
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        let is_rune = RUNES.contains(&word) && RUNE_CALLS.split(' ').any(|call| after.starts_with(call));
        let is_member = before.ends_with('.') && !before.ends_with("...");
        let stands_for = vec![store.into(), word.into()];
        (!is_rune && !is_member).then(|| MarkupName { range: start..start + word.len(), stands_for })
    })
}

/// Whether a name is the `a` of `<Card {a} />` or `<Card bind:a />`.
pub fn is_shorthand(text: &str, trail: &Trail) -> bool {
    let start = trail.range().start;
    trail.kind(1) == "unary_expression"
        && trail.node(1).start_byte() + 1 == start
        && text[..start].ends_with(['{', ':'])
}

/// The attributes of the `<script>` around an offset.
pub fn script_around(text: &str, offset: usize) -> Option<&str> {
    let (attributes, code) = text[..offset].rsplit_once("<script")?.1.split_once('>')?;
    (!code.contains("</script")).then_some(attributes)
}
