//! What a policy takes from the user's own installation, and what it grants of that.

use serde::Deserialize;

use crate::{Names, Reason, Template};

/// A program or directory to find. Its canonical path becomes a variable of that name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    pub name: String,
    /// The first that exists outside the roots is taken.
    pub find: Vec<Candidate>,
    /// A program is taken only if its `--help` holds this text.
    pub offers: Option<String>,
    pub beside: Option<Beside>,
    #[serde(default)]
    pub optional: bool,
    /// How to get it, as a sentence.
    #[serde(default)]
    pub install: String,
}

/// A candidate is taken only if a file, named from its real path, has such a line. It tells a version without a run.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Beside {
    pub file: String,
    pub has_line: Names,
}

/// `${kept}` is a directory that the server fills once, with no root in reach, and that is read-only afterwards.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keeps {
    /// The files get the modification time of this one. In the jail, a server cannot set it.
    pub dated_like: Option<Template>,
    pub reason: Reason,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Candidate {
    /// A program's name on `PATH`, or an absolute path that may have one `*`. `${env.NAME}` is the user's variable.
    Place(Template),
    /// A command that prints the path. It runs unjailed, in an empty directory.
    Command(Vec<Template>),
}

/// A file or directory beyond the base grants. One that does not exist is passed over.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub path: Template,
    /// It holds shared libraries that the program loads as it runs.
    #[serde(default)]
    pub code: bool,
    pub reason: Reason,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub name: String,
    pub value: Template,
    pub reason: Reason,
}
