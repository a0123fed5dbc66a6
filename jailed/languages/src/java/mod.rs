//! Java.

mod evidence;
mod javadoc;
mod reach;
mod roles;
#[cfg(test)]
mod tests;

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::syntactic::{self, Rules};

pub static LANGUAGE: Language = Language {
    reach: Some(reach::of),
    evidence: Some(&evidence::EVIDENCE),
    ..Language::syntactic("java", GRAMMAR.extensions, |path, text| {
        syntactic::outline_with(&RULES, path, text, |trail, outline| roles::mark(text, trail, outline))
    })
};

pub static GRAMMAR: Grammar = Grammar {
    names: &["java"],
    extensions: &["java"],
    language: || tree_sitter_java::LANGUAGE.into(),
    queries: Queries {
        functions: "[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @function",
        classes: "[(class_declaration) (interface_declaration) (enum_declaration) (record_declaration)
            (annotation_type_declaration)] @class",
        imports: "(import_declaration) @import",
        calls: "[(method_invocation) (object_creation_expression) (explicit_constructor_invocation)] @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&GRAMMAR],
    declarations: &[
        ("class_declaration", "name", "class"),
        ("record_declaration", "name", "class"),
        ("interface_declaration", "name", "interface"),
        ("annotation_type_declaration", "name", "interface"),
        ("annotation_type_element_declaration", "name", "method"),
        ("enum_declaration", "name", "enum"),
        ("enum_constant", "name", "enummember"),
        ("method_declaration", "name", "method"),
        ("constructor_declaration", "name", "constructor"),
        ("compact_constructor_declaration", "name", "constructor"),
        ("field_declaration", "declarator", "field"),
        ("constant_declaration", "declarator", "constant"),
        // Outside a method, it is a record's component.
        ("formal_parameter", "name", "variable"),
    ],
    local_scopes: &["lambda_expression"],
};
