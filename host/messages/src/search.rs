//! Inspector requests over files of any kind. Each answers with one slice of a list that it never
//! holds whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::{Project, Skipped};
use protocol::Position;
use protocol::slice::{Slice, Sliced};

/// The files at or beneath some paths: those that git tracks, and untracked ones that are not ignored.
/// A path that is itself ignored has been asked for, and so is listed. Of ignored files, a search reads
/// only source code and dependencies.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Selection {
    pub projects: Vec<Project>,
    pub under: Vec<PathBuf>,
    /// In gitignore's syntax. With a leading `!`, one leaves files out.
    pub globs: Vec<String>,
    /// The directories that globs are relative to.
    pub bases: Vec<PathBuf>,
    pub include_ignored: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pattern {
    pub text: String,
    pub is_regex: bool,
    pub ignore_case: bool,
    pub whole_word: bool,
}

/// One hit for each line that matches.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SearchText {
    pub sweep: Sweep,
    pub pattern: Pattern,
    /// One hit for each match instead.
    pub every_match: bool,
}

/// One hit for each node that a tree-sitter query captures.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SearchSyntax {
    pub sweep: Sweep,
    /// A query, or the name of a ready-made one.
    pub query: String,
    pub language: Option<String>,
}

/// What every search is told.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sweep {
    pub selection: Selection,
    pub slice: Slice,
    /// Lines to give before and after each hit.
    pub context: usize,
    /// Files that are not done by then are skipped.
    pub time_limit: std::time::Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hits {
    pub hits: Sliced<Hit>,
    pub files_with_hits: usize,
    pub files_searched: usize,
    pub binary_files: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hit {
    pub file: PathBuf,
    pub range: std::ops::Range<Position>,
    /// Its first line, or the part of a long one around it.
    pub text: String,
    pub capture: Option<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// The selected files and their directories, each directory before what it holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListTree {
    pub selection: Selection,
    pub slice: Slice,
    pub fold: Fold,
}

/// Which directories stand for their contents.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Fold {
    AtDepth(usize),
    /// Those without source code, and then the deepest and largest, until the rest fits. An entry takes
    /// `overhead` and the length of its path, or of its indented name.
    ToFit {
        entries: usize,
        bytes: usize,
        overhead: usize,
        is_indented: bool,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub entries: Sliced<TreeEntry>,
    pub size: Size,
    pub languages: BTreeMap<String, Size>,
    pub folded: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub struct Size {
    pub files: usize,
    pub bytes: u64,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct TreeEntry {
    pub path: PathBuf,
    /// How many of its directories are entries too.
    pub depth: usize,
    pub kind: EntryKind,
    pub size: Size,
    pub language: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    Directory,
    /// A directory whose contents are not listed.
    Folded,
    File,
    Symlink,
    Secret,
}

/// The name that overlaps a range of one line, as its language spells names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NameAt {
    pub file: PathBuf,
    pub range: std::ops::Range<Position>,
}
