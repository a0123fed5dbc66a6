//! Answers composed from provider requests. Nothing here knows MCP or opens a file.

mod adapters;
mod advice;
mod calls;
mod context;
mod coverage;
mod dead_code;
mod definition;
mod diagnostics;
pub mod editor;
mod file_names;
mod gaps;
pub mod git;
mod headers;
mod hints;
mod hover;
mod impact;
mod imports;
mod ledger;
mod memo;
mod notebook;
mod opening;
mod outline;
mod passage;
mod place;
mod plain;
mod read;
mod refactor;
mod scan;
mod scope;
mod search;
mod server;
mod spot;
mod status;
mod stubs;
mod symbols;
mod syntactic;
mod usage;

pub use calls::{Direction, Edge, Hierarchy, Node, call_hierarchy};
pub use context::{Backend, Context};
pub use dead_code::{Reservation, Unused, dead_code};
pub use definition::{Relation, definitions};
pub use diagnostics::{Diagnosed, Diagnostic, Question, Severity, diagnostics};
pub use gaps::{Gap, Noted, first_of};
pub use hover::hover;
pub use impact::{Caller, Impact, Safety, Subject, Touched, impact};
pub use ledger::{Doubt, Exposure, Ledger, references};
pub use lsp::read::Line;
pub use memo::Memo;
pub use notebook::{Notebook, split_cell, with_cell};
pub use outline::{Outlined, document_symbols};
pub use passage::{Extent, Passage};
pub use place::{Place, Target};
pub use read::{Blamed, Reading, blame, read};
pub use refactor::reshape::{extract_function, inline_variable, move_to_file};
pub use refactor::{
    Deletion, MovedFile, Preview, Rename, apply, delete, fix, init_repository, move_file, organize_imports,
    quick_fixes, recover, rename,
};
pub use scan::{Finding, Report, Scan, Skip, end_quoting, scan, scan_discreetly};
pub use search::{Files, SearchResult, Wanted, search_syntax, search_text, structure};
pub use spot::{Location, Spot};
pub use status::{Covered, Status, count};
pub use symbols::{Ranked, Symbol, workspace_symbols};
