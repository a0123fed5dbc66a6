//! Rust.

mod evidence;
mod reach;

use std::sync::LazyLock;

use messages::inspect::Role;
use regex::Regex;

use crate::grammar::{Grammar, Queries};
use crate::language::{Language, lookahead, lookbehind};
use crate::outline::{Binding, Outline};
use crate::prose::is_word;
use crate::syntactic::{self, Rules};
use crate::syntax::Trail;

pub static LANGUAGE: Language = Language {
    may_alias: |text, name| {
        let after = lookahead(&text[name.end..]).trim_start();
        after.is_empty() || after.starts_with("as") || after.starts_with('/')
    },
    reach: Some(reach::of),
    evidence: Some(&evidence::EVIDENCE),
    ..Language::syntactic("rust", GRAMMAR.extensions, |path, text| {
        syntactic::outline_with(&RULES, path, text, |trail, outline| note_hidden_names(text, trail, outline))
    })
};

/// In an attribute, these keys take a label. Any other may take the path of an item.
const LABELS: &str = "doc feature rename rename_all alias name tag content path reason note since id long short \
    env value_name default_value target_os target_arch target_env target_family target_vendor target_feature";

/// Whether a string may be a path that a macro makes code of, as in `#[serde(default = "zero")]`.
fn is_path_in_attribute(text: &str, trail: &Trail) -> bool {
    let is_path = text[trail.range()].chars().all(|c| is_word(c) || ":<>()".contains(c));
    let before = lookbehind(&text[..trail.node(1).start_byte()]).trim_end();
    let key = before.strip_suffix('=').and_then(|rest| rest.trim_end().rsplit(|c| !is_word(c)).next());
    is_path
        && key.is_some_and(|key| !LABELS.split_whitespace().any(|label| label == key))
        && (2..8).any(|up| trail.kind(up) == "attribute")
}

/// Finds the other name in `use a as b`, and the names in an attribute's path or in a format string such as
/// `"{a:?}"`.
fn note_hidden_names(text: &str, trail: &Trail, outline: &mut Outline) -> bool {
    static CAPTURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{|\{([^\W\d]\w*)[:}]|([^\W\d]\w*)\$").expect("it is valid"));
    let range = trail.range();
    match trail.kind(0) {
        "use_as_clause" => {
            if let Some((path, alias)) = trail.child(0, "path").zip(trail.child(0, "alias"))
                && &text[alias.byte_range()] != "_"
            {
                let name = path.child_by_field_name("name").unwrap_or(path);
                // Even a private import can be reached from the modules within.
                outline
                    .aliases
                    .insert(name.start_byte(), Binding { name: alias.byte_range(), exported: true });
            }
            false
        }
        "string_content" if trail.kind(2) == "token_tree" && text[range.clone()].contains('{') => {
            let names =
                CAPTURE.captures_iter(&text[range.clone()]).filter_map(|found| found.get(1).or(found.get(2)));
            let names = names.map(|name| range.start + name.start()..range.start + name.end());
            syntactic::mark_within(outline, range.clone(), names, Role::Name);
            true
        }
        "string_content" if trail.kind(2) == "token_tree" && is_path_in_attribute(text, trail) => {
            syntactic::mark_within(outline, range.clone(), syntactic::words_in(text, range), Role::Name);
            true
        }
        _ => false,
    }
}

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
    grammars: &[&GRAMMAR],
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
