//! Inspector requests that find code without its name, and describe it without its body.

use std::ops::Range;
use std::path::PathBuf;

use protocol::Position;
use serde::{Deserialize, Serialize};

use crate::inspect::{Declaration, Scope};

/// Whether a kind of symbol holds a value, rather than code or other declarations.
pub fn is_data(kind: &str) -> bool {
    matches!(kind, "variable" | "constant" | "property" | "field" | "key" | "enummember")
}

/// The declarations that some words describe.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindByWords {
    pub scope: Scope,
    /// Directories above these say nothing about a file.
    pub roots: Vec<PathBuf>,
    pub query: String,
    pub breadth: Breadth,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breadth {
    Names,
    /// The words may stand around the name too: in its containers, its path and its doc comment.
    BeyondNames,
    /// Up to half of the words may be missing, if the name has one.
    MostWords,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Described {
    pub declaration: Declaration,
    pub likeness: Likeness,
    /// Its file is a test, an example, generated, or a copy of another project's.
    pub is_auxiliary: bool,
    /// The line of its doc comment that fits best, if the comment is why it was found.
    pub doc: Option<String>,
}

/// How a declaration fits a query, from the best way to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Likeness {
    Exact,
    /// The same words, in another case style.
    Respelled,
    Prefix,
    Part,
    /// The name has every word, in any order.
    Words,
    /// The name has some of the words, and its containers the others.
    Containers,
    /// The name has some of the words, and its path the others.
    NameAndPath,
    Path,
    Doc,
    /// This many of the words are missing.
    Lacks(usize),
}

/// The qualified name of the function around each position, or else of the class or the variable.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NameEnclosing {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// Each declaration's text up to its body, on one line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReadSignatures {
    pub file: PathBuf,
    pub heads: Vec<Head>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Head {
    pub name: Position,
    pub extent: Range<Position>,
    pub is_data: bool,
}

/// The code behind a declaration in a file of types alone, such as a `.d.ts` or a `.pyi`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindCode {
    pub stub: PathBuf,
    pub position: Position,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum CodeBehind {
    /// It declares an interface, which has no code.
    OnlyAType,
    /// In the file that the stub describes.
    Beside(Vec<Declaration>),
    /// Elsewhere in the package, under the same name. There may be none.
    Namesakes(Vec<Declaration>),
}
