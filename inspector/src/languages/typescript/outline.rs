//! Roles, aliases and imports from a TypeScript tree.

use std::ops::Range;
use std::path::Path;

use protocol::inspect::{Role, Taken};
use tree_sitter::{Node, Tree};
use tree_sitter_typescript::{LANGUAGE_TSX, LANGUAGE_TYPESCRIPT};

use super::{SPELLING, declarations, repair, vue};
use crate::languages::has_extension;
use crate::outline::{Binding, DeclarationId, Outline};
use crate::syntax::{self, KEYWORD, Trail};

/// A longer receiver is seldom written twice.
const MAX_RECEIVER_BYTES: usize = 80;
/// Functions whose second argument names a member of their first.
const MEMBER_NAMERS: [&str; 4] = ["spyOn", "stub", "spy", "defineProperty"];

pub fn parse(path: &Path, text: &str) -> Option<Tree> {
    if vue::is_component(path) {
        let (code, has_jsx) = vue::scripts(text);
        return parse_code(&code, has_jsx);
    }
    parse_code(text, !has_extension(path, &["ts", "mts", "cts"]))
}

fn parse_code(text: &str, has_jsx: bool) -> Option<Tree> {
    // JSX and `<T>value` casts exclude each other.
    let grammar = if has_jsx { LANGUAGE_TSX } else { LANGUAGE_TYPESCRIPT };
    syntax::parse(&grammar.into(), repair::repaired(text, has_jsx))
}

pub fn build(path: &Path, text: &str) -> Option<Outline> {
    let tree = parse(path, text)?;
    let mut builder = Builder { text, outline: Outline::new(text), source: None };
    syntax::visit(&tree, Context::default(), |trail, outer| builder.enter(trail, outer));
    if vue::is_component(path) {
        vue::add_markup(&mut builder.outline, text)?;
    }
    Some(builder.outline)
}

#[derive(Clone, Copy, Default)]
pub struct Context {
    pub container: Option<DeclarationId>,
    pub class: Option<DeclarationId>,
    /// In a function or a block, where variables are local.
    pub local: bool,
    /// Set where a name would be bound.
    pub pattern: Option<Pattern>,
    /// This expression is the module's default export.
    default_export: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Pattern {
    /// It binds module-level variables.
    pub listed: bool,
    exported: bool,
}

struct Builder<'a> {
    text: &'a str,
    outline: Outline,
    /// The module's path in the import or export statement entered last.
    source: Option<Range<usize>>,
}

impl<'a> Builder<'a> {
    fn enter(&mut self, trail: &Trail, outer: Context) -> Option<Context> {
        let pattern = self.pattern(trail, outer);
        let mut context = Context { pattern, default_export: self.is_default_export(trail, outer), ..outer };
        match trail.kind(0) {
            "identifier"
            | "type_identifier"
            | "property_identifier"
            | "private_property_identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "undefined" => {
                let role = self.name(trail, context).unwrap_or(match trail.kind(0) {
                    "property_identifier" | "private_property_identifier" => Role::Member,
                    _ => Role::Name,
                });
                self.mark(trail, role);
            }
            "string" => {
                let role = self.string(trail, context);
                self.mark(trail, role);
            }
            "string_fragment" if trail.field(1) == "index" => self.mark(trail, Role::Member),
            "string_fragment"
            | "escape_sequence"
            | "regex"
            | "jsx_text"
            | "html_character_reference"
            | "hash_bang_line"
            | "html_comment" => self.mark(trail, Role::Text),
            "comment" => {
                // After an error, what looks like a comment could lie in a template.
                let range = trail.range();
                let sure =
                    syntax::starts_line(self.text, range.start) && !self.text[range.clone()].contains("${");
                self.outline.mark(range, if sure || !trail.in_error() { Role::Text } else { Role::Unknown });
            }
            KEYWORD if trail.field(0) == "name" => {
                let role = self.name(trail, context).unwrap_or(Role::Unknown);
                self.mark(trail, role);
            }
            KEYWORD
            | "statement_identifier"
            | "predefined_type"
            | "meta_property"
            | "this"
            | "this_type"
            | "super"
            | "true"
            | "false"
            | "null" => self.mark(trail, Role::NotASymbol),
            kind => {
                if matches!(kind, "import_statement" | "export_statement" | "import_require_clause") {
                    self.source = trail.child(0, "source").map(name_range);
                }
                declarations::enter(&mut self.outline, self.text, trail, &mut context);
                context.local = match kind {
                    "statement_block"
                        if matches!(trail.kind(1), "internal_module" | "module" | "ambient_declaration") =>
                    {
                        false
                    }
                    "statement_block" | "arrow_function" | "for_statement" | "switch_body" | "class_body" => {
                        true
                    }
                    _ => context.local,
                };
                return Some(context);
            }
        }
        None
    }

    fn mark(&mut self, trail: &Trail, role: Role) {
        self.outline.mark(trail.range(), if trail.in_error() { Role::Unknown } else { role });
    }

    fn text_of(&self, node: Option<Node>) -> &'a str {
        node.map_or("", |node| &self.text[name_range(node)])
    }

    fn pattern(&self, trail: &Trail, outer: Context) -> Option<Pattern> {
        match (trail.kind(1), trail.field(0)) {
            ("variable_declarator", "name") => Some(Pattern {
                listed: !outer.local && !declarations::is_required(self.text, trail.node(1)),
                exported: trail.kind(3) == "export_statement",
            }),
            ("required_parameter" | "optional_parameter", "pattern" | "name")
            | ("arrow_function" | "catch_clause", "parameter") => Some(Pattern::default()),
            ("for_in_statement", "left") => trail.child(1, "kind").map(|_| Pattern::default()),
            ("object_pattern" | "array_pattern" | "rest_pattern", _)
            | ("assignment_pattern" | "object_assignment_pattern", "left")
            | ("pair_pattern", _) => outer.pattern,
            _ => None,
        }
    }

    fn is_default_export(&self, trail: &Trail, outer: Context) -> bool {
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

    fn string(&mut self, trail: &Trail, context: Context) -> Role {
        let is_loaded = trail.kind(1) == "arguments"
            && trail.index(0) == 0
            && matches!(self.text_of(trail.child(2, "function")), "require" | "import");
        if trail.field(0) == "source" || is_loaded {
            self.outline.import(name_range(trail.node(0)), trail.range().start);
            if let Some(taken) = is_loaded.then(|| self.loaded_whole(trail)).flatten() {
                let path = name_range(trail.node(0));
                self.outline.default_imports.push((
                    Binding { name: path.clone(), exported: false },
                    Some(path),
                    taken,
                ));
            }
            return Role::NotASymbol;
        }
        let is_spied_on = trail.kind(1) == "arguments"
            && trail.index(0) == 1
            && MEMBER_NAMERS
                .contains(&self.text_of(trail.child(2, "function")).rsplit('.').next().unwrap_or_default());
        if trail.field(0) == "index" || is_type_index(trail) || is_spied_on {
            self.member(trail);
            return Role::Member;
        }
        match trail.field(0) {
            "name" | "key" | "alias" => self.name(trail, context).unwrap_or(Role::Text),
            _ if trail.kind(1) == "literal_type"
                && (2..16)
                    .find(|&up| trail.kind(up) != "union_type")
                    .is_some_and(|up| trail.kind(up) == "type_arguments") =>
            {
                Role::Quoted
            }
            _ => Role::Text,
        }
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
            _ => Some(Taken::Escaped),
        }
    }

    /// The role that a name has from its place, if that gives it one.
    fn name(&mut self, trail: &Trail, context: Context) -> Option<Role> {
        declarations::name(&mut self.outline, self.text, trail, context);
        if context.default_export {
            self.outline.default_exports.insert(trail.range().start);
        }
        if let Some(exported) = self.commonjs_export(trail) {
            self.alias(trail.node(0), exported, true);
        }
        let is_shorthand = trail.kind(0) == "shorthand_property_identifier_pattern";
        if is_shorthand || context.pattern.is_some() {
            self.outline.destructured.insert(trail.range().start);
        }
        Some(match (trail.kind(1), trail.field(0)) {
            ("import_specifier" | "export_specifier", "name") => self.specifier(trail),
            ("import_clause" | "import_require_clause", _) => {
                self.default_import(trail.node(0), false, self.source.clone());
                Role::Import
            }
            ("import_specifier" | "export_specifier" | "namespace_import" | "namespace_export", _) => {
                Role::Import
            }
            ("import_alias", _) if trail.index(0) == 0 => Role::Import,
            ("import_alias", _) => self.import_alias(trail, 1),
            ("nested_identifier", "property") if trail.kind(2) == "import_alias" => {
                self.import_alias(trail, 2)
            }
            ("nested_identifier", _) if trail.field(1) == "name" => Role::Declaration,
            ("member_expression" | "nested_identifier", "property") | ("nested_type_identifier", "name") => {
                self.member(trail);
                let receiver = trail.node(1).start_byte();
                if trail.kind(1) == "member_expression"
                    && trail.range().start - receiver <= MAX_RECEIVER_BYTES
                {
                    self.outline.receivers.insert(trail.range().start as u32, receiver as u32);
                }
                let is_required = trail.kind(2) == "variable_declarator"
                    && declarations::is_required(self.text, trail.node(2));
                if let Some(variable) =
                    trail.child(2, "name").filter(|name| is_required && name.kind() == "identifier")
                {
                    self.alias(trail.node(0), variable, false);
                }
                Role::Member
            }
            ("pair_pattern", "key") => self.destructured(trail, context.pattern),
            ("pair_pattern", "value") if context.pattern.is_some() => Role::Import,
            ("assignment_pattern", "left")
                if context.pattern.is_some() && trail.kind(2) == "pair_pattern" =>
            {
                Role::Import
            }
            _ if is_shorthand => Role::Import,
            ("pair", "key") | ("jsx_attribute", _) => Role::Key,
            ("variable_declarator", "name") => {
                self.required(trail, context.pattern);
                Role::Declaration
            }
            ("jsx_opening_element" | "jsx_closing_element" | "jsx_self_closing_element", _)
            | ("generic_type" | "type_predicate", _) => return None,
            ("infer_type", _) if trail.index(0) == 0 => Role::Declaration,
            (_, "name") => Role::Declaration,
            _ => context.pattern.map(|_| Role::Declaration)?,
        })
    }

    /// The `b` of `exports.b = a` or `module.exports = { b: a }`, at `a`.
    fn commonjs_export<'t>(&self, trail: &Trail<'t>) -> Option<Node<'t>> {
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
    fn specifier(&mut self, trail: &Trail) -> Role {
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
    fn import_alias(&mut self, trail: &Trail, up: usize) -> Role {
        self.member(trail);
        if let Some(alias) = trail.node(up).named_child(0) {
            self.alias(trail.node(0), alias, trail.kind(up + 1) == "export_statement");
        }
        Role::Import
    }

    /// The `a` of `{ a: b } = x`.
    fn destructured(&mut self, trail: &Trail, pattern: Option<Pattern>) -> Role {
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
    fn required(&mut self, trail: &Trail, pattern: Option<Pattern>) {
        let Some(call) = trail.child(1, "value") else { return };
        if self.text_of(call.child_by_field_name("function")) == "require"
            && let Some(path) = call.child_by_field_name("arguments").and_then(|list| list.named_child(0))
            && path.kind() == "string"
        {
            let exported = pattern.is_some_and(|pattern| pattern.exported);
            self.default_import(trail.node(0), exported, Some(name_range(path)));
        }
    }

    fn member(&mut self, trail: &Trail) {
        if self.text_of(Some(trail.node(0))) == "default" {
            self.default_import(trail.node(0), false, None);
        }
    }

    fn alias(&mut self, name: Node, alias: Node, exported: bool) {
        self.outline.aliases.insert(name_range(name).start, Binding { name: name_range(alias), exported });
    }

    fn default_import(&mut self, name: Node, exported: bool, module: Option<Range<usize>>) {
        self.outline.default_imports.push((
            Binding { name: name_range(name), exported },
            module,
            Taken::Named,
        ));
    }
}

/// The `"b"` of `T["b"]` or `T["b" | "c"]`.
fn is_type_index(trail: &Trail) -> bool {
    const MAX_UNION_MEMBERS: usize = 64;
    let index = (1..MAX_UNION_MEMBERS).find(|&up| trail.kind(up + 1) != "union_type");
    trail.kind(1) == "literal_type"
        && index.is_some_and(|up| trail.kind(up + 1) == "lookup_type" && trail.index(up) == 1)
}

/// A name's range, without its quotes if it has any.
pub fn name_range(node: Node) -> Range<usize> {
    let range = node.byte_range();
    if node.kind() != "string" || !node.is_named() || node.has_error() {
        return range;
    }
    range.start + 1..range.end - 1
}
