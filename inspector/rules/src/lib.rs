//! What makes a file, a command or an input a threat. These are pure functions of text: the
//! inspector finds the files, compares revisions and gives the verdict.

mod rule;
mod subject;

pub use rule::{Hit, Level, Rule};
pub use subject::{File, Repository};

/// Every rule.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    std::iter::empty()
}

/// The hits of every rule that applies to this kind of file.
pub fn scan(_file: &File) -> Vec<Hit> {
    Vec::new()
}
