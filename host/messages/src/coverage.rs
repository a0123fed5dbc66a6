//! Inspector requests about what an answer would leave out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::Project;

/// Which packages have nothing to do with Vue's, Svelte's or Astro's components.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindPlainPackages {
    pub projects: Vec<Project>,
}

/// Whether the package in each directory is plain.
pub type PlainPackages = BTreeMap<PathBuf, bool>;

/// The source files at or beneath some paths, by language, whether or not glovebox knows it. Ignored
/// files and dependencies do not count.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TakeCensus {
    pub projects: Vec<Project>,
    pub under: Vec<PathBuf>,
    /// The languages whose own files are left out.
    pub except: Vec<String>,
    /// Only the files that may hold this count.
    pub holding: Option<Mention>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Mention {
    Word(String),
    /// Parts of words, with spaces between them, each in any letter case.
    Part(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFiles {
    /// A language policy's name, or else the usual name of a language that the inspector cannot parse.
    pub language: String,
    /// The language whose searches already name these files as skipped, as `python` for notebooks.
    pub named_by: Option<String>,
    pub total: usize,
    pub first: Vec<PathBuf>,
}

/// Those of some files whose types the compiler may leave unchecked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindUnchecked {
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    pub file: PathBuf,
    /// Names what is unchecked, and the remedy.
    pub reason: String,
    /// Where the project's configuration decides: a text that, in the file's place, has an error
    /// only if types are checked there.
    pub probe: Option<String>,
}

/// Where each file's grammar cannot parse it. A file may come with the text to parse in its place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindSyntaxErrors {
    pub files: Vec<(PathBuf, Option<String>)>,
}
