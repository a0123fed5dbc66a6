//! The names that imports and exports give to other names.

use std::ops::Range;

use messages::inspect::{Role, Taken};
use tree_sitter::Node;

use super::{Builder, Context, Pattern, name_range};
use crate::outline::Binding;
use crate::syntax::{KEYWORD, Trail};
use crate::typescript::SPELLING;

/// Given a function that imports a module, these take that module's default export.
const LAZY_LOADERS: [&str; 6] =
    ["lazy", "dynamic", "loadable", "defineAsyncComponent", "component", "loadComponent"];

impl Builder<'_> {
    pub(super) fn is_default_export(&self, trail: &Trail, outer: Context) -> bool {
        match (trail.kind(1), trail.field(0)) {
            ("export_statement", _) if trail.kind(0) != KEYWORD && trail.kind(0) != "comment" => {
                // Only decorators and comments come before these, so the bound loses nothing real.
                let statement = trail.node(1);
                statement
                    .children(&mut statement.walk())
                    .take(16)
                    .any(|c| matches!(c.kind(), "default" | "="))
            }
            ("assignment_expression", "right") => {
                matches!(
                    self.text_of(trail.child(1, "left")),
                    "module.exports" | "exports.default" | "module.exports.default"
                )
            }
            (
                "parenthesized_expression" | "as_expression" | "satisfies_expression" | "non_null_expression",
                _,
            ) => outer.default_export && trail.index(0) == 0,
            ("member_expression", "property") if outer.default_export => {
                self.text_of(Some(trail.node(1))).chars().all(|c| c == '.' || SPELLING.continues(c))
            }
            (_, "name") => outer.default_export,
            _ => false,
        }
    }

    /// The path of `require(path)` or `import(path)`.
    pub(super) fn loaded(&mut self, trail: &Trail) {
        let path = name_range(trail.node(0));
        let binding = Binding { name: path.clone(), exported: false };
        let taken = self.loaded_whole(trail);
        self.outline.default_imports.extend(taken.map(|taken| (binding, Some(path), taken)));
    }

    /// What becomes of `require(path)` or `import(path)`, at the path, unless a name takes it.
    fn loaded_whole(&self, trail: &Trail) -> Option<Taken> {
        let up =
            (3..8).find(|&up| !matches!(trail.kind(up), "await_expression" | "parenthesized_expression"))?;
        match trail.kind(up) {
            "assignment_expression" if self.text_of(trail.child(up, "left")) == "module.exports" => {
                Some(Taken::Forwarded)
            }
            "variable_declarator"
            | "member_expression"
            | "subscript_expression"
            | "expression_statement"
            | "type_query" => None,
            "call_expression" if trail.field(up - 1) == "function" => Some(Taken::Used),
            "new_expression" => Some(Taken::Used),
            "arrow_function" if self.is_lazy_loader(trail, up) => Some(Taken::Used),
            _ => Some(Taken::Escaped),
        }
    }

    /// As in `lazy(() => import(path))` and `{ component: () => import(path) }`.
    fn is_lazy_loader(&self, trail: &Trail, function: usize) -> bool {
        let taker = match trail.kind(function + 1) {
            "arguments" => trail.child(function + 2, "function"),
            _ => trail.child(function + 1, "key"),
        };
        self.text_of(taker).rsplit('.').next().is_some_and(|name| LAZY_LOADERS.contains(&name))
    }

    /// The `b` of `exports.b = a` or `module.exports = { b: a }`, at `a`.
    pub(super) fn commonjs_export<'t>(&self, trail: &Trail<'t>) -> Option<Node<'t>> {
        let is_exports = |node| matches!(self.text_of(node), "exports" | "module.exports");
        let is_assigned = |up| trail.field(up) == "right" && is_exports(trail.child(up + 1, "left"));
        match (trail.kind(1), trail.field(0)) {
            ("object", _) => is_assigned(1).then(|| trail.node(0)),
            ("pair", "value") => trail.child(1, "key").filter(|_| is_assigned(2)),
            ("assignment_expression", "right") => {
                let target =
                    trail.child(1, "left").filter(|left| is_exports(left.child_by_field_name("object")))?;
                let name = target.child_by_field_name("property").or(target.child_by_field_name("index"));
                name.filter(|name| self.text_of(Some(*name)) != "default")
            }
            _ => None,
        }
    }

    /// The `a` of `import { a as b }` or `export { a as b }`.
    pub(super) fn specifier(&mut self, trail: &Trail) -> Role {
        let (name, alias) = (trail.node(0), trail.child(1, "alias"));
        let exported = trail.kind(1) == "export_specifier";
        if self.text_of(Some(name)) == "default" && self.source.is_some() {
            self.default_import(alias.unwrap_or(name), exported, self.source.clone());
        }
        if exported && self.text_of(alias) == "default" {
            self.outline.default_exports.insert(name_range(name).start);
        } else if let Some(alias) = alias {
            self.alias(name, alias, exported);
        }
        Role::Import
    }

    /// The `a` of `import b = ns.a`, whose statement is `up` steps away.
    pub(super) fn import_alias(&mut self, trail: &Trail, up: usize) -> Role {
        self.member(trail);
        if let Some(alias) = trail.node(up).named_child(0) {
            self.alias(trail.node(0), alias, trail.kind(up + 1) == "export_statement");
        }
        Role::Import
    }

    /// The `a` of `{ a: b } = x`.
    pub(super) fn destructured(&mut self, trail: &Trail, pattern: Option<Pattern>) -> Role {
        let value = trail.child(1, "value");
        let bound = value.and_then(|value| value.child_by_field_name("left")).or(value);
        let bound = bound.filter(|bound| bound.kind() == "identifier");
        let exported = pattern.is_some_and(|pattern| pattern.exported);
        if self.text_of(Some(trail.node(0))) == "default" {
            self.default_import(bound.unwrap_or(trail.node(0)), exported, None);
        }
        if let Some(bound) = bound.filter(|_| pattern.is_some()) {
            self.alias(trail.node(0), bound, exported);
        }
        Role::Import
    }

    /// The `a` of `const a = require("m")`.
    pub(super) fn required(&mut self, trail: &Trail, pattern: Option<Pattern>) {
        let Some(call) = trail.child(1, "value") else { return };
        if self.text_of(call.child_by_field_name("function")) == "require"
            && let Some(path) = call.child_by_field_name("arguments").and_then(|list| list.named_child(0))
            && path.kind() == "string"
        {
            let exported = pattern.is_some_and(|pattern| pattern.exported);
            self.default_import(trail.node(0), exported, Some(name_range(path)));
        }
    }

    pub(super) fn member(&mut self, trail: &Trail) {
        if self.text_of(Some(trail.node(0))) == "default" {
            self.default_import(trail.node(0), false, None);
        }
    }

    pub(super) fn alias(&mut self, name: Node, alias: Node, exported: bool) {
        self.outline.aliases.insert(name_range(name).start, Binding { name: name_range(alias), exported });
    }

    pub(super) fn default_import(&mut self, name: Node, exported: bool, module: Option<Range<usize>>) {
        self.outline.default_imports.push((
            Binding { name: name_range(name), exported },
            module,
            Taken::Named,
        ));
    }
}
