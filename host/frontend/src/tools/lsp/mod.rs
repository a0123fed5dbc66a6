//! Navigation and diagnostics.

pub mod call_hierarchy;
mod definition;
pub mod diagnostics;
mod document_symbols;
mod hover;
pub mod references;
mod workspace_symbols;

use super::{Registration, Toolset, entry};

pub const TOOLS: &[fn(Toolset) -> Registration] = &[
    entry::<definition::Definition>,
    entry::<references::References>,
    entry::<hover::Hover>,
    entry::<document_symbols::DocumentSymbols>,
    entry::<workspace_symbols::WorkspaceSymbols>,
    entry::<call_hierarchy::CallHierarchy>,
    entry::<diagnostics::Diagnostics>,
];
