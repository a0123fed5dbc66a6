//! Plans refactorings of TypeScript, JavaScript and Python from syntax and scopes. A plan keeps the
//! program's behaviour, or there is a [`Refusal`]. Nothing here opens a file.

/// Returns a [`Refusal`] with a formatted reason.
macro_rules! refuse {
    ($($reason:tt)*) => {
        return Err($crate::Refusal(format!($($reason)*)))
    };
}

mod extract;
mod flow;
mod hidden;
mod inline;
mod names;
pub mod refile;
mod relocate;
mod scopes;
mod source;
mod text;

pub use extract::{Extracted, Extraction, Hovers, managers_around};
pub use hidden::{Finding, Findings, Hiding, Suspect, Weighed, weigh};
pub use inline::{Inlined, inline};
pub use relocate::{ChangedFile, Deleted, Deletion, Files, Move, Moved, delete, prune_imports, relocate};
pub use source::{Dialect, Source};

/// Why a refactoring could change behaviour, and what to do instead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal(pub String);

pub type Result<T> = std::result::Result<T, Refusal>;
