//! Refactorings, which preview a change and write it on request.

mod applying;
mod delete;
mod extract_function;
mod fix;
mod inline_variable;
mod move_file;
mod move_to_file;
mod rename;

use super::{Registration, Toolset, entry};

pub const TOOLS: &[fn(Toolset) -> Registration] = &[
    entry::<rename::RefactorRename>,
    entry::<extract_function::ExtractFunction>,
    entry::<inline_variable::InlineVariable>,
    entry::<move_to_file::MoveToFile>,
    entry::<move_file::MoveFile>,
    entry::<fix::Fix>,
    entry::<delete::Delete>,
];
