//! Rust.

use super::Language;
use super::grammar::{Grammar, Queries};
use super::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("rust", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["rust"],
    extensions: &["rs"],
    language: || tree_sitter_rust::LANGUAGE.into(),
    queries: Queries {
        functions: "[(function_item) (function_signature_item)] @function",
        classes: "[(struct_item) (enum_item) (union_item) (trait_item)] @class",
        imports: "[(use_declaration) (extern_crate_declaration)] @import",
        calls: "[(call_expression) (macro_invocation)] @call",
    },
};

static RULES: Rules = Rules {
    declarations: &[
        ("function_item", "name", "function"),
        ("function_signature_item", "name", "function"),
        ("macro_definition", "name", "function"),
        ("struct_item", "name", "struct"),
        ("union_item", "name", "struct"),
        ("enum_item", "name", "enum"),
        ("enum_variant", "name", "enummember"),
        ("trait_item", "name", "interface"),
        ("type_item", "name", "class"),
        ("associated_type", "name", "class"),
        ("impl_item", "type", ""),
        ("mod_item", "name", "module"),
        ("field_declaration", "name", "field"),
        ("const_item", "name", "constant"),
        ("static_item", "name", "variable"),
    ],
    local_scopes: &["closure_expression"],
};
