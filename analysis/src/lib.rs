//! Answers composed from provider requests. Nothing here knows MCP or opens a file.

mod audit;
mod calls;
mod context;
mod definition;
mod diagnostics;
mod gaps;
pub mod git;
mod hover;
mod imports;
mod memo;
mod place;
mod read;
mod scan;
mod scope;
mod search;
mod server;
mod spot;
mod symbols;
mod syntactic;

pub use audit::{Audit, Tally, audit};
pub use calls::{Direction, Edge, Node, call_hierarchy};
pub use context::{Backend, Context};
pub use definition::{Relation, definitions};
pub use diagnostics::{Diagnostic, Severity, diagnostics};
pub use gaps::Gap;
pub use hover::hover;
pub use memo::Memo;
pub use place::{Place, Target};
pub use read::{Reading, read_lines, read_symbol};
pub use scan::{Finding, Report, Scan, Skip, scan};
pub use search::{Files, Surveyed, Wanted, search_syntax, search_text, structure};
pub use spot::{Location, Spot};
pub use symbols::{Symbol, document_symbols, workspace_symbols};
