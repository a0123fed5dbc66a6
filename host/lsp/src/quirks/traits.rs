//! The `[language.traits]` table of a policy.

use serde::{Deserialize, Serialize};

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
    /// Names of the files and directories that a package manager writes. A directory's diagnostics leave them out.
    pub tool_files: Vec<String>,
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
    /// Libraries have no source files, so the server has a hover for their symbols, and no definition.
    pub has_compiled_libraries: bool,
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
    Jdtls,
}
