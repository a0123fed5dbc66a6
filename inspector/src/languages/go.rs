//! Go.

use super::Language;
use super::grammar::{Grammar, Queries};
use super::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("go", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["go"],
    extensions: &["go"],
    language: || tree_sitter_go::LANGUAGE.into(),
    queries: Queries {
        functions: "[(function_declaration) (method_declaration)] @function",
        classes: "(type_spec) @class",
        imports: "(import_spec) @import",
        calls: "(call_expression) @call",
    },
};

static RULES: Rules = Rules {
    declarations: &[
        ("function_declaration", "name", "function"),
        ("method_declaration", "name", "method"),
        ("method_elem", "name", "method"),
        ("type_spec", "name", "class"),
        ("type_alias", "name", "class"),
        ("field_declaration", "name", "field"),
        ("const_spec", "name", "constant"),
        ("var_spec", "name", "variable"),
    ],
    local_scopes: &["func_literal"],
};
