//! The shape of a policy file.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use protocol::config::Version;
use protocol::{Code, Error, RealPath};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Allowance, Grant, Keeps, Names, Need, Package, Runtime, Scripts, Template, Variable, WorkspaceCopy,
};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub version: Version,
    pub name: String,
    /// It comes from the user's configuration directory.
    #[serde(skip)]
    pub is_users: bool,
    pub workspace: Workspace,
    /// Absent for the built-in inspector, which runs no program at all.
    pub program: Option<Program>,
    pub library: Option<Library>,
    /// Found in this order, so that each can use the paths before it.
    #[serde(default)]
    pub toolchain: Vec<Need>,
    #[serde(default)]
    pub reads: Vec<Grant>,
    /// The programs that the server may start. With none, it can start no process at all.
    #[serde(default)]
    pub runs: Vec<Grant>,
    #[serde(default)]
    pub environment: Vec<Variable>,
    #[serde(default)]
    pub allows: Vec<Allowance>,
    pub keeps: Option<Keeps>,
    pub package: Option<Package>,
    pub workspace_copy: Option<WorkspaceCopy>,
    pub language: Option<Language>,
}

impl Policy {
    /// Where this policy's pinned package is unpacked.
    pub fn install_dir(&self, providers: &Path) -> Option<PathBuf> {
        let package = self.package.as_ref()?;
        // Containers with different C libraries may share a home.
        let libc = package.musl_pin().map_or("", |_| "-musl");
        Some(providers.join(format!("{}-{}{libc}", self.name, package.version)))
    }

    pub fn not_installed(&self) -> Error {
        Code::ProviderNotInstalled
            .because(format!("the {0} provider is not installed. Run `glovebox install {0}`", self.name))
    }

    /// The package, from the first directory that holds it.
    pub fn installed_dir(&self, provider_dirs: &[PathBuf]) -> Option<PathBuf> {
        let file = &self.program.as_ref()?.file.0;
        let mut candidates = provider_dirs.iter().filter_map(|dir| self.install_dir(dir)?.real_path().ok());
        candidates.find(|dir| file.starts_with('$') || dir.join(format!("{file}{EXE_SUFFIX}")).exists())
    }
}

/// Why a rule exists. A rule without one does not parse.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Reason(pub String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("every rule needs a reason") } else { Ok(Self(text)) }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workspace {
    pub access: Access,
    /// If set, a server is handed only these and the files that its `[language]` names.
    pub kinds: Option<Names>,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// The roots and read grants, without secrets or `.git`.
    Sources,
    /// Git's data and nothing else.
    Git,
    /// The roots with their secrets, and git's data.
    Everything,
    /// The files of one change, to read and to write.
    NamedFiles,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Absolute, or relative to the package.
    pub file: Template,
    #[serde(default)]
    pub args: Vec<Template>,
    pub scripts: Option<Scripts>,
    /// In a user's policy, the file is a script that this runs.
    pub runtime: Option<Runtime>,
    /// `flock` succeeds and locks nothing. Otherwise it fails.
    #[serde(default)]
    pub ignores_file_locks: bool,
    /// It can make connected pairs of stream sockets, which lead nowhere else.
    #[serde(default)]
    pub socket_pairs: bool,
    pub reason: Reason,
}

/// The provider's own files, into which a definition may lead.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub place: LibraryPlace,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LibraryPlace {
    BesideProgram,
    Scratch,
}

#[derive(Debug, Deserialize)]
pub struct Language {
    /// It serves that policy's language in a project that has files which only it reads or, if it has
    /// no such extension, where it can run the project's own copy of the server.
    pub stands_in_for: Option<String>,
    /// Source file extensions, with the LSP language identifier of each.
    pub extensions: BTreeMap<String, String>,
    /// Other files that the server reads, and reloads when told of a change.
    #[serde(default)]
    pub reads: Names,
    /// Files whose change takes a new server.
    #[serde(default)]
    pub restarts: Names,
    /// The inspector reads the project's build files first, and supplies variables for the settings.
    #[serde(default)]
    pub is_described: bool,
    pub configuration: Option<Configuration>,
    pub initialization: Option<Initialization>,
    #[serde(default)]
    pub settings: Vec<Settings>,
    /// All other keys describe the server's ways. They grant nothing, and the LSP client checks them.
    #[serde(flatten)]
    pub quirks: serde_json::Map<String, Value>,
}

impl Language {
    /// The LSP language identifier of a source file.
    pub fn id_of(&self, file: &Path) -> Option<&str> {
        let extension = file.extension()?;
        self.extensions
            .iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
            .map(|(_, id)| id.as_str())
    }

    /// Whether a change to this file can change the server's answers.
    pub fn depends_on(&self, file: &Path) -> bool {
        self.id_of(file).is_some() || self.reads.matches(file) || self.restarts.matches(file)
    }
}

/// How to learn which file configures a document, for a server that publishes diagnostics on it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Configuration {
    pub files: Names,
    /// It takes a `textDocument`.
    pub request: String,
    /// The field of its answer that holds the path.
    pub field: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Initialization {
    pub options: Value,
    pub reason: Reason,
}

/// The answer to `workspace/configuration` for one section.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub section: String,
    pub value: Value,
    pub reason: Reason,
}
