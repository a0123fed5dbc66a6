//! C and C++, which share their headers.

mod evidence;

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::outline::Outline;
use crate::syntactic::{self, Rules};
use crate::syntax::Trail;

pub static LANGUAGE: Language = Language {
    package: |_, header| Some(header),
    evidence: Some(&evidence::EVIDENCE),
    ..Language::syntactic("cpp", &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"], |path, text| {
        syntactic::outline_with(&RULES, path, text, note_include)
    })
};

fn note_include(trail: &Trail, outline: &mut Outline) -> bool {
    if trail.kind(1) == "preproc_include" && trail.kind(0).contains("string") {
        syntactic::note_quoted_import(trail, outline);
    }
    false
}

pub static C: Grammar = Grammar {
    names: &["c"],
    extensions: &["c"],
    language: || tree_sitter_c::LANGUAGE.into(),
    queries: Queries {
        functions: "(function_definition) @function",
        classes: "[(struct_specifier body: (_)) (union_specifier body: (_)) (enum_specifier body: (_))] @class",
        imports: "(preproc_include) @import",
        calls: "(call_expression) @call",
    },
};

/// A `.h` file may be in either language, and this grammar reads both.
pub static CPP: Grammar = Grammar {
    names: &["cpp", "c++"],
    extensions: &["cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"],
    language: || tree_sitter_cpp::LANGUAGE.into(),
    queries: Queries {
        functions: "(function_definition) @function",
        classes: "[(class_specifier body: (_)) (struct_specifier body: (_)) (union_specifier body: (_))
            (enum_specifier body: (_))] @class",
        imports: "[(preproc_include) (using_declaration)] @import",
        calls: "[(call_expression) (new_expression)] @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&C, &CPP],
    declarations: &[
        ("function_definition", "declarator", "function"),
        ("declaration", "declarator", "variable"),
        ("field_declaration", "declarator", "field"),
        ("type_definition", "declarator", "class"),
        ("alias_declaration", "name", "class"),
        ("class_specifier", "name", "class"),
        ("struct_specifier", "name", "struct"),
        ("union_specifier", "name", "struct"),
        ("enum_specifier", "name", "enum"),
        ("enumerator", "name", "enummember"),
        ("namespace_definition", "name", "namespace"),
        ("concept_definition", "name", "interface"),
        ("preproc_def", "name", "constant"),
        ("preproc_function_def", "name", "function"),
    ],
    local_scopes: &["lambda_expression"],
};
