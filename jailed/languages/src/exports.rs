//! What a module offers to its importers, beyond declaring it.

use std::collections::BTreeSet;
use std::path::Path;

use tree_sitter::{Node, Tree};

use crate::syntax::{self, Trail, has_child};

#[derive(Default)]
pub struct Exports<'a> {
    /// The names that an importer can ask for.
    pub named: BTreeSet<&'a str>,
    /// The entries of `__all__`, which `import *` takes.
    pub listed: BTreeSet<&'a str>,
    /// The default export, and each module that is passed on whole.
    pub unnamed: BTreeSet<&'a str>,
    /// The file's own names for what its export lists hold.
    pub locals: BTreeSet<&'a str>,
}

pub fn of<'a>(path: &Path, text: &'a str, tree: &Tree) -> Exports<'a> {
    let is_package = path.file_stem().is_some_and(|stem| stem == "__init__");
    let mut reader = Reader { text, is_package, exports: Exports::default() };
    syntax::visit(tree, (), |trail, ()| reader.enter(trail));
    reader.exports
}

/// For a text that is not on disk. It is empty for a language that has only an outline.
pub fn of_text<'a>(path: &Path, text: &'a str) -> Exports<'a> {
    let tree = crate::serving(path).and_then(|language| (language.evidence?.parse)(path, text));
    tree.map(|tree| of(path, text, &tree)).unwrap_or_default()
}

struct Reader<'a> {
    text: &'a str,
    is_package: bool,
    exports: Exports<'a>,
}

impl<'a> Reader<'a> {
    fn spelled(&self, node: Option<Node>) -> &'a str {
        node.map_or("", |node| self.text[node.byte_range()].trim_matches(['"', '\'']))
    }

    fn enter(&mut self, trail: &Trail) -> Option<()> {
        let node = trail.node(0);
        match trail.kind(0) {
            "function_definition" | "class_definition" | "internal_module" => return None,
            "export_statement" => {
                self.standard(node);
                return None;
            }
            "assignment_expression" => self.common(node),
            "import_from_statement" => self.python_import(node),
            "assignment" | "augmented_assignment" | "call"
                if self.spelled(Some(node)).starts_with("__all__") =>
            {
                let entries =
                    Vec::from_iter(beneath(node, &["string_content"]).map(|entry| self.spelled(Some(entry))));
                self.exports.listed.extend(entries);
                return None;
            }
            _ => {}
        }
        Some(())
    }

    fn standard(&mut self, statement: Node) {
        if has_child(statement, "default") || has_child(statement, "=") {
            self.exports.unnamed.insert("default");
            self.exports.locals.insert(self.spelled(statement.child_by_field_name("value")));
        } else if has_child(statement, "*") {
            self.exports.unnamed.insert(self.spelled(statement.child_by_field_name("source")));
        } else if let Some(declaration) = statement.child_by_field_name("declaration") {
            let declaration = match declaration.kind() {
                "ambient_declaration" => declaration.named_child(0).unwrap_or(declaration),
                _ => declaration,
            };
            let declarators =
                children(declaration).into_iter().filter(|child| child.kind() == "variable_declarator");
            for target in declarators.chain([declaration]).filter_map(|one| one.child_by_field_name("name")) {
                for name in beneath(
                    target,
                    &["identifier", "type_identifier", "shorthand_property_identifier_pattern"],
                ) {
                    self.exports.named.insert(self.spelled(Some(name)));
                }
            }
        } else {
            for item in beneath(statement, &["export_specifier", "namespace_export"]) {
                let (local, shown) = (self.spelled(item.named_child(0)), self.spelled(children(item).pop()));
                self.exports.locals.insert(local);
                if shown == "default" { &mut self.exports.unnamed } else { &mut self.exports.named }
                    .insert(shown);
            }
        }
    }

    fn common(&mut self, assignment: Node) {
        let (Some(left), Some(value)) =
            (assignment.child_by_field_name("left"), assignment.child_by_field_name("right"))
        else {
            return;
        };
        if ["exports", "module.exports"].contains(&self.spelled(left.child_by_field_name("object"))) {
            let name = left.child_by_field_name("property").or(left.child_by_field_name("index"));
            self.exports.named.insert(self.spelled(name));
            self.exports.locals.insert(self.spelled(Some(value)));
        } else if self.spelled(Some(left)) == "module.exports" && value.kind() == "object" {
            for member in children(value) {
                let name = member.child_by_field_name("key").or(member.child_by_field_name("name"));
                let held = member.child_by_field_name("value").unwrap_or(member);
                self.exports.locals.insert(self.spelled(Some(held)).trim_start_matches("..."));
                match member.kind() {
                    "spread_element" => self.exports.unnamed.insert(self.spelled(Some(member))),
                    _ => self.exports.named.insert(self.spelled(name.or(Some(member)))),
                };
            }
        } else if self.spelled(Some(left)) == "module.exports" {
            let is_passed_on = self.spelled(value.child_by_field_name("function")) == "require";
            self.exports.unnamed.insert(if is_passed_on { self.spelled(Some(value)) } else { "default" });
            self.exports.locals.insert(self.spelled(Some(value)));
        }
    }

    /// Other modules' imports are private, unless a redundant alias says otherwise.
    fn python_import(&mut self, statement: Node) {
        if has_child(statement, "wildcard_import") {
            self.exports.unnamed.insert(self.spelled(statement.child_by_field_name("module_name")));
        }
        for item in statement.children_by_field_name("name", &mut statement.walk()) {
            let shown = self.spelled(item.child_by_field_name("alias").or(Some(item)));
            if self.is_package || shown == self.spelled(item.child_by_field_name("name")) {
                self.exports.named.insert(shown);
            }
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// The outermost nodes of some kinds, at or beneath a node.
pub fn beneath<'t>(node: Node<'t>, kinds: &'static [&'static str]) -> impl Iterator<Item = Node<'t>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        while let Some(next) = pending.pop() {
            if kinds.contains(&next.kind()) {
                return Some(next);
            }
            pending.extend(children(next));
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_export_is_read() {
        for (file, text, wanted) in [
            ("a.ts", "export function a() {} export const b = x, { c, d: e } = y; const f = 1;", "a b c e||"),
            (
                "a.ts",
                "export { a, b as c, d as default }; export type T = 1; export declare const g: 1;",
                "T a c g||default",
            ),
            ("a.ts", "export * from './x'; export * as n from './y'; export default f;", "n||./x default"),
            (
                "a.js",
                "module.exports = { a, b: x, 'c': 1, d() {}, /* e */ ...f }; exports.g = 1;",
                "a b c d g||...f",
            ),
            ("a.js", "module.exports = () => 1; module.exports.a = 1;", "a||default"),
            (
                "a.py",
                "from x import a, b as b\n__all__ = ['c']\n__all__ += ['d']\n__all__.append('e')",
                "b|c d e|",
            ),
            (
                "__init__.py",
                "from .x import a, b as c\nfrom .y import *\ndef f():\n    from z import d",
                "a c||.y",
            ),
        ] {
            let Exports { named, listed, unnamed, .. } = of_text(Path::new(file), text);
            assert_eq!(
                [named, listed, unnamed].map(|names| Vec::from_iter(names).join(" ")).join("|"),
                wanted
            );
        }
    }
}
