//! Requests about source files, their words and their declarations.

use std::path::PathBuf;

use protocol::Position;
use serde::{Deserialize, Serialize};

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
    /// The text of `info/exclude`. `None` where the project is no repository.
    pub exclude: Option<String>,
    pub ignore_case: Option<bool>,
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Project {
    pub dir: PathBuf,
    pub stamp: Option<String>,
    #[serde(default)]
    pub excludes: Excludes,
    /// As in [`IndexState`]. The inspector has no use for it.
    #[serde(skip)]
    pub absent: Vec<PathBuf>,
}

/// What git ignores in a project, apart from what its `.gitignore` files say.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Excludes {
    /// The user's ignore rules, and then those of `info/exclude`.
    pub rules: String,
    pub ignore_case: bool,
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
    /// A name in a doc comment that the compiler resolves, as in `{@link Cart#add}`.
    Link,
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
    /// The read grants, among which are the environments outside the roots.
    pub reads: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub file: PathBuf,
    /// The module's path as written.
    pub module: String,
    /// Where the path starts, at its opening quote if it has one.
    pub position: Position,
    /// What a server may lack to know the module. `None` where only the import itself can be at fault.
    pub lack: Option<Lack>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lack {
    Package(String),
    /// Those of a module that is there. `stubs` is a package that is known to have them.
    Types {
        module: String,
        stubs: Option<String>,
    },
}
