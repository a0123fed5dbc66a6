//! A change on its way from a preview to the disk.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::inspector::Method;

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
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    pub file: PathBuf,
    /// `None` for a new file.
    pub before: Option<String>,
    pub after: String,
    /// Where a file that moves is now. That holds `before`, and is removed.
    pub from: Option<PathBuf>,
}

/// Changes files under a root. Only a connection whose session allows writes may ask.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Write {
    /// `basis` is what they were planned from.
    Sources {
        rewrites: Vec<Rewrite>,
        basis: crate::ipc::End,
    },
    Repository {
        dir: PathBuf,
        branch: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Written {
    Done,
    /// Nothing was written, since their basis has changed.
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
    /// Directories that the moves leave empty, parents first.
    #[serde(default)]
    pub emptied: Vec<PathBuf>,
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
