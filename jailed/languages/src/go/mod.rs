//! Go.

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::outline::Outline;
use crate::syntactic::{self, Rules};
use crate::syntax::Trail;

pub static LANGUAGE: Language = Language {
    // The standard library's paths have no host.
    package: |_, path| path.split('/').next()?.contains('.').then_some(path),
    ..Language::syntactic("go", GRAMMAR.extensions, |path, text| {
        syntactic::outline_with(&RULES, path, text, note_import)
    })
};

fn note_import(trail: &Trail, outline: &mut Outline) -> bool {
    if trail.kind(1) == "import_spec" && trail.field(0) == "path" {
        syntactic::note_quoted_import(trail, outline);
    }
    false
}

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
    grammars: &[&GRAMMAR],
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
