//! Go.

mod evidence;
mod reach;

use messages::inspect::Role;

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::outline::Outline;
use crate::syntactic::{self, Rules};
use crate::syntax::Trail;

pub static LANGUAGE: Language = Language {
    // The standard library's paths have no host.
    package: |_, path| path.split('/').next()?.contains('.').then_some(path),
    reach: Some(reach::of),
    evidence: Some(&evidence::EVIDENCE),
    ..Language::syntactic("go", GRAMMAR.extensions, |path, text| {
        syntactic::outline_with(&RULES, path, text, |trail, outline| note_hidden_names(text, trail, outline))
    })
};

/// Finds an import's path, and the names that a comment gives to the linker.
fn note_hidden_names(text: &str, trail: &Trail, outline: &mut Outline) -> bool {
    let directives = ["//go:linkname ", "//export "];
    if trail.kind(0) == "comment"
        && let Some(directive) = directives.iter().find(|it| text[trail.range()].starts_with(**it))
    {
        let names = syntactic::words_in(text, trail.range().start + directive.len()..trail.range().end);
        syntactic::mark_within(outline, trail.range(), names, Role::Name);
        return true;
    }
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
