//! Requests to the inspector. They travel as JSON-RPC, framed like LSP.
//!
//! Every path is absolute and canonical. The inspector learns of edits through
//! `workspace/didChangeWatchedFiles`, whose URIs name files or directories.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::scan::{FlagQuoted, GuardModel, Report, ScanPath, ScanText, ValidateInput};
use crate::{Position, calls, config, coverage, edit, git, impact, ledger, names, reshape, search, usage};

/// A typed inspector request.
pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! methods {
    ($($request:ty => $answer:ty, $name:literal, $policy:literal;)*) => {
        $(impl Method for $request {
            const NAME: &'static str = $name;
            type Answer = $answer;
        })*

        /// The policy under which the inspector serves a method.
        pub fn policy_for(method: &str) -> Option<&'static str> {
            match method {
                $($name => Some($policy),)*
                _ => None,
            }
        }
    };
}

methods! {
    IndexStamp => IndexState, "git/stamp", "git";
    TrackedFiles => Vec<String>, "git/tracked", "git";
    git::ReadHead => crate::Result<git::Head>, "git/head", "git";
    git::ListBranches => crate::Result<Vec<git::Branch>>, "git/branches", "git";
    git::FindCommit => crate::Result<git::Commit>, "git/commit", "git";
    git::ListCommits => crate::Result<git::History>, "git/history", "git";
    git::FindMergeBase => crate::Result<Option<String>>, "git/mergeBase", "git";
    git::Diverge => crate::Result<[git::OwnCommits; 2]>, "git/diverge", "git";
    git::ReadBaseline => crate::Result<git::Baseline>, "git/baseline", "git";
    git::Diff => crate::Result<Vec<git::Change>>, "git/diff", "git";
    git::CompareWorktree => crate::Result<git::Worktree>, "inspect/worktree", "inspect";
    SetTracked => (), "inspect/setTracked", "inspect";
    ListFiles => Option<Found<PathBuf>>, "inspect/files", "inspect";
    FindWord => Option<Found<FileMatches>>, "inspect/word", "inspect";
    FindDeclarations => Option<Found<Declaration>>, "inspect/declarations", "inspect";
    FindDefaultImports => Option<Found<DefaultImport>>, "inspect/defaultImports", "inspect";
    FindWordIn => Vec<Position>, "inspect/wordInFile", "inspect";
    IsImported => bool, "inspect/isImported", "inspect";
    Classify => Vec<Vec<Syntax>>, "inspect/classify", "inspect";
    ListDeclarations => Vec<Declaration>, "inspect/fileDeclarations", "inspect";
    FindDeclarationAt => Option<Declaration>, "inspect/declarationAt", "inspect";
    ListImports => Vec<Import>, "inspect/imports", "inspect";
    coverage::TakeCensus => Option<Vec<coverage::SourceFiles>>, "inspect/census", "inspect";
    coverage::FindUnchecked => Vec<coverage::Unchecked>, "inspect/unchecked", "inspect";
    names::FitQualifiers => Vec<names::Fit>, "inspect/fitQualifiers", "inspect";
    names::FindMembers => Vec<Declaration>, "inspect/objectMembers", "inspect";
    names::ListBases => Vec<Position>, "inspect/baseNames", "inspect";
    names::IsMacroArgument => bool, "inspect/isMacroArgument", "inspect";
    ScanPath => crate::Result<Report>, "scan/path", "scan";
    ScanText => crate::Result<Report>, "scan/text", "inspect";
    ValidateInput => crate::Result<Report>, "scan/input", "inspect";
    FlagQuoted => Option<String>, "scan/quoted", "inspect";
    search::SearchText => Option<crate::Result<search::Hits>>, "inspect/searchText", "inspect";
    search::SearchSyntax => Option<crate::Result<search::Hits>>, "inspect/searchSyntax", "inspect";
    search::ListTree => Option<crate::Result<search::Tree>>, "inspect/tree", "inspect";
    search::NameAt => Option<(String, Position)>, "inspect/nameAt", "inspect";
    reshape::ListManagers => crate::Result<reshape::Suspects>, "inspect/managers", "inspect";
    reshape::Statements => crate::Result<Vec<Position>>, "inspect/extractionQuestions", "inspect";
    reshape::PlanExtraction => crate::Result<Vec<reshape::Extraction>>, "inspect/planExtraction", "inspect";
    reshape::PlanInlining => crate::Result<reshape::Inlining>, "inspect/planInlining", "inspect";
    reshape::PlanMove => Option<crate::Result<reshape::Moving>>, "inspect/planMove", "inspect";
    usage::FindEnclosing => Vec<Declaration>, "inspect/enclosing", "inspect";
    usage::DescribeFiles => Vec<usage::Purpose>, "inspect/purposes", "inspect";
    usage::ListSuspects => Option<Found<usage::Suspect>>, "inspect/suspects", "inspect";
    usage::FindReach => Vec<Vec<Option<usage::Reach>>>, "inspect/reach", "inspect";
    ledger::Examine => Vec<Vec<ledger::Site>>, "inspect/examine", "inspect";
    ledger::Describe => Vec<Vec<ledger::Profile>>, "inspect/describe", "inspect";
    ledger::FindMentions => Option<Found<ledger::Mentions>>, "inspect/mentions", "inspect";
    ledger::FindMixers => Option<Found<(PathBuf, Position)>>, "inspect/mixers", "inspect";
    ledger::FindModuleValues => Option<Found<(PathBuf, Position)>>, "inspect/moduleValues", "inspect";
    ledger::ObjectToName => Option<String>, "inspect/objectToName", "inspect";
    calls::DescribeCallables => Vec<Vec<Option<calls::Callable>>>, "inspect/callables", "inspect";
    calls::DescribeMentions => Vec<Vec<calls::Mentioned>>, "inspect/callMentions", "inspect";
    impact::ListParts => Vec<impact::Part>, "inspect/parts", "inspect";
    impact::FindUsers => impact::Users, "inspect/users", "inspect";
    impact::FindImportsOf => Option<Found<impact::ImportOf>>, "inspect/importsOf", "inspect";
    impact::FindBarrels => Vec<PathBuf>, "inspect/barrels", "inspect";
    edit::Render => crate::Result<edit::Rendered>, "inspect/render", "inspect";
    edit::Respell => crate::Result<edit::Plan>, "inspect/respell", "inspect";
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
    /// For the placeholders in the server's settings. They never reach a grant or a command line.
    pub variables: serde_json::Value,
    /// What the server will not know of the project, in sentences.
    pub caveats: Vec<String>,
}

/// Identifies the present state of a project's git index.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IndexStamp {
    pub project: PathBuf,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IndexState {
    /// Changes whenever the index does. `None` where the project has no index.
    pub stamp: Option<String>,
    pub submodules: Vec<PathBuf>,
    /// The tracked files that a sparse checkout lacks. A directory stands for all of its own.
    pub absent: Vec<PathBuf>,
}

/// The files in a project's git index, relative to the project.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrackedFiles {
    pub project: PathBuf,
}

/// Hands the `git` policy's list to the `inspect` policy, which cannot read `.git`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SetTracked {
    pub project: Project,
    pub files: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Project {
    pub dir: PathBuf,
    pub stamp: Option<String>,
    /// As in [`IndexState`]. The inspector has no use for it.
    #[serde(skip)]
    pub absent: Vec<PathBuf>,
}

/// The files of one language family in some projects: all that git tracks, and untracked ones that
/// are neither ignored nor in a dependency directory. A nested project is not part of its parent.
///
/// A search answers `None` if it lacks the tracked list for one of the stamps.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scope {
    /// A language policy's name.
    pub language: String,
    pub projects: Vec<Project>,
}

/// What a search found, ordered by path and position, and what it could not examine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Found<T> {
    pub items: Vec<T>,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    pub file: PathBuf,
    /// Completes the sentence "FILE was not searched: …".
    pub reason: String,
}

/// The scope's source files at or beneath a path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListFiles {
    pub scope: Scope,
    pub under: PathBuf,
}

/// Every whole-word match of a name, by text alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindWord {
    pub scope: Scope,
    pub word: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileMatches {
    pub file: PathBuf,
    pub positions: Vec<Position>,
    /// The matches whose surrounding text could introduce an alias or a default export. It may hold
    /// too many but never too few, so only these need to be classified to find every alias.
    pub may_alias: Vec<Position>,
}

/// Every whole-word match of a name in one file, whether or not it is ignored.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindWordIn {
    pub file: PathBuf,
    pub word: String,
}

/// Whether the name at a position is bound by an import of another module.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IsImported {
    pub file: PathBuf,
    pub position: Position,
}

/// What the syntax says about some matches. The answer has the same shape as `files`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Classify {
    pub files: Vec<(PathBuf, Vec<Position>)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Syntax {
    pub role: Role,
    /// The other name that this match gives the symbol, as `b` in `import { a as b }` or `exports.b = a`.
    pub alias: Option<Alias>,
    /// This match makes the symbol its module's default export, or all that the module exports.
    pub default_export: bool,
    /// Matches in one file that share this are sure to mean the same symbol.
    pub meaning: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// In a comment, or in a string that cannot name a symbol.
    Text,
    /// A name taken from elsewhere: an import, a re-export or a destructured property.
    Import,
    /// Part of a module's path in an import, or a keyword or label: it names no symbol.
    NotASymbol,
    /// A name being declared: a function, class, member, parameter, variable and the like.
    Declaration,
    /// A name reached through a receiver, as `b` in `a.b` or `a["b"]`.
    Member,
    /// The name of a keyword argument, an object literal's key or a JSX attribute.
    Key,
    /// A component's prop, event or slot, in markup or where the event is emitted.
    Attribute,
    /// A string where a property's name can stand, as in `Pick<T, "a">`.
    Quoted,
    /// A name looked up in scope.
    Name,
    /// The file did not parse here.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    pub name: String,
    pub position: Position,
    /// Whether other files can import the symbol under this name.
    pub exported: bool,
}

/// Declarations in a scope, other than parameters and local variables.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindDeclarations {
    pub scope: Scope,
    pub name: String,
    /// Match any name that holds `name`, in any letter case.
    pub substring: bool,
}

/// The declaration whose name starts at a position.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindDeclarationAt {
    pub file: PathBuf,
    pub position: Position,
}

/// The declarations of one file, other than parameters and local variables.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListDeclarations {
    pub file: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    pub file: PathBuf,
    pub name: String,
    /// The enclosing declarations' names, outermost first.
    pub containers: Vec<String>,
    /// An LSP symbol kind in lower case, such as `function`, `class` or `method`.
    pub kind: String,
    /// Reached through a receiver: a method, field, property or enum member.
    pub member: bool,
    /// Where the name of the innermost container starts.
    pub owner: Option<Position>,
    /// Where the name starts.
    pub position: Position,
    /// The whole declaration, with its decorators.
    pub extent: std::ops::Range<Position>,
}

/// Names that may be bound to a module's default export. It may hold too many, never too few.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FindDefaultImports {
    pub scope: Scope,
    pub module: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefaultImport {
    pub file: PathBuf,
    /// The bound name. It is `default` in `export { default } from` and in `module.default`.
    pub binding: Alias,
    pub taken: Taken,
    /// The module's path as written names this module, rather than merely not excluding it.
    pub likely: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Taken {
    /// By the binding's name.
    Named,
    /// The module is loaded and exported again whole. The binding is its path.
    Forwarded,
    /// The module is loaded and called, or given to what takes its default export. The binding is its path.
    Used,
    /// The module is loaded and handed to other code. The binding is its path.
    Escaped,
}

/// The modules that some files import.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListImports {
    pub files: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub file: PathBuf,
    /// The module's path as written.
    pub module: String,
    /// Where the path starts, at its opening quote if it has one.
    pub position: Position,
    /// The package that must be installed for this import. `None` for the project's own modules.
    pub package: Option<String>,
}
