//! A refactoring on its way from a plan, through a preview, to the disk.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::Method;
use crate::{Error, Position};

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
}

/// The word of a process that has parsed the repository, so it says nothing about its own bytes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rendered {
    pub rewrites: Vec<Rewrite>,
}

/// Asks what rewrites would change. A new process answers, which can read no file and has parsed none.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Compare {
    /// Ordered by path, and each changes its file.
    pub rewrites: Vec<Rewrite>,
    /// What the diff's paths are relative to.
    pub dir: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Comparison {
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

/// Changes files under a root. Only a connection whose session allows writes may ask.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Write {
    /// `revision` is that of the replies from which they were planned.
    Sources {
        rewrites: Vec<Rewrite>,
        revision: Option<u64>,
    },
    Repository {
        dir: PathBuf,
        branch: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Written {
    Done,
    /// Nothing was written, since the revision has moved on.
    Outdated,
}

/// Settles the writes under the roots that were cut short, if the session allows writes. The answer
/// says what became of each, for the user.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recover;

/// All that one write changes.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Change {
    /// Directories to make, parents first.
    pub dirs: Vec<PathBuf>,
    pub rewrites: Vec<Rewrite>,
}

/// The writer's first job. Neither is in the table of requests that a frontend can send.
#[derive(Debug, Serialize, Deserialize)]
pub struct Apply(pub Change);

#[derive(Debug, Serialize, Deserialize)]
pub enum Applied {
    Whole,
    /// No file was touched.
    Refused(Error),
    /// Some may have been.
    Failed(Error),
}

/// Takes back as much of a change as was made.
#[derive(Debug, Serialize, Deserialize)]
pub struct Undo {
    pub change: Change,
    /// Leave it, if all of it was made.
    pub keep_whole: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Undone {
    KeptWhole,
    /// `left` are the files that something else has changed since.
    RolledBack {
        left: Vec<PathBuf>,
    },
}

impl Method for Compare {
    const NAME: &'static str = "write/compare";
    type Answer = crate::Result<Comparison>;
}

impl Method for Apply {
    const NAME: &'static str = "write/apply";
    type Answer = Applied;
}

impl Method for Undo {
    const NAME: &'static str = "write/undo";
    type Answer = crate::Result<Undone>;
}
