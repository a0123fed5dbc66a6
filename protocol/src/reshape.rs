//! Refactorings that the inspector plans from syntax and scopes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Position;
use crate::edit::Plan;
use crate::inspect::Scope;

/// Lines that are to become a function. As a request, it asks which names' hovers would help.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Statements {
    pub file: PathBuf,
    /// From 1, and both are included.
    pub lines: [u32; 2],
    pub name: String,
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
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanInlining {
    pub file: PathBuf,
    /// Where the variable's name starts, at its declaration or at a use.
    pub position: Position,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inlining {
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
