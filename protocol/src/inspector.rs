//! How the inspector is started and asked. Requests travel as JSON-RPC, framed like LSP.
//!
//! Every path is absolute and canonical. The inspector learns of edits through
//! `workspace/didChangeWatchedFiles`, whose URIs name files or directories.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config;

/// The built-in role that serves every policy without a program.
pub const ROLE: &str = "inspector";
/// The methods that quote files of any kind, and so must know which of them git ignores.
pub const SEARCHES: &str = "search";
/// Takes a notebook's path, and gives a `Result` with the Python that a server is shown of it.
pub const NOTEBOOK_CODE: &str = "search/notebookCode";

/// A typed inspector request.
pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;
}

/// The first part of a method's name.
pub fn family_of(method: &str) -> &str {
    method.split_once('/').map_or("", |(family, _)| family)
}

/// The policy under which the inspector serves a frontend's method. The supervisor's own methods, such as
/// the writer's, have none, so no frontend can send them.
pub fn policy_for(method: &str) -> Option<&'static str> {
    match family_of(method) {
        "inspect" | SEARCHES => Some("inspect"),
        "git" => Some("git"),
        "scan" => Some("scan"),
        _ => None,
    }
}

/// The `initializationOptions` of the inspector's `initialize` request.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Larger files are skipped and named.
    pub max_file_bytes: u64,
    pub secrets: SecretNames,
    pub gate: config::Gate,
    pub guard_model: Option<GuardModel>,
    pub guard_seconds: u32,
    /// The extensions of each language that the user's own policies add.
    pub languages: std::collections::BTreeMap<String, Vec<String>>,
}

/// Globs that match a file's name in any letter case. An exempt name is never a secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SecretNames {
    pub secret: Vec<String>,
    pub exempt: Vec<String>,
}

/// Only the supervisor asks this, under the policy of a language whose server it is about to start.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DescribeProject {
    pub language: String,
    pub project: PathBuf,
    /// The toolchain's paths.
    pub variables: serde_json::Value,
}

impl DescribeProject {
    pub const METHOD: &str = "project/describe";
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Description {
    /// For the placeholders in the server's settings. They never reach a grant or the server's command line.
    pub variables: serde_json::Value,
    /// What the server will not know of the project, in sentences.
    pub caveats: Vec<String>,
    /// The same, where any answer may be wrong without a sign. No answer is then complete.
    pub gaps: Vec<String>,
    /// More workspace folders, or more variables for those that the server has.
    pub folders: std::collections::BTreeMap<PathBuf, serde_json::Value>,
    /// Texts that the server takes for these files, sent in order. A path may come twice.
    pub documents: Vec<(PathBuf, String)>,
    /// It no longer holds once one of these files changes, or a file appears whose path ends in a name.
    pub files: std::collections::BTreeSet<PathBuf>,
    pub names: std::collections::HashSet<PathBuf>,
    /// If set, it no longer holds once a source appears outside these directories.
    pub source_dirs: Option<std::collections::BTreeSet<PathBuf>>,
    /// How to read the server's diagnostics. It is passed on unparsed.
    pub advice: serde_json::Value,
}

/// The canonical paths of a local text classifier's files.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GuardModel {
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

impl GuardModel {
    pub fn files(&self) -> [&PathBuf; 3] {
        [&self.config, &self.tokenizer, &self.weights]
    }
}
