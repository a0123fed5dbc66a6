//! Moving a file or a directory.

use std::path::PathBuf;

use protocol::Position;
use serde::{Deserialize, Serialize};

use crate::edit::Plan;
use crate::inspect::{Project, Skipped};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanFileMove {
    pub projects: Vec<Project>,
    pub from: PathBuf,
    /// Nothing has this name yet.
    pub to: PathBuf,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileMove {
    pub plan: Plan,
    /// The places that the plan leaves as they are, though they name something that moves, or may.
    pub left: Vec<(PathBuf, Position, Tie)>,
    /// Each completes a sentence that starts with the file's name.
    pub risks: Vec<(PathBuf, String)>,
    pub skipped: Vec<Skipped>,
}

/// How a place depends on where a file is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tie {
    Unresolved,
    Mocked,
    Computed,
    OwnPath,
    InString,
    InSetting,
    InExample,
    /// The one that leaves a move complete.
    #[serde(rename = "comment or string")]
    Prose,
}

impl Tie {
    /// Completes "1 place …" and "3 places …" alike.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unresolved => "may import a file that moves, and could not be rewritten",
            Self::Mocked => "may mock an import by the way that it is spelled",
            Self::Computed => "may find a file that moves by a pattern, a listing or a name made at run time",
            Self::OwnPath => "in a file that moves may depend on where that file is",
            Self::InString => "may name a file that moves in a string",
            Self::InSetting => "may name a file that moves in settings, a script or a template",
            Self::InExample => "may name a file that moves in an example that the project runs",
            Self::Prose => "may name a file that moves in a comment or a document",
        }
    }
}
