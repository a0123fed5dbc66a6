//! A refactoring on its way from a plan, through a preview, to the disk.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
        Self { file, base: None, edits: vec![Edit { range: 0..0, text }] }
    }
}

/// Asks the inspector what a plan comes to. It fails if a file no longer holds its base.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Render {
    pub plan: Plan,
    /// What the diff's paths are relative to.
    pub dir: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rendered {
    /// Ordered by path, without the files that stay as they are.
    pub rewrites: Vec<Rewrite>,
    /// For `git apply`.
    pub diff: String,
    pub added: usize,
    pub removed: usize,
    /// Differs if any of the files does, before or after.
    pub digest: String,
    /// The files that something runs unasked, which the writer refuses.
    pub auto_run: Vec<PathBuf>,
}

/// A file's whole content, BOM included.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub file: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
}
