//! Whole-word matching, and a filter that rules most files out without reading them.

use std::ops::Range;

use memchr::memmem::Finder;

/// What a language's names are made of, beyond Unicode's identifier characters.
#[derive(Clone, Copy)]
pub struct Spelling {
    pub extra: &'static [char],
    /// Begins a name and is part of it, as `#` in JavaScript.
    pub sigil: Option<char>,
}

impl Spelling {
    pub fn continues(self, c: char) -> bool {
        unicode_ident::is_xid_continue(c) || self.extra.contains(&c)
    }

    /// The whole name around part of one.
    pub fn widen(self, text: &str, part: Range<usize>) -> Range<usize> {
        let before = text[..part.start].trim_end_matches(|c| self.continues(c));
        let before = before.strip_suffix(|c| Some(c) == self.sigil).unwrap_or(before);
        before.len()..text.len() - text[part.end..].trim_start_matches(|c| self.continues(c)).len()
    }
}

pub struct Word<'a> {
    text: &'a str,
    finder: Finder<'a>,
    spelling: Spelling,
    hashes: Vec<u64>,
}

impl<'a> Word<'a> {
    pub fn new(text: &'a str, spelling: Spelling) -> Self {
        let mut hashes = Vec::new();
        hash_runs(text, |hash| hashes.push(hash));
        Self { text, finder: Finder::new(text), spelling, hashes }
    }

    pub fn is(&self, name: &str) -> bool {
        self.text == name
    }

    pub fn matches<'t>(&'t self, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
        let Spelling { sigil, .. } = self.spelling;
        let has_sigil = self.text.starts_with(|c| Some(c) == sigil);
        let starts = (!self.text.is_empty()).then(|| self.finder.find_iter(text.as_bytes()));
        starts.into_iter().flatten().map(|start| start..start + self.text.len()).filter(move |found| {
            (has_sigil || !text[..found.start].ends_with(|c| self.spelling.continues(c) || Some(c) == sigil))
                && !text[found.end..].starts_with(|c| self.spelling.continues(c))
        })
    }

    /// The names that begin with the word and then a separator.
    pub fn before<'t>(
        &'t self,
        separator: &'t str,
        text: &'t str,
    ) -> impl Iterator<Item = Range<usize>> + 't {
        let begins_name = move |start: &usize| {
            !text[..*start].ends_with(|c| self.spelling.continues(c))
                && text[start + self.text.len()..].starts_with(separator)
        };
        self.finder.find_iter(text.as_bytes()).filter(begins_name).map(|at| self.spelling.widen(text, at..at))
    }

    /// Whether a text that was read in the wrong encoding could spell the word in the right one.
    pub fn may_be_in(&self, text: &str) -> bool {
        !self.text.is_ascii() || text.contains('\0') || self.finder.find(text.as_bytes()).is_some()
    }
}

/// A Bloom filter of a text's ASCII words. It holds for every language's spelling.
pub struct Filter(Box<[u64]>);

impl Filter {
    const TEXT_BYTES_PER_BLOCK: usize = 128;

    pub fn new(text: &str) -> Self {
        let mut filter = Self(vec![0; (text.len() / Self::TEXT_BYTES_PER_BLOCK).next_power_of_two()].into());
        hash_runs(text, |hash| {
            let (block, bits) = filter.place(hash);
            filter.0[block] |= bits;
        });
        filter
    }

    pub fn may_hold(&self, word: &Word) -> bool {
        word.hashes.iter().map(|&hash| self.place(hash)).all(|(block, bits)| self.0[block] & bits == bits)
    }

    fn place(&self, hash: u64) -> (usize, u64) {
        let bits = 1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63);
        ((hash >> 26) as usize & (self.0.len() - 1), bits)
    }
}

/// Hashes each run of ASCII letters, digits and underscores. Two underscores part a run, so that a name is
/// also found in a lookup such as `cart__total`. A collision only costs a scan.
fn hash_runs(text: &str, mut each: impl FnMut(u64)) {
    let runs = text.as_bytes().split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    for mut run in runs {
        while !run.is_empty() {
            let end = run.windows(2).position(|pair| pair == b"__").unwrap_or(run.len());
            let sum =
                run[..end].iter().fold(0u64, |sum, &byte| sum.wrapping_mul(33).wrapping_add(byte.into()));
            each(sum.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            run = run.get(end + 2..).unwrap_or_default();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_word_matches_exactly_the_names_that_equal_it(
            names in prop::collection::vec(("#?[aé$_]{1,2}", "[ .😀\r\n]"), 1..40),
        ) {
            let (mut text, mut expected) = (String::new(), Vec::new());
            for (name, separator) in &names {
                if *name == names[0].0 {
                    expected.push(text.len()..text.len() + name.len());
                }
                text.extend([name.as_str(), separator]);
            }
            let word = Word::new(&names[0].0, crate::named("typescript").unwrap().spelling);
            prop_assert_eq!(word.matches(&text).collect::<Vec<_>>(), expected);
            prop_assert!(Filter::new(&text).may_hold(&word));
        }
    }

    #[test]
    fn python_names_hold_no_dollar_or_hash() {
        let word = Word::new("a", crate::named("python").unwrap().spelling);
        assert_eq!(word.matches("$a #a aé _a").collect::<Vec<_>>(), [1..2, 4..5]);
        assert!(!Filter::new("aa _a b").may_hold(&word));
    }
}
