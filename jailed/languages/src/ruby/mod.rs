//! Ruby.

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("ruby", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["ruby"],
    extensions: &["rb", "rake"],
    language: || tree_sitter_ruby::LANGUAGE.into(),
    queries: Queries {
        functions: "[(method) (singleton_method)] @function",
        classes: "[(class) (module)] @class",
        imports: r#"((call !receiver method: (identifier) @_name) @import
            (#any-of? @_name "require" "require_relative" "load"))"#,
        calls: "(call) @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&GRAMMAR],
    declarations: &[
        ("class", "name", "class"),
        ("module", "name", "module"),
        ("method", "name", "function"),
        ("singleton_method", "name", "method"),
        ("alias", "name", "function"),
        ("assignment", "left", "variable"),
    ],
    local_scopes: &["block", "do_block", "lambda"],
};
