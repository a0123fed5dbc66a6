//! Refactorings that the inspector plans from syntax and scopes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::edit::Plan;
use crate::inspect::Scope;
use protocol::Position;

/// Lines that are to become a function. As a request, it asks which names' hovers would help.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Statements {
    pub file: PathBuf,
    /// From 1, and both are included.
    pub lines: [u32; 2],
    pub name: String,
    /// About the context managers that [`ListManagers`] gave.
    pub evidence: Vec<Evidence>,
}

/// The context managers in the function around some lines.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListManagers {
    pub file: PathBuf,
    pub lines: [u32; 2],
}

/// Expressions that may run code which the syntax does not show.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspects {
    pub all: Vec<Suspect>,
    /// The file's text with each context manager's exit method named, so that it has a hover.
    pub probe: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspect {
    pub id: usize,
    /// Such as "`a.b` at line 3 may run a getter".
    pub risk: String,
    /// Where a hover would help.
    pub ask_at: Option<Position>,
    pub is_in_probe: bool,
    /// The name of the member that it reads.
    pub member: Option<String>,
}

/// What a language server says of a suspect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub id: usize,
    pub hover: String,
    pub declarations: Vec<(PathBuf, Position)>,
    /// The project's members of that name. One may override or implement the declared one.
    pub namesakes: Vec<(PathBuf, Position)>,
}

/// The ways to extract some statements, the best first. Each keeps behaviour.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanExtraction {
    pub statements: Statements,
    pub hovers: Vec<(Position, String)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Extraction {
    pub plan: Plan,
    /// Such as "an inner function".
    pub form: String,
    pub is_method: bool,
    /// It keeps behaviour only if these run no hidden code.
    pub doubts: Vec<Suspect>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanInlining {
    pub file: PathBuf,
    /// Where the variable's name starts, at its declaration or at a use.
    pub position: Position,
    /// About the doubts of an earlier answer.
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inlining {
    /// It keeps behaviour only if these run no hidden code.
    pub doubts: Suspects,
    pub plan: Plan,
    pub reads: usize,
    /// Other files could use the variable.
    pub is_top_level: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanMove {
    pub scope: Scope,
    pub from: PathBuf,
    /// Where the declaration's name starts.
    pub position: Position,
    pub to: PathBuf,
    pub references: Vec<(PathBuf, Vec<Position>)>,
    /// Whether nothing else can be a reference.
    pub is_complete: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Moving {
    pub plan: Plan,
    /// Why the old file still exports the name, if it does.
    pub still_exported: Option<String>,
}

/// Removes a symbol's declarations, and the imports and lists of exports that name it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanDeletion {
    pub scope: Scope,
    /// Where each declared name starts, by file.
    pub declarations: Vec<(PathBuf, Vec<Position>)>,
    pub references: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Deleting {
    pub plan: Plan,
    /// The references that would stay. The plan is empty if there is one.
    pub uses: Vec<(PathBuf, Position)>,
    /// What else may change, in sentences.
    pub risks: Vec<String>,
    /// The text that goes with the declarations.
    pub extents: Vec<(PathBuf, std::ops::Range<Position>)>,
}

/// Removes the imports that a Python file does not use, since its server cannot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PruneImports {
    pub scope: Scope,
    pub file: PathBuf,
}
