//! Messages between a frontend and the supervisor.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Result;
use crate::config::Config;
use crate::inspector::GuardModel;
use crate::write::{Compare, Comparison, Recover, Write, Written};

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
    InOrder => Vec<Result<Box<RawValue>>>,
    Begin => Begun,
    End => Ending,
    SetToolchain => (),
    SetUnsaved => (),
    Locate => Located,
    Read => Box<RawValue>,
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
    /// By root, the file of rules that the user's own git configuration names.
    pub git_ignore_files: BTreeMap<PathBuf, PathBuf>,
    /// Where writes keep their locks and journals.
    pub writes_dir: Option<PathBuf>,
    /// It belongs to the connection, and is no part of the snapshot.
    pub allow_writes: bool,
    pub guard_model: Option<GuardModel>,
    pub accept_weak_jail: bool,
    /// A project's own copy of a server may run, jailed, where a policy says how to find one.
    pub allow_workspace_copies: bool,
    /// Spares the walk and the watches, so only a policy that reads everything can run.
    pub scan_only: bool,
    /// Asks for a snapshot that no other connection gets. The supervisor chooses the number.
    pub private: Option<u64>,
    pub config: Config,
}

impl Session {
    /// The roots and read grants that lie in no other.
    pub fn tops(&self) -> Vec<PathBuf> {
        let mut tops = Vec::from_iter(self.roots.union(&self.reads).cloned());
        tops.dedup_by(|inner, outer| inner.starts_with(outer));
        tops
    }
}

/// Gives up the snapshot. Its providers stop unless another connection shares them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Release;

/// Requests that are answered one after the other, in one round trip. None of them may write.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InOrder(pub Vec<Request>);

/// Opens a tool call. Its requests are answered from files that are at least this new.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Begin;

#[derive(Debug, Serialize, Deserialize)]
pub struct Begun {
    /// The projects and languages under the roots, as the LSP client describes them.
    pub layout: Box<RawValue>,
    pub since: u64,
    /// Differs between two calls if a language server's answers could.
    pub revision: u64,
}

/// Closes a tool call, before any of its answer is shown, by naming what the answer rests on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct End {
    pub since: u64,
    /// Those whose servers were asked.
    pub languages: BTreeSet<String>,
    /// Those that were named or quoted.
    pub files: BTreeSet<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Undisturbed,
    Changed,
    /// A provider may have read a secret. Nothing of the answer may be shown, not even an error.
    Void,
}

/// Canonical paths outside the roots, by the names that a policy gives them.
pub type Toolchain = BTreeMap<String, PathBuf>;

/// Gives this connection a language's toolchain, or says what is missing and how to install it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetToolchain {
    pub language: String,
    pub toolchain: Result<Toolchain, String>,
}

/// An editor's text for a source file, or `None` for the disk's again. Only a private snapshot takes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetUnsaved {
    pub file: PathBuf,
    pub text: Option<String>,
    /// How many bytes of the last unsaved text stand before and after this one.
    pub kept: (usize, usize),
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

/// Asks for parts of some files. The supervisor judges and opens them, and the LSP client answers the question.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Read {
    pub files: Vec<PathBuf>,
    pub question: Value,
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
    /// The files have nothing to do with those that call for a stand-in elsewhere in the project.
    pub is_plain: bool,
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub method: String,
    pub params: Value,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Relayed {
    /// One for each call, with the URI of every location canonical and inside the boundary.
    pub results: Vec<Result<Box<RawValue>>>,
    /// Locations outside the boundary that the server returned.
    pub dropped: usize,
    pub notices: Vec<Notice>,
    /// From the project's description, if diagnostics were asked for.
    pub advice: Value,
}

/// A problem that a language server reported with its project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notice {
    pub file: Option<PathBuf>,
    pub message: String,
    /// The server loaded the project all the same, and only ignores an option.
    pub minor: bool,
    /// glovebox wrote it, so it is shown as it is, without the words that introduce a server's report.
    pub stands_alone: bool,
}

/// One of the requests in the messages crate, which the supervisor passes on unparsed.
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
