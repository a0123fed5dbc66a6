//! The ready-made queries for Python.

use crate::grammar::{Grammar, Queries};

pub static GRAMMAR: Grammar = Grammar {
    names: &["python"],
    extensions: &["py", "pyi", "ipynb"],
    language: || tree_sitter_python::LANGUAGE.into(),
    queries: Queries {
        functions: "(function_definition) @function",
        classes: "(class_definition) @class",
        imports: "[(import_statement) (import_from_statement) (future_import_statement)] @import",
        calls: "(call) @call",
    },
};
