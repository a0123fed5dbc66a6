//! A refactoring's plan, and the texts that it comes to.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use protocol::Position;
use protocol::write::Rewrite;

/// What a refactoring would change. Each file appears once, by its canonical path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub files: Vec<FileEdits>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEdits {
    pub file: PathBuf,
    /// The text that the edits were made from, without its BOM. `None` makes a new file, and the
    /// directories above it.
    pub base: Option<String>,
    /// In any order, and none overlaps another. Insertions at one offset keep their order.
    pub edits: Vec<Edit>,
    /// Where the file moves. One that is no source moves without a base.
    pub to: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// In bytes of the base.
    pub range: Range<usize>,
    /// In a file whose lines all end alike, its line breaks are made to match.
    pub text: String,
}

impl FileEdits {
    pub fn new_file(file: PathBuf, text: String) -> Self {
        Self { file, base: None, edits: vec![Edit { range: 0..0, text }], to: None }
    }
}

/// Asks the inspector what a plan comes to. It fails if a file no longer holds its base.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Render {
    pub plan: Plan,
}

/// The word of a process that has parsed the repository, so it says nothing about its own bytes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rendered {
    pub rewrites: Vec<Rewrite>,
}

/// Asks the inspector to turn a language server's edits into a plan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Respell {
    pub files: Vec<(PathBuf, Vec<TextEdit>)>,
    /// Where the edits would leave `a: a` or `a as a` and the language lets one go, it goes.
    pub shorten: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextEdit {
    pub range: Range<Position>,
    pub text: String,
}
