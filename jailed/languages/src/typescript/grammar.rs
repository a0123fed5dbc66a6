//! The ready-made queries for TypeScript, TSX and JavaScript.

use crate::grammar::{Grammar, Queries};

const UNTYPED: Queries = Queries {
    functions: "[(function_declaration) (generator_function_declaration) (method_definition)
        (function_expression) (generator_function) (arrow_function)] @function",
    classes: "[(class_declaration) (class)] @class",
    imports: r#"[(import_statement) (export_statement source: (_)) (call_expression function: (import))] @import
        ((call_expression function: (identifier) @_name) @import (#eq? @_name "require"))"#,
    calls: "[(call_expression) (new_expression)] @call",
};

const TYPED: Queries = Queries {
    classes: "[(class_declaration) (class) (abstract_class_declaration) (interface_declaration)
        (enum_declaration)] @class",
    ..UNTYPED
};

pub static TYPESCRIPT: Grammar = Grammar {
    names: &["typescript"],
    extensions: &["ts", "mts", "cts"],
    language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    queries: TYPED,
};

pub static TSX: Grammar = Grammar {
    names: &["tsx", "typescript"],
    extensions: &["tsx"],
    language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    queries: TYPED,
};

pub static JAVASCRIPT: Grammar = Grammar {
    names: &["javascript", "jsx"],
    extensions: &["js", "jsx", "mjs", "cjs"],
    language: || tree_sitter_javascript::LANGUAGE.into(),
    queries: UNTYPED,
};
