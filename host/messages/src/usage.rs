//! Requests about how code is used: for impact and for dead code.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::inspect::{Declaration, Scope};
use protocol::Position;

/// The innermost declarations around some positions, each once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindEnclosing {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// What each file is for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribeFiles {
    /// Directories above these say nothing about a file.
    pub roots: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purpose {
    pub test: bool,
    pub fixture: bool,
    pub generated: bool,
    /// One step in a database's history.
    pub migration: bool,
    /// A package's index, or a file that its manifest names.
    pub entry: bool,
}

/// The declarations at or beneath a path that could be dead, with a few matches that may use each.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListSuspects {
    pub scope: Scope,
    pub under: PathBuf,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspect {
    pub declaration: Declaration,
    /// What could reach it without naming it.
    pub reach: Reach,
    pub witnesses: Vec<(PathBuf, Position)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reach {
    /// Only code that names it.
    Private,
    /// Other modules, here or elsewhere.
    Exported,
    /// Exported from a package that others can install.
    Published,
    /// A framework or a runner.
    EntryPoint,
    /// Callers of a base class.
    Override,
    /// Its declaration runs code.
    Effects,
    /// Its file looks names up at run time.
    Dynamic,
}
