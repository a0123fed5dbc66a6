//! What can reach a Go declaration without naming it.

use std::path::Path;

use messages::usage::Reach;
use tree_sitter::Tree;

use crate::disk;
use crate::language::has_extension;
use crate::syntax::{Trail, holds_outside};

const TEST_PREFIXES: [&str; 4] = ["Test", "Benchmark", "Example", "Fuzz"];

struct File<'a> {
    text: &'a str,
    path: &'a Path,
    is_importable: bool,
    /// Assembly and C can use any name of their package, in spellings of their own.
    has_foreign_code: bool,
}

pub fn of(path: &Path, text: &str, tree: &Tree, names: &[usize]) -> Option<Vec<Option<Reach>>> {
    let root = tree.root_node();
    let clause = root.named_children(&mut root.walk()).find(|node| node.kind() == "package_clause");
    let package = clause.and_then(|clause| clause.named_child(0)).map(|name| &text[name.byte_range()]);
    let mut in_module = path.ancestors().skip(1).take_while(|dir| !disk::exists(&dir.join("go.mod")));
    let neighbours = disk::children(path.parent()?).unwrap_or_default();
    let file = File {
        text,
        path,
        is_importable: package != Some("main")
            && !is_test(path)
            && !in_module.any(|dir| dir.ends_with("internal")),
        has_foreign_code: neighbours
            .iter()
            .any(|(name, _)| has_extension(Path::new(name), &["s", "sx", "c"])),
    };
    Some(names.iter().map(|&offset| file.reach(&Trail::to(tree, offset))).collect())
}

fn is_test(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("_test"))
}

/// Whether the toolchain calls a function of this name.
pub fn is_run(path: &Path, name: &str) -> bool {
    matches!(name, "main" | "init") || (is_test(path) && TEST_PREFIXES.iter().any(|it| name.starts_with(it)))
}

impl File<'_> {
    fn reach(&self, trail: &Trail) -> Option<Reach> {
        let (name, kind, declaration) = (&self.text[trail.range()], trail.kind(1), trail.node(1));
        let is_function = kind == "function_declaration";
        let is_local = trail.find(|up| trail.kind(up) == "block").is_some();
        if trail.field(0) != "name" || name == "_" || is_local || (is_function && is_run(self.path, name)) {
            return None;
        }
        let is_public = name.starts_with(char::is_uppercase);
        let group = || trail.node(2);
        Some(match kind {
            "method_elem" => Reach::Override,
            _ if is_public && self.is_importable => Reach::Published,
            // Any package may declare an interface that it satisfies, and a template may call it.
            "method_declaration" if is_public => Reach::Override,
            // Reflection reads it, a literal may fill it by position, and it takes its place in memory.
            "field_declaration" => Reach::Dynamic,
            "function_declaration"
            | "method_declaration"
            | "type_spec"
            | "type_alias"
            | "const_spec"
            | "var_spec" => match () {
                () if is_public => Reach::Exported,
                () if self.has_directive(trail) => Reach::EntryPoint,
                // The constants after it take their values from it, or from their places.
                () if kind == "const_spec" && self.counts(group()) => Reach::Effects,
                () if kind == "var_spec"
                    && holds_outside(
                        declaration,
                        &["call_expression", "unary_expression"],
                        &["func_literal"],
                    ) =>
                {
                    Reach::Effects
                }
                () if self.has_foreign_code || declaration.has_error() => Reach::Dynamic,
                () => Reach::Private,
            },
            _ => return None,
        })
    }

    /// As `//go:wasmexport` or `//go:embed`, on the line before it.
    fn has_directive(&self, trail: &Trail) -> bool {
        let before = crate::language::lookbehind(&self.text[..trail.range().start]);
        before.lines().rev().skip(1).take_while(|line| line.trim_start().starts_with("//")).any(|line| {
            ["//go:", "//export "].iter().any(|directive| line.trim_start().starts_with(directive))
        })
    }

    fn counts(&self, constants: tree_sitter::Node) -> bool {
        /// A longer group is taken to count, which keeps the work linear.
        const MAX_READ: usize = 200;
        let repeats = |spec: tree_sitter::Node| {
            spec.kind() == "const_spec"
                && spec
                    .child_by_field_name("value")
                    .is_none_or(|it| self.text[it.byte_range()].contains("iota"))
        };
        constants.named_child_count() > MAX_READ
            || constants.named_children(&mut constants.walk()).any(repeats)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check_reach;

    #[test]
    fn only_what_nothing_else_can_reach_is_private() {
        check_reach("a.go", "package a\nfunc f() {}\nfunc F() {}\nfunc init() {}", "f:Private F:Published");
        check_reach("internal/a/a.go", "package a\ntype T struct{ x int }", "T:Exported x:Dynamic");
        check_reach("a_test.go", "package a\nfunc TestA() {}\nfunc help() {}", "help:Private");
        for (code, expected) in [
            ("func main() {}\nfunc (t t) m() {}\nfunc (t t) M() {}", "m:Private M:Override"),
            ("type i interface{ m() }", "i:Private m:Override"),
            ("const (\n a = iota\n b\n)\nconst c = 1", "a:Effects b:Effects c:Private"),
            ("var a = f()\nvar b = func() { f() }\nvar _ = 1", "a:Effects b:Private"),
            ("//go:wasmexport f\nfunc f() {}", "f:EntryPoint"),
        ] {
            check_reach("a.go", &format!("package main\n{code}\n"), expected);
        }
    }
}
