//! What the ledger is told about Rust.

use messages::inspect::Role;
use messages::ledger::{Form, Mention, Profile, Site};
use tree_sitter::Node;

use super::reach::BUILT_IN_DERIVES;
use crate::evidence::{Evidence, Parsed, lists, profile_of};
use crate::prose::is_word;
use crate::syntax::{self, Trail};

pub static EVIDENCE: Evidence = Evidence {
    parse: |_, text| syntax::parse(&(super::GRAMMAR.language)(), text.into()),
    examine,
    describe,
    has_code_in_comments: true,
    included: &["in", "inc"],
    ..Evidence::BARE
};

/// A block of a doc comment that is marked with nothing but these is a test.
const TEST_MARKS: &str = "rust should_panic no_run compile_fail standalone_crate edition2015 edition2018 \
    edition2021 edition2024";
/// Beside the compiler's own, these derives make no text or key from a member's name.
const NAMELESS_DERIVES: &str = "Error Pod Zeroable Deref DerefMut From Into Arbitrary Zeroize";
/// These offer an item to other code under its own name.
const EXPORTING_ATTRIBUTES: &str =
    "no_mangle wasm_bindgen pyfunction pyclass pymethods pymodule napi command";

fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    for (_, site) in
        sites.iter_mut().filter(|(at, site)| site.role == Role::Text && is_in_doc_test(file.text, *at))
    {
        site.form = Form::Text(Mention::Example);
    }
}

fn is_in_doc_test(text: &str, offset: usize) -> bool {
    let lines = text[..offset].rsplit('\n').map(str::trim);
    let comment =
        Vec::from_iter(lines.map_while(|line| line.strip_prefix("///").or(line.strip_prefix("//!"))));
    let fences = Vec::from_iter(comment.iter().filter_map(|line| line.trim().strip_prefix("```")));
    let is_test = |marks: &str| marks.split(|c| !is_word(c)).all(|it| it.is_empty() || lists(TEST_MARKS, it));
    fences.len() % 2 == 1 && is_test(fences[0]) && !comment[0].contains("// ")
}

fn describe(file: &Parsed, offset: usize) -> Option<Profile> {
    let (declaration, trail) = (file.declaration_at(offset)?, file.trail(offset));
    Some(Profile { convention: convention(file, &trail), ..profile_of(&declaration) })
}

fn convention(file: &Parsed, trail: &Trail) -> Option<String> {
    let (own, kind) = (attribute_words(file, trail.node(1)), trail.kind(1));
    if matches!(kind, "field_declaration" | "enum_variant") {
        let item = trail.node(trail.find(|up| trail.kind(up).ends_with("_item"))?);
        let derives = attributes(file, item).filter_map(|text| text.split_once("derive("));
        let mut derived = derives.flat_map(|(_, list)| list.split(','));
        let derive = derived.find_map(|path| {
            let name = path.rsplit(|c| !is_word(c)).find(|word| !word.is_empty())?;
            (!lists(BUILT_IN_DERIVES, name) && !lists(NAMELESS_DERIVES, name)).then_some(name)
        })?;
        let is_named_otherwise =
            derive.ends_with("erialize") && own.iter().any(|it| ["rename", "skip"].contains(it));
        return (!is_named_otherwise).then(|| format!("`derive({derive})` may read it"));
    }
    // An `impl` hands on its items too.
    let around = attribute_words(file, trail.node(3));
    if let Some(attribute) = own.iter().chain(&around).find(|word| lists(EXPORTING_ATTRIBUTES, word)) {
        return Some(format!("`#[{attribute}]` offers it to other code"));
    }
    let reason = match (kind, trail.kind(2), trail.kind(3)) {
        (_, _, "foreign_mod_item") if !own.contains(&"link_name") => "the linker finds it elsewhere",
        ("function_item", "source_file", _) if file.text_of(trail.node(0)) == "main" => {
            "a program starts there"
        }
        _ => return None,
    };
    Some(reason.into())
}

/// Attributes stand beside their item.
fn attributes<'a>(file: &Parsed<'a>, item: Node) -> impl Iterator<Item = &'a str> {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let own = before.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
    own.filter(|node| !node.is_extra()).map(|node| file.text_of(node))
}

fn attribute_words<'a>(file: &Parsed<'a>, item: Node) -> Vec<&'a str> {
    let paths = attributes(file, item).flat_map(|text| text.split('"').step_by(2));
    paths.flat_map(|text| text.split(|c| !is_word(c))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_doc_comment_s_rust_block_is_a_test() {
        for (before, expected) in [
            ("/// ```\n/// a(", true),
            ("  //! A.\r\n  //! ```rust,no_run\r\n  //! # ", true),
            ("/// ```\n/// a(); // see ", false),
            ("/// ```text\n/// ", false),
            ("/// ```ignore\n/// ", false),
            ("/// ```\n/// a\n/// ```\n/// See ", false),
            ("// ```\n// ", false),
        ] {
            assert_eq!(super::is_in_doc_test(before, before.len()), expected, "{before}");
        }
    }
}
