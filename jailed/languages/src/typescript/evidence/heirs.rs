//! The types that take over another's members, going by the names in their headers.

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use crate::language::lookbehind;
use crate::source::Source;
use crate::typescript::SPELLING;
use crate::words::Word;

const MAX_GENERATIONS: usize = 4;
const MAX_HEIRS: usize = 200;

/// Matches a text that ends among a type's bases, or among the parts of an alias. `Pick` names what it takes.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?-u:\b) (?: (?:class|interface) \s+ (?<heir>[[:word:]$]+) (?:<[^{;]*>)? \s+ extends \s+ (?:[[:word:]$.]+ (?:<[^{;]*>)? \s* , \s*)*
             | type \s+ (?<alias>[[:word:]$]+) (?:<[^{;]*>)? \s* = \s* (?: (?:[[:word:]$.]+ (?:<[^{;]*>)? | \{[^{}]*\})? \s* [&|] \s*)* )
        (?: (?:Omit|Partial|Readonly|Required|Array) < \s*)* (?:[[:word:]$]+\.)? $";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Heir<'a> {
    pub source: &'a Source,
    pub name: &'a str,
    pub start: usize,
}

pub fn of<'a>(owner: &'a str, sources: &[&'a Source]) -> Vec<Heir<'a>> {
    let (mut heirs, mut names) = (Vec::<Heir>::new(), vec![owner]);
    for _ in 0..MAX_GENERATIONS {
        let words = Vec::from_iter(names.drain(..).map(|name| Word::new(name, SPELLING)));
        let found: Vec<_> = sources.par_iter().flat_map_iter(|source| in_source(source, &words)).collect();
        for heir in found {
            let is_known = |it: &Heir| std::ptr::eq(it.name, heir.name);
            if heirs.len() < MAX_HEIRS && !heirs.iter().any(is_known) {
                names.push(heir.name);
                heirs.push(heir);
            }
        }
        if names.is_empty() {
            break;
        }
    }
    heirs
}

fn in_source<'a>(source: &'a Source, bases: &[Word]) -> Vec<Heir<'a>> {
    let text = source.text().unwrap_or_default();
    let held = bases.iter().filter(|base| source.may_hold(base));
    let heirs = held.flat_map(|base| base.matches(text)).filter_map(|found| {
        let before = lookbehind(&text[..found.start]);
        // Most uses of a type follow a colon, and this spares them the pattern.
        before.trim_end().ends_with(['s', ',', '=', '&', '|', '<', '.']).then_some(())?;
        let header = HEADER.captures(before)?;
        let name = header.name("heir").or(header.name("alias"))?;
        Some(Heir { source, name: name.as_str(), start: found.start - before.len() + name.start() })
    });
    heirs.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_heir_extends_a_type_or_is_made_of_it() {
        for (before, is_heir) in [
            ("export class A<T extends U> extends ", true),
            ("interface A extends B<C>,\r\n  Omit<", true),
            ("type A = { b: 1 } & models.", true),
            ("type A =\n | B\n | ", true),
            ("class A extends B implements ", false),
            ("interface A extends B { c: ", false),
            ("type A = Pick<", false),
            ("type A = B\nconst c = ", false),
        ] {
            assert_eq!(super::HEADER.is_match(before), is_heir, "{before}");
        }
    }
}
