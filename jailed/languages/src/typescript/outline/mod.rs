//! The role of each name in a TypeScript tree.

mod modules;

use std::ops::Range;
use std::path::Path;

use messages::inspect::Role;
use tree_sitter::Node;

use super::{components, declarations, parse, vue};
use crate::outline::{DeclarationId, Outline};
use crate::syntax::{self, KEYWORD, Trail};

/// A longer receiver is seldom written twice.
const MAX_RECEIVER_BYTES: usize = 80;
/// Functions whose second argument names a member of their first.
pub const MEMBER_NAMERS: [&str; 4] = ["spyOn", "stub", "spy", "defineProperty"];

pub fn build(path: &Path, text: &str) -> Option<Outline> {
    let tree = parse(path, text)?;
    let mut builder = Builder { text, outline: Outline::new(text), source: None };
    syntax::visit(&tree, Context::default(), |trail, outer| builder.enter(trail, outer));
    if vue::is_component(path) {
        vue::add_markup(&mut builder.outline, text)?;
    } else if let Some(kind) = components::Kind::of(path) {
        components::add_markup(&mut builder.outline, kind, text);
    }
    builder.outline.tree = Some(tree);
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

    fn string(&mut self, trail: &Trail, context: Context) -> Role {
        let is_loaded = trail.kind(1) == "arguments"
            && trail.index(0) == 0
            && matches!(self.text_of(trail.child(2, "function")), "require" | "import");
        if trail.field(0) == "source" || is_loaded {
            self.outline.import(name_range(trail.node(0)), trail.range().start);
            if is_loaded {
                self.loaded(trail);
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
            _ if is_shorthand && context.pattern.is_some() => Role::Import,
            // In `({ a } = b)`, the variable is declared elsewhere.
            _ if is_shorthand => Role::Name,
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
