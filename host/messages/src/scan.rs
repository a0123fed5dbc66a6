//! The scanner's vocabulary, and the requests that the `scan` policy serves.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use protocol::Position;
pub use protocol::config::{Mode, Sensitivity};

/// The policy that a base revision supplies.
pub const POLICY_FILE: &str = ".glovebox.toml";

/// Reasons for skipping a file that is not text. Only the first kind is searched for secrets.
pub const BINARY: &str = "it is a binary";
pub const IGNORED_BINARY: &str = "it is an ignored binary";
pub const LFS_POINTER: &str = "Git LFS holds its content; run `git lfs pull`";

/// The rule by which a policy accepts a file that could not be examined.
pub const NOT_EXAMINED: &str = "not-examined";

pub fn is_fingerprint(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    AutoRun,
    AgentInstruction,
    HiddenText,
    Secret,
    Workflow,
    Link,
    Injection,
    Diagnostic,
    Policy,
}

/// Where a value given at run time is bound, which decides the rules that it gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Sql,
    Markup,
    Template,
    Path,
    Prompt,
    Shell,
}

/// The gravest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Makes the verdict `fail`.
    Block,
    /// Makes the verdict `untrusted` until a person accepts it.
    Review,
    Warning,
    Note,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Untrusted,
}

protocol::display_as_serialized!(Category, Severity, Verdict);

/// Scans a directory or one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScanPath {
    /// The search for the path's repository ends here.
    pub root: PathBuf,
    pub path: PathBuf,
    pub options: ScanOptions,
    /// The language servers' errors, to be judged with the rest.
    pub compiled: Option<Compiled>,
}

/// Scans a string as if it were the file at `path`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScanText {
    pub text: String,
    pub path: String,
    pub mode: Option<Mode>,
    pub sensitivity: Option<Sensitivity>,
    pub use_guard_model: Option<bool>,
}

/// Judges a value given at run time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ValidateInput {
    pub text: String,
    /// Without one, it gets the rules of all.
    pub kind: Option<InputKind>,
    /// The only programs that a command may run, or the SQL keywords that are no threat.
    pub allowed: Vec<String>,
    /// The directory that a path must stay in.
    pub project_root: Option<String>,
    pub mode: Option<Mode>,
    pub sensitivity: Option<Sensitivity>,
    pub use_guard_model: Option<bool>,
}

/// Asks which rule, if any, flags the repository's text in an answer, as `Shown` spells it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FlagQuoted {
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ScanOptions {
    /// Only what was added since the merge base with this revision is judged.
    pub base: Option<String>,
    pub head: Head,
    pub policy: PolicySource,
    /// Fingerprints that pass.
    pub accept: Vec<String>,
    /// Patterns as in `.gitignore`, from the repository's top.
    pub exclude: Vec<String>,
    /// These two outrank the policy, which outranks the user's configuration.
    pub mode: Option<Mode>,
    pub sensitivity: Option<Sensitivity>,
    /// By default, it is used if the session has one.
    pub use_guard_model: Option<bool>,
    /// The directory counts as the top, though it lies in a clone: names, patterns and fingerprints start
    /// from it. It cannot be compared with a revision.
    pub stands_alone: bool,
    /// The text of the user's own ignore file.
    pub user_rules: String,
    /// Whether findings get a `line_hash`.
    pub hashes_lines: bool,
}

impl ScanOptions {
    pub fn names_a_revision(&self) -> bool {
        self.base.is_some() || self.head != Head::WorkingTree
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Head {
    #[default]
    WorkingTree,
    Revision(String),
    /// Its base is `HEAD` unless another is given. During a commit, git may name a temporary index.
    Staged {
        index: Option<PathBuf>,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum PolicySource {
    /// `.glovebox.toml` at the base, if there are both.
    #[default]
    Base,
    /// A file under the root. With a base, it is read from there.
    Inside(PathBuf),
    Outside {
        name: String,
        text: String,
    },
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Compiled {
    pub errors: Vec<CompilerError>,
    /// Why there may be more.
    pub gaps: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CompilerError {
    pub file: PathBuf,
    pub position: Position,
    pub message: String,
}

/// Its text is redacted, but not yet safe to show.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    pub mode: Mode,
    pub sensitivity: Sensitivity,
    /// What the files are relative to. It is empty for a string.
    pub top: PathBuf,
    /// What the files were taken from, such as "the working tree". It is empty for a string.
    pub judged: String,
    /// The commit that the change was compared with.
    pub base: Option<String>,
    /// The name of the policy in force.
    pub policy: Option<String>,
    /// The gravest first, then by file and position.
    pub findings: Vec<Finding>,
    /// Those that count against the verdict first.
    pub skipped: Vec<Skip>,
    pub totals: Totals,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    /// The files examined, and their size.
    pub files: u64,
    pub bytes: u64,
    /// Findings that the policy or the caller let pass.
    pub accepted: u64,
    /// Findings and skipped files past the most that a report lists. The verdict counts them.
    pub unlisted: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub category: Category,
    pub severity: Severity,
    /// That of its rule in a whole tree, which no context changes.
    pub usual_severity: Severity,
    pub file: String,
    /// The file that a policy and the fingerprint name: for an edited script, that of the hook which runs it.
    pub policy_file: String,
    pub position: Position,
    pub end: Position,
    /// What GitHub's code scanning knows the line by.
    pub line_hash: Option<String>,
    pub message: String,
    /// A hash of the rule, the file and what was found, but not of its line.
    pub fingerprint: String,
    /// Why the rule exists.
    pub reason: String,
    pub remedy: String,
    /// For a secret that the change added and then removed, a commit that holds it.
    pub commit: Option<String>,
    /// Other files that the message may quote, such as the script that a hook runs.
    pub also_quotes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Skip {
    pub file: String,
    /// Completes the sentence "FILE was not examined: …".
    pub reason: String,
    /// It should have been examined, so the verdict cannot be `pass`.
    pub untrusted: bool,
    /// Accepts exactly this content, where the file is untrusted and has any.
    pub fingerprint: Option<String>,
}
