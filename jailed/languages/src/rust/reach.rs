//! What can reach a Rust item without naming it.

use std::collections::HashSet;
use std::path::Path;

use messages::usage::Reach;
use tree_sitter::{Node, Tree};

use crate::disk;
use crate::syntax::{self, Trail, has_child};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
/// The compiler's attributes that hand an item to nothing. Any other may be a macro's or the linker's.
const PLAIN_ATTRIBUTES: &str = "allow warn deny forbid expect cfg doc inline cold must_use deprecated repr \
    non_exhaustive track_caller rustfmt::skip path macro_use default";
pub const BUILT_IN_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";
/// These macros make names out of parts.
const NAME_JOINERS: [&str; 4] = ["paste!", "paste::", "concat_idents!", "include!("];
const JOINING_CRATES: [&str; 4] = ["paste", "pastey", "concat-idents", "seq-macro"];
/// A crate in one of these is a program of its own.
const PROGRAM_DIRS: [&str; 4] = ["tests", "examples", "benches", "src/bin"];

struct File<'a> {
    text: &'a str,
    is_published: bool,
    joins_names: bool,
    /// Where the items start that have an attribute which is not plain.
    handed_on: HashSet<usize>,
    tests: HashSet<usize>,
}

pub fn of(path: &Path, text: &str, tree: &Tree, names: &[usize]) -> Option<Vec<Option<Reach>>> {
    let package = path.ancestors().skip(1).find(|dir| disk::exists(&dir.join("Cargo.toml")));
    let manifest = package.and_then(|dir| disk::read_text(&dir.join("Cargo.toml"), MAX_MANIFEST_BYTES).ok());
    let manifest = toml::from_str::<serde_json::Value>(&manifest.unwrap_or_default()).unwrap_or_default();
    // A macro that joins names may be defined in another file than the one that invokes it.
    let may_join = ["dependencies", "dev-dependencies"]
        .iter()
        .any(|table| JOINING_CRATES.iter().any(|name| !manifest[table][name].is_null()));
    let mut file = File {
        text,
        is_published: package.is_some_and(|package| is_published(path, package, &manifest)),
        joins_names: may_join || NAME_JOINERS.iter().any(|joiner| text.contains(joiner)),
        handed_on: HashSet::new(),
        tests: HashSet::new(),
    };
    file.read_attributes(tree);
    Some(names.iter().map(|&offset| file.reach(&Trail::to(tree, offset))).collect())
}

fn is_published(file: &Path, package: &Path, manifest: &serde_json::Value) -> bool {
    (disk::exists(&package.join("src/lib.rs")) || !manifest["lib"].is_null())
        && manifest["package"]["publish"] != false
        && !PROGRAM_DIRS.iter().any(|dir| file.starts_with(package.join(dir)))
}

fn is_plain(attribute: &str) -> bool {
    let (name, arguments) = attribute.split_once(['(', '=']).unwrap_or((attribute, ""));
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|own| own == word.trim());
    let mut derived = arguments.split([',', ')']).filter(|name| !name.trim().is_empty());
    is_among(PLAIN_ATTRIBUTES, name)
        || (name == "derive" && derived.all(|name| is_among(BUILT_IN_DERIVES, name)))
}

impl File<'_> {
    /// Attributes stand beside their item.
    fn read_attributes(&mut self, tree: &Tree) {
        let (mut is_handed_on, mut is_test) = (false, false);
        syntax::visit(tree, (), |trail, ()| {
            if trail.kind(0) == "attribute_item" {
                let attribute = trail.node(0).named_child(0).map_or("", |it| &self.text[it.byte_range()]);
                let name = attribute.split('(').next().unwrap_or_default();
                is_test |= name.ends_with("test") || name == "bench";
                is_handed_on |= !is_plain(attribute);
                return None;
            }
            if !trail.kind(0).ends_with("comment") {
                self.handed_on.extend(std::mem::take(&mut is_handed_on).then_some(trail.range().start));
                self.tests.extend(std::mem::take(&mut is_test).then_some(trail.range().start));
                return Some(());
            }
            None
        });
    }

    fn reach(&self, trail: &Trail) -> Option<Reach> {
        let (name, kind, item) = (&self.text[trail.range()], trail.kind(1), trail.node(1));
        // The compiler holds the items of a trait's `impl` to that trait.
        let is_required = trail.kind(3) == "impl_item" && trail.child(3, "trait").is_some();
        let is_item = kind.ends_with("_item")
            || matches!(kind, "macro_definition" | "field_declaration" | "enum_variant" | "associated_type");
        let is_run = (kind == "function_item" && name == "main") || self.tests.contains(&item.start_byte());
        if trail.field(0) != "name" || !is_item || kind == "mod_item" || name == "_" || is_required || is_run
        {
            return None;
        }
        let is_handed_on = |up: usize| {
            trail.kind(up) != "source_file" && self.handed_on.contains(&trail.node(up).start_byte())
        };
        let is_in_trait = trail.kind(3) == "trait_item";
        let is_public =
            self.is_public(if is_in_trait || kind == "enum_variant" { trail.node(3) } else { item });
        Some(match () {
            () if is_public && self.is_published => Reach::Published,
            () if is_in_trait => Reach::Override,
            // A derive, a cast or the layout in memory may depend on it.
            () if matches!(kind, "field_declaration" | "enum_variant") => Reach::Dynamic,
            () if trail.find(|up| up > 0 && is_handed_on(up)).is_some() => Reach::EntryPoint,
            () if is_public => Reach::Exported,
            () if self.joins_names || item.has_error() => Reach::Dynamic,
            // A constant is worked out at compile time, where it may assert something.
            () if kind == "const_item" && item.child_by_field_name("value").is_some_and(may_assert) => {
                Reach::Effects
            }
            () => Reach::Private,
        })
    }

    fn is_public(&self, item: Node) -> bool {
        item.named_child(0).is_some_and(|first| &self.text[first.byte_range()] == "pub")
    }
}

fn may_assert(value: Node) -> bool {
    matches!(value.kind(), "macro_invocation" | "block" | "call_expression") || has_child(value, "block")
}

#[cfg(test)]
mod tests {
    use crate::testing::{check_reach, check_roles};

    #[test]
    fn only_what_nothing_else_can_reach_is_private() {
        for (code, expected) in [
            (
                "fn main() {} #[inline] fn a() {} pub fn b() {} pub(crate) fn c() {}",
                "a:Private b:Exported c:Private",
            ),
            ("#[test] fn a() {} #[tokio::test] fn b() {} mod c {}", ""),
            ("#[unsafe(no_mangle)]\n/// A.\n#[inline] fn a() {} fn b() {}", "a:EntryPoint b:Private"),
            ("#[pymethods] impl A { fn a() {} } impl A { fn b() {} }", "a:EntryPoint b:Private"),
            ("trait T { fn a(); } impl T for A { fn a() {} }", "T:Private a:Override"),
            (
                "#[derive(Debug, Eq)] struct A { a: u8 } #[derive(Parser)] struct B;",
                "A:Private a:Dynamic B:EntryPoint",
            ),
            ("const A: () = assert!(true); const B: u8 = 1;", "A:Effects B:Private"),
            ("fn a() {} paste! {}", "a:Dynamic"),
        ] {
            check_reach("a.rs", code, expected);
        }
    }

    #[test]
    fn a_path_in_an_attribute_is_a_name() {
        let code =
            r#"#[serde(default = "a::x", rename = "x")] #[error("x")] struct A; fn f() { m!(a = "x"); }"#;
        check_roles("a.rs", &[(code, "Name Text Text Text")]);
    }

    #[test]
    fn a_width_in_a_format_string_is_a_name() {
        check_roles("a.rs", &[(r#"fn f() { m!("{a:x$} {:.x$} x"); }"#, "Name Name Text")]);
    }
}
