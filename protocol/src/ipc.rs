//! Messages between a frontend and the supervisor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::config::Config;
use crate::inspector::GuardModel;
use crate::slice::{Slice, Sliced};
use crate::write::{Compare, Comparison, Recover, Write, Written};
use crate::{Position, Result};

/// Both ends are this program, run by one user, so this only bounds a fault.
pub const MAX_FRAME_BYTES: u64 = 1 << 30;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToSupervisor {
    Request { id: u64, request: Request },
    Cancel { id: u64 },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToFrontend {
    Reply { id: u64, reply: Reply },
    Progress { id: u64, message: String },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub answer: Result<Box<RawValue>>,
    /// Differs between two replies if a file that a language server reads changed in between.
    pub revision: Option<u64>,
    /// What a jail started under `--accept-weak-jail` lacks.
    pub missing_layers: BTreeSet<String>,
}

/// A request, tied to the type of its answer.
pub trait Ask: Into<Request> {
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($name:ident => $answer:ty,)*) => {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        pub enum Request {
            $($name(Box<$name>),)*
        }

        impl Request {
            fn kind(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                }
            }
        }

        $(impl From<$name> for Request {
            fn from(request: $name) -> Self {
                Self::$name(Box::new(request))
            }
        }

        impl Ask for $name {
            type Answer = $answer;
        })*
    };
}

requests! {
    Session => (),
    Release => (),
    Survey => Layout,
    Equip => (),
    Locate => Located,
    Excerpts => Vec<Result<Vec<Option<Excerpt>>>>,
    Lines => Passage,
    Relay => Relayed,
    Inspect => Box<RawValue>,
    Compare => Comparison,
    Write => Written,
    Recover => Vec<String>,
    Status => DaemonStatus,
    Stop => (),
}

impl Request {
    pub fn may_write(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Recover(_))
    }

    /// What is asked, without a word of any file.
    pub fn name(&self) -> &str {
        match self {
            Self::Inspect(request) => &request.method,
            Self::Relay(request) => request.calls.first().map_or(self.kind(), |call| &call.method),
            _ => self.kind(),
        }
    }
}

/// Fixes a connection's snapshot. It is sent once; other roots take another connection.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Session {
    pub roots: BTreeSet<PathBuf>,
    pub reads: BTreeSet<PathBuf>,
    /// The dependency environment that the user chose. It outranks one in a project's directory.
    pub environment: Option<PathBuf>,
    /// The environment for projects that have none.
    pub fallback_environment: Option<PathBuf>,
    /// The text of each policy in the user's configuration directory.
    pub policies: Vec<String>,
    /// Where bundled providers may be installed, best first.
    pub provider_dirs: Vec<PathBuf>,
    /// The user's home, which explains why a root that holds it may hold providers.
    pub home: Option<PathBuf>,
    /// Where writes keep their locks and journals.
    pub writes_dir: Option<PathBuf>,
    /// It belongs to the connection, and is no part of the snapshot.
    pub allow_writes: bool,
    pub guard_model: Option<GuardModel>,
    pub accept_weak_jail: bool,
    /// A project's own copy of a server may run, jailed, where a policy says how to find one.
    pub allow_workspace_copies: bool,
    /// Spares the walk and the watches that find secrets, so only a policy that may read them can run.
    pub scan_only: bool,
    pub config: Config,
}

/// Gives up the snapshot. Its providers stop unless another connection shares them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Release;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Survey;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Layout {
    pub roots: BTreeSet<PathBuf>,
    /// The roots, and each directory beneath them that has a `.git`.
    pub projects: BTreeSet<PathBuf>,
    pub languages: Vec<Language>,
    /// A write under the roots is under way, or was cut short.
    pub has_unfinished_write: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Language {
    pub name: String,
    /// How many source files lie under the roots.
    pub files: usize,
    /// Why no language server can be used for it, with the remedy if there is one. Navigation then
    /// goes by syntax alone.
    pub no_server: Option<String>,
    /// The frontend is to look for its toolchain, and send [`Equip`].
    pub awaits_toolchain: bool,
    /// Set for a provider that stands in for another language's, which counts its files: the
    /// extensions that only it reads.
    pub own_extensions: Option<Vec<String>>,
    pub traits: Traits,
}

/// Canonical paths outside the roots, by the names that a policy gives them.
pub type Toolchain = BTreeMap<String, PathBuf>;

/// Gives this connection a language's toolchain, or says what is missing and how to install it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Equip {
    pub language: String,
    pub toolchain: Result<Toolchain, String>,
}

/// What it takes to interpret a language server's answers. It comes from the server's policy.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Traits {
    /// Without one, the server is taken to do just what the protocol says.
    pub adapter: Option<Dialect>,
    /// Diagnostic codes that mean an import was not found.
    pub missing_import_codes: Vec<String>,
    /// Completes "Install them, …".
    pub install_hint: String,
    /// Names of the directories that hold installed packages.
    pub dependency_dirs: Vec<String>,
    /// Endings of files that only describe code which is defined elsewhere.
    pub stub_suffixes: Vec<String>,
    /// Members that run without being named. One `*` stands for any text.
    pub implicit_names: Vec<String>,
    /// Words that cannot be a name, for a server that would rename to one.
    pub keywords: Vec<String>,
    pub keywords_name_members: bool,
    /// A second declaration of a name replaces the first, with no error.
    pub allows_redeclaring: bool,
    /// What a name may hold beside letters, digits and `_`.
    pub name_characters: String,
    /// What may begin a name and be part of it, though it may stand nowhere else in one.
    pub name_prefixes: String,
    /// The inspector cannot tell a member from another name, so it rules out no match in code.
    pub roles_are_coarse: bool,
    /// Endings of files that declare what others define. The server links the two once both were open.
    pub header_suffixes: Vec<String>,
    /// Why a file without diagnostics may still have errors.
    pub unchecked: Option<String>,
    /// The diagnostic code that means the server stopped listing a file's errors.
    pub error_cap_code: Option<String>,
}

/// A server whose ways an adapter knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Typescript,
    Ty,
    Gopls,
    RustAnalyzer,
    Clangd,
}

/// Resolves a path as a user wrote it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Locate {
    pub path: PathBuf,
    /// A path that does not exist is taken for a file that is yet to be made.
    pub may_be_new: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Located {
    pub path: PathBuf,
    pub is_dir: bool,
    /// `None` for a directory, and for a file in no known language.
    pub language: Option<String>,
}

/// Lines of files. The answer has the same shape, with `None` for a line past the end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Excerpts {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

/// A line, or the part of a long line around a position.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    /// The column at which `text` starts.
    pub start: u32,
    /// The whole line's length in columns.
    pub line_length: u32,
}

/// Lines of a text file of any size.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lines {
    pub file: PathBuf,
    /// Line numbers from 0. The slice is of the lines that lie in any of these.
    pub ranges: Vec<std::ops::Range<u32>>,
    pub slice: Slice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Passage {
    pub lines: Sliced<Line>,
    /// How many lines the file has, if it was read to its end.
    pub file_lines: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Line {
    pub number: u32,
    pub text: String,
    /// It is too long, and this is its start.
    pub is_cut: bool,
    /// Bytes that are not UTF-8 were replaced.
    pub is_lossy: bool,
}

/// LSP requests for one project's language server. The files that they name are opened first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Relay {
    pub language: String,
    pub project: PathBuf,
    /// More files to open. Those that cannot be read are passed over.
    pub open: Vec<PathBuf>,
    /// Texts that stand in for files, new ones too, during these calls and for no other request.
    pub overlay: Vec<(PathBuf, String)>,
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub method: String,
    pub params: Value,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Relayed {
    /// One for each call, with every URI canonical and inside the boundary.
    pub results: Vec<Result<Box<RawValue>>>,
    /// Locations outside the boundary that the server returned.
    pub dropped: usize,
    pub notices: Vec<Notice>,
}

/// A problem that a language server reported with its project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub file: Option<PathBuf>,
    pub message: String,
    /// The server loaded the project all the same, and only ignores an option.
    pub minor: bool,
    /// It is a whole sentence, and not from the server.
    pub stands_alone: bool,
}

/// One of the requests in [`crate::inspect`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inspect {
    pub method: String,
    pub params: Box<RawValue>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DaemonStatus {
    pub running: bool,
    pub pid: Option<u32>,
    /// Connections that hold a snapshot.
    pub connections: usize,
    pub roots: BTreeSet<PathBuf>,
    pub memory_bytes: u64,
    /// Provider launches that followed a failure.
    pub restarts: u64,
    pub providers: Vec<ProviderStatus>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProviderStatus {
    pub name: String,
    pub pid: u32,
    pub roots: BTreeSet<PathBuf>,
    pub project: Option<PathBuf>,
    pub memory_bytes: u64,
    /// Launches that followed a failure.
    pub restarts: u32,
    /// Launches that followed a change of files.
    pub relaunches: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stop;
