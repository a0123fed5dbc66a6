//! All that differs between language families, as one record for each.

use std::ops::Range;
use std::path::Path;

use messages::inspect::{DefaultImport, Skipped};

use crate::evidence::Evidence;
use crate::outline::Outline;
use crate::source::Source;
use crate::words::Spelling;

/// How far a prefilter looks from a match. It says yes where it cannot decide within this many
/// bytes, which keeps a search linear.
const LOOKAROUND_BYTES: usize = 1024;

pub struct Language {
    /// The name of its policy.
    pub name: &'static str,
    pub(crate) extensions: &'static [&'static str],
    /// Files that hold its code but that no language server reads.
    pub(crate) unserved_extensions: &'static [&'static str],
    pub spelling: Spelling,
    /// `None` if parsing takes too long.
    pub outline: fn(&Path, &str) -> Option<Outline>,
    /// True for every name that the outline gives an alias or makes a default export.
    pub may_alias: Prefilter,
    /// Text whose presence lets any name in a file be aliased, or unpacked into an export, whatever `may_alias` says.
    pub aliases_anywhere: &'static [&'static str],
    /// True for every name that the outline lists as a declaration.
    pub may_declare: Prefilter,
    /// The package that a file in some directory needs for an import.
    pub package: for<'a> fn(&Path, &'a str) -> Option<&'a str>,
    /// Prepares a search for a module's default imports among some files.
    pub default_imports: Option<for<'a> fn(&'a Path, &[&'a Source]) -> DefaultImportSearch<'a>>,
    pub reach: Option<FindReach>,
    pub evidence: Option<&'static Evidence>,
    /// In the text's order.
    pub markup_names: fn(&Path, &str) -> Vec<MarkupName>,
}

/// A name that markup spells in its own way, as `my-button` for `MyButton`. No word inside it is whole.
pub struct MarkupName {
    pub range: Range<usize>,
    pub stands_for: Vec<String>,
}

/// What can reach the declarations whose names start at some offsets.
type FindReach = fn(&Path, &str, &tree_sitter::Tree, &[usize]) -> Option<Vec<Option<messages::usage::Reach>>>;

/// Judges a name by the text around it, to spare a parse. It may err only by saying yes.
type Prefilter = fn(&str, Range<usize>) -> bool;
pub(crate) type DefaultImportSearch<'a> =
    Box<dyn Fn(&Source) -> Result<Vec<DefaultImport>, Skipped> + Sync + 'a>;

impl Language {
    pub fn may_alias_anywhere(&self, text: &str) -> bool {
        self.aliases_anywhere
            .iter()
            .any(|sign| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some())
    }

    pub fn serves(&self, path: &Path) -> bool {
        has_extension(path, self.extensions)
    }

    pub fn leaves_unserved(&self, path: &Path) -> bool {
        has_extension(path, self.unserved_extensions)
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The start of some text, as far as a prefilter may look.
pub(crate) fn lookahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAROUND_BYTES)]
}

/// The end of some text, as far as a prefilter may look.
pub(crate) fn lookbehind(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(LOOKAROUND_BYTES))..]
}
