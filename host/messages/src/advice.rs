//! What a project's build files say about how to read its server's diagnostics.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A file goes by the nearest of these directories alone.
pub type AdviceByDir = BTreeMap<PathBuf, Vec<Advice>>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Advice {
    /// The project's own build has no such diagnostic.
    Drop { codes: Vec<String> },
    /// Errors with one of these codes, or with one of these words in their message, may be false. `cause`
    /// completes the sentence "3 errors may come from …".
    Blame { codes: Vec<String>, words: Vec<String>, cause: String },
    /// The same, for errors that come by the hundred, and so are counted and not listed. Errors with a code among
    /// the `consequences` go with them, in a file that has one of them. Errors that are new since a base are listed.
    Fold { codes: Vec<String>, words: Vec<String>, consequences: Vec<String>, cause: String },
    /// Any error may be false or missing.
    Gap(String),
    /// It leaves the answer complete.
    Remark(String),
}
