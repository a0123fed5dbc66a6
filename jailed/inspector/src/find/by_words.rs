//! Finds declarations by the words of their names, and then of their containers, paths and doc comments.

use std::path::Path;

use anyhow::Result;
use languages::heads;
use languages::source::{Content, Source};
use languages::words::Word;
use messages::find::{Breadth, Described, FindByWords, Likeness, is_data};
use messages::inspect::{Declaration, Found, Skipped};

use crate::search::{gather, may_declare_part};
use crate::workspace::Workspace;

const FILLER_WORDS: &str =
    "a an and are by do does for from how in is of on that the to what where which with";
const ENDINGS: [&str; 7] = ["ing", "ies", "es", "ed", "s", "e", "y"];
/// A shorter stem starts too many other words.
const MIN_STEM_BYTES: usize = 4;
const MAX_DOC_BYTES: usize = 100;

struct Query<'a> {
    spelled: &'a str,
    lower: String,
    /// The words with nothing between them.
    joined: String,
    /// The words that matter, without their endings.
    stems: Vec<String>,
    has_several_words: bool,
    beyond_names: bool,
    /// How many of the stems a declaration may lack.
    slack: usize,
}

pub fn find(workspace: &mut Workspace, request: &FindByWords) -> Result<Option<Found<Described>>> {
    let Some(files) = workspace.files(&request.scope)? else { return Ok(None) };
    let query = Query::new(&request.query, request.breadth);
    Ok(Some(gather(&files.sources, files.skipped, |source| {
        let relative = request.roots.iter().find_map(|root| source.path.strip_prefix(root).ok());
        query.in_file(source, relative.unwrap_or(&source.path))
    })))
}

/// `parseHTMLPage`, `parse_html_page` and `Parse HTML page` have the same three, in lower case.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let (mut start, mut previous) = (0, None::<char>);
        for (at, c) in run.char_indices() {
            let mut after = run[at + c.len_utf8()..].chars();
            // The `s` of `URLs` starts no word.
            let opens_word = after.next().is_some_and(|next| {
                next.is_lowercase() && (next != 's' || after.next().is_some_and(char::is_lowercase))
            });
            if c.is_uppercase() && previous.is_some_and(|previous| !previous.is_uppercase() || opens_word) {
                words.push(run[start..at].to_lowercase());
                start = at;
            }
            previous = Some(c);
        }
        words.push(run[start..].to_lowercase());
    }
    words
}

fn stem(word: &str) -> &str {
    let without = |ending: &&str| {
        let least = MIN_STEM_BYTES - usize::from(*ending == "s");
        word.strip_suffix(ending).filter(|stem| stem.len() >= least)
    };
    ENDINGS.iter().find_map(without).unwrap_or(word)
}

/// Takes out the stems that start a word of a text, and tells whether there were any.
fn strike(stems: &mut Vec<&str>, text: &str) -> bool {
    let (words, before) = (words(text), stems.len());
    stems.retain(|stem| !words.iter().any(|word| word.starts_with(stem)));
    stems.len() < before
}

impl<'a> Query<'a> {
    fn new(spelled: &'a str, breadth: Breadth) -> Self {
        let words = words(spelled);
        let is_filler = |word: &String| spelled.contains(' ') && FILLER_WORDS.split(' ').any(|it| it == word);
        let telling = words.iter().filter(|word| !is_filler(word) || words.iter().all(is_filler));
        let stems = Vec::from_iter(telling.map(|word| stem(word).to_owned()));
        Self {
            spelled,
            lower: spelled.to_lowercase(),
            joined: words.concat(),
            has_several_words: words.len() > 1,
            beyond_names: breadth != Breadth::Names,
            slack: if breadth == Breadth::MostWords { stems.len() / 2 } else { 0 },
            stems,
        }
    }

    /// Otherwise the query is only a part of a name, as it is spelled.
    fn goes_by_words(&self) -> bool {
        self.has_several_words || (self.beyond_names && !self.stems.is_empty())
    }

    /// Spares most files a parse.
    fn may_be_in(&self, source: &Source, path: &str) -> Result<bool, Skipped> {
        let parts = if self.goes_by_words() { &self.stems[..] } else { std::slice::from_ref(&self.lower) };
        if let Content::Undecodable(rest) = source.content() {
            let rest = rest.to_ascii_lowercase();
            let absent =
                parts.iter().filter(|part| !Word::new(part, source.language.spelling).may_be_in(&rest));
            return Ok(absent.count() <= self.slack);
        }
        let text = source.text()?;
        if !self.beyond_names {
            return Ok(parts.iter().all(|part| may_declare_part(source.language, text, part)));
        }
        let all = format!("{path} {text}").to_lowercase().replace('_', "");
        Ok(parts.iter().filter(|part| !all.contains(*part)).count() <= self.slack)
    }

    fn in_file(&self, source: &Source, relative: &Path) -> Result<Vec<Described>, Skipped> {
        let path = relative.with_extension("").to_string_lossy().into_owned();
        if !self.may_be_in(source, &path)? {
            return Ok(Vec::new());
        }
        let (text, outline) = source.parsed()?;
        let is_auxiliary = super::is_auxiliary(relative, text);
        let describe = |declaration: Declaration| {
            let docs = || {
                let offset = |position| outline.offset(text, position).unwrap_or(text.len());
                let extent = offset(declaration.extent.start)..offset(declaration.extent.end);
                Vec::from_iter(heads::docs(text, offset(declaration.position), extent))
            };
            let (likeness, doc) = match self.of_name(&declaration.name) {
                Some(likeness) => (likeness, None),
                None => self.around_name(&declaration, &path, docs)?,
            };
            Some(Described { declaration, likeness, is_auxiliary, doc })
        };
        let may_fit = |name: &str| self.beyond_names || self.of_name(name).is_some();
        Ok(outline.declarations(&source.path, text, may_fit).into_iter().filter_map(describe).collect())
    }

    fn of_name(&self, name: &str) -> Option<Likeness> {
        if name == self.spelled {
            return Some(Likeness::Exact);
        }
        let lower = name.to_lowercase();
        let (own, sought) = match self.goes_by_words() {
            true => (lower.replace(|c: char| !c.is_alphanumeric(), ""), &self.joined),
            false => (lower, &self.lower),
        };
        match own.find(sought) {
            Some(0) if own.len() == sought.len() => Some(Likeness::Respelled),
            Some(0) => Some(Likeness::Prefix),
            Some(_) => Some(Likeness::Part),
            None => {
                let mut missing = self.all_stems();
                (self.goes_by_words() && strike(&mut missing, name) && missing.is_empty())
                    .then_some(Likeness::Words)
            }
        }
    }

    fn all_stems(&self) -> Vec<&str> {
        self.stems.iter().map(String::as_str).collect()
    }

    fn around_name<'t>(
        &self,
        declaration: &Declaration,
        path: &str,
        docs: impl FnOnce() -> Vec<&'t str>,
    ) -> Option<(Likeness, Option<String>)> {
        let mut missing = self.all_stems();
        let is_in_name = strike(&mut missing, &declaration.name);
        strike(&mut missing, &declaration.containers.join(" "));
        if is_in_name && missing.is_empty() {
            return Some((Likeness::Containers, None));
        }
        let mut beyond_path = missing.clone();
        let is_in_path = strike(&mut beyond_path, path);
        // A file that fits is told by its functions and classes, and not by all that they hold.
        let stands_for_file = declaration.containers.is_empty() && !is_data(&declaration.kind);
        if is_in_path && beyond_path.is_empty() && (is_in_name || stands_for_file) {
            return Some((if is_in_name { Likeness::NameAndPath } else { Likeness::Path }, None));
        }
        let docs = docs();
        let left_by = |line: &&&str| {
            let mut left = missing.clone();
            strike(&mut left, line);
            left.len()
        };
        let best = docs.iter().min_by_key(left_by).filter(|best| left_by(best) < missing.len());
        let line = best.map(|best| best[..best.floor_char_boundary(MAX_DOC_BYTES)].to_owned());
        strike(&mut beyond_path, &docs.join(" "));
        match beyond_path.len() {
            0 => line.map(|line| (Likeness::Doc, Some(line))),
            lacking => (is_in_name && lacking <= self.slack).then_some((Likeness::Lacks(lacking), line)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_case_style_has_the_same_words() {
        for name in
            ["parseHTMLPage", "parse_html_page", "Parse HTML page", "PARSE-HTML-PAGE", "#parseHtmlPage"]
        {
            assert_eq!(words(name), ["parse", "html", "page"], "{name}");
        }
        assert_eq!(words("allURLs größeÄndern"), ["all", "urls", "größe", "ändern"]);
    }

    #[test]
    fn a_name_fits_in_the_best_way_that_it_can() {
        for (query, name, expected) in [
            ("normalize_url", "normalize_url", Some(Likeness::Exact)),
            ("normalize url", "normalizeURL", Some(Likeness::Respelled)),
            ("normalizeUrl", "normalize_url_path", Some(Likeness::Prefix)),
            ("ORMAL", "normalize", Some(Likeness::Part)),
            ("normalizing the urls", "url_normalizer", Some(Likeness::Words)),
            ("normalize url", "normalize_curl", None),
            ("$", "$on", Some(Likeness::Prefix)),
            ("__init__", "initial", None),
        ] {
            assert_eq!(Query::new(query, Breadth::Names).of_name(name), expected, "{query} for {name}");
        }
    }
}
