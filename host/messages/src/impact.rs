//! Requests about what a change touches: the parts of a file, their users, and the file's importers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::{Declaration, Scope};
use protocol::Position;

/// A declaration, with what its users spell.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub declaration: Declaration,
    pub sort: Sort,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    Plain,
    /// It runs where its class is named.
    Constructor,
    /// A module's variable or type alias. Whoever uses it uses what it is made from.
    Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListParts {
    pub file: PathBuf,
}

/// The code around some uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindUsers {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Users {
    pub parts: Vec<Part>,
    /// The files with a use that no declaration holds.
    pub modules: Vec<PathBuf>,
}

/// The imports that may name a module. A language server can tell which do.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindImportsOf {
    pub scope: Scope,
    pub module: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportOf {
    pub file: PathBuf,
    /// Within the module's path.
    pub position: Position,
    /// It names the module's package, or an alias like the module's name, so it may mean the module's build.
    pub may_mean_build: bool,
}

/// The files that pass on to their own importers what one of these imports gives them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindBarrels {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// What a change does to one source file.
#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Revision {
    /// `None` where the whole change is too large to carry them.
    pub texts: Option<Texts>,
    /// The declarations of the new text that hold a changed line.
    pub touched: Vec<Touched>,
    /// A changed line lies outside every declaration.
    pub touches_module: bool,
    /// The names that the file no longer declares or exports.
    pub lost: Vec<String>,
    /// It no longer has its default export, or no longer passes on all of another module.
    pub loses_unnamed: bool,
}

/// Without a BOM. A side is `None` where the file does not exist.
#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Texts {
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Touched {
    /// Its containers' names, then its own.
    pub path: Vec<String>,
    pub is_new: bool,
}
