//! The syntax of each language, in one folder for each. A language builds on `shared`, and only `table`
//! imports the languages. This runs only inside a jail, and every byte that it reads is hostile.

mod bash;
mod cpp;
mod csharp;
pub mod exports;
mod go;
mod java;
mod php;
mod python;
mod ruby;
mod rust;
mod shared;
mod table;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod typescript;

pub use grammar::{Grammar, READY_MADE};
pub use language::{Language, has_extension};
pub use python::ipython;
pub use shared::*;
pub use table::{GRAMMARS, add, grammar_for, is_source_code, named, serving};
pub use typescript::{
    Fit as ModuleFit, Target as SoughtModule, has_markup, parse as parse_typescript,
    project as typescript_project,
};
