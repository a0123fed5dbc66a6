//! Bash.

use crate::grammar::{Grammar, Queries};
use crate::language::Language;
use crate::syntactic::{self, Rules};

pub static LANGUAGE: Language =
    Language::syntactic("bash", GRAMMAR.extensions, |path, text| syntactic::outline(&RULES, path, text));

pub static GRAMMAR: Grammar = Grammar {
    names: &["bash", "sh"],
    extensions: &["sh", "bash"],
    language: || tree_sitter_bash::LANGUAGE.into(),
    queries: Queries {
        functions: "(function_definition) @function",
        classes: "",
        imports: r#"((command name: (command_name) @_name) @import (#any-of? @_name "source" "."))"#,
        calls: "(command) @call",
    },
};

static RULES: Rules = Rules {
    grammars: &[&GRAMMAR],
    declarations: &[("function_definition", "name", "function"), ("variable_assignment", "name", "variable")],
    local_scopes: &["command"],
};
