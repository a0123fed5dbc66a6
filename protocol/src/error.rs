//! The failure that any request can end in.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    AmbiguousSymbol,
    DaemonUnavailable,
    FileChanged,
    FileNotFound,
    FileUnreadable,
    InvalidArgument,
    InvalidConfiguration,
    JailUnavailable,
    LimitExceeded,
    NoWorkspaceRoot,
    PathIsSecret,
    PathOutsideWorkspaceBoundary,
    ProviderFailed,
    ProviderNotInstalled,
    RefactoringRefused,
    SymbolNotFound,
    UnsupportedLanguage,
    WorkspaceRootAuthorizationExpired,
    WorkspaceRootAuthorizationInvalid,
    WorkspaceRootAuthorizationUnavailable,
    WorkspaceRootTooBroad,
    WriteFailed,
    WritesDisabled,
}

impl Code {
    /// The message names the cause and the remedy.
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn writes_disabled() -> Self {
        Code::WritesDisabled.because(
            "glovebox is read-only unless the user starts it with --allow-writes. A refactoring without `apply` \
             gives a diff for `git apply`",
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}
