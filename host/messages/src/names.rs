//! Inspector requests that find what a qualified name, such as `Cart.add`, stands for.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use protocol::Position;

/// How well some qualifiers describe each of some declarations, given by file and containers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FitQualifiers {
    pub qualifiers: Vec<String>,
    pub declarations: Vec<(PathBuf, Vec<String>)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fit {
    No,
    /// But for a part that people leave out, as `Router.on` for `Router.prototype.on`.
    Loose,
    Exact,
}

/// The members of a name that some files give to an object without declaring them: the keys of a
/// literal, and properties that are assigned.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindMembers {
    pub files: Vec<PathBuf>,
    pub name: String,
}

/// Where a class, whose name starts at a position, names its direct bases, in their order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListBases {
    pub file: PathBuf,
    pub position: Position,
}

/// Whether one of some lines hands a name to a macro, as in `API(name)(…)`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IsMacroArgument {
    pub name: String,
    pub files: Vec<(PathBuf, Vec<Position>)>,
}
