//! PHP.

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("php", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["php"],
    extensions: &["php"],
    language: || tree_sitter_php::LANGUAGE_PHP.into(),
    queries: Queries {
        functions: "[(function_definition) (method_declaration)] @function",
        classes: "[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration)] @class",
        imports: "[(namespace_use_declaration) (require_expression) (require_once_expression)
            (include_expression) (include_once_expression)] @import",
        calls: "[(function_call_expression) (member_call_expression) (nullsafe_member_call_expression)
            (scoped_call_expression) (object_creation_expression)] @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&GRAMMAR],
    declarations: &[
        ("namespace_definition", "name", "namespace"),
        ("class_declaration", "name", "class"),
        ("trait_declaration", "name", "class"),
        ("interface_declaration", "name", "interface"),
        ("enum_declaration", "name", "enum"),
        ("enum_case", "name", "enummember"),
        ("function_definition", "name", "function"),
        ("method_declaration", "name", "method"),
        ("property_element", "name", "property"),
        ("const_element", "", "constant"),
    ],
    local_scopes: &["anonymous_function", "arrow_function"],
};
