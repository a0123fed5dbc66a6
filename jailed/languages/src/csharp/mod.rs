//! C#.

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("csharp", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["csharp", "c#"],
    extensions: &["cs"],
    language: || tree_sitter_c_sharp::LANGUAGE.into(),
    queries: Queries {
        functions: "[(method_declaration) (constructor_declaration) (local_function_statement)] @function",
        classes: "[(class_declaration) (interface_declaration) (struct_declaration) (enum_declaration)
            (record_declaration)] @class",
        imports: "(using_directive) @import",
        calls: "[(invocation_expression) (object_creation_expression)] @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&GRAMMAR],
    declarations: &[
        ("namespace_declaration", "name", "namespace"),
        ("file_scoped_namespace_declaration", "name", "namespace"),
        ("class_declaration", "name", "class"),
        ("record_declaration", "name", "class"),
        ("delegate_declaration", "name", "class"),
        ("struct_declaration", "name", "struct"),
        ("interface_declaration", "name", "interface"),
        ("enum_declaration", "name", "enum"),
        ("enum_member_declaration", "name", "enummember"),
        ("method_declaration", "name", "method"),
        ("local_function_statement", "name", "function"),
        ("constructor_declaration", "name", "constructor"),
        ("property_declaration", "name", "property"),
        ("event_declaration", "name", "event"),
        ("variable_declarator", "name", "variable"),
    ],
    local_scopes: &["block", "lambda_expression"],
};
