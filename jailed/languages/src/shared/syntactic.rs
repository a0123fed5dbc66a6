//! An outline from a table of node kinds, for a language that has no module of rules of its own.

use std::ops::Range;
use std::path::Path;

use messages::inspect::Role;
use tree_sitter::Node;

use crate::grammar::Grammar;
use crate::language::{Language, has_extension};
use crate::outline::{DeclarationId, Declared, Outline};
use crate::syntax::{self, KEYWORD, Trail};
use crate::words::Spelling;

/// Parts of the kinds that the grammars give to text that is not code.
const TEXT_KINDS: [&str; 7] = ["string", "heredoc", "nowdoc", "regex", "char", "rune_literal", "shebang"];
/// Names that have parts.
const COMPOUND_NAMES: [&str; 7] = [
    "destructor_name",
    "operator_name",
    "operator",
    "setter",
    "qualified_name",
    "namespace_name",
    "nested_namespace_specifier",
];
/// Nodes that lie between a declaration and its name, as declarators do.
const WRAPPERS: [&str; 12] = [
    "qualified_identifier",
    "scope_resolution",
    "scoped_type_identifier",
    "variable_name",
    "template_function",
    "template_method",
    "template_type",
    "generic_type",
    "pointer_type",
    "reference_type",
    "parameter_list",
    "parameter_declaration",
];

pub struct Rules {
    /// A file's extension chooses among them.
    pub grammars: &'static [&'static Grammar],
    /// A node's kind, the field that leads to its names (or none, for its first child), and the kind
    /// of symbol. With no kind, it only qualifies what it holds.
    pub declarations: &'static [(&'static str, &'static str, &'static str)],
    /// Nodes other than functions whose variables are local.
    pub local_scopes: &'static [&'static str],
}

impl Language {
    pub(crate) const fn syntactic(
        name: &'static str,
        extensions: &'static [&'static str],
        outline: fn(&Path, &str) -> Option<Outline>,
    ) -> Self {
        Self {
            name,
            extensions,
            unserved_extensions: &[],
            spelling: Spelling { extra: &[], sigil: None },
            outline,
            may_alias: |_, _| false,
            aliases_anywhere: &[],
            may_declare: |_, _| true,
            package: |_, _| None,
            default_imports: None,
            reach: None,
            evidence: None,
            markup_names: |_, _| Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Scope {
    container: Option<DeclarationId>,
    /// The name of the type whose members are declared here.
    owner: Option<(usize, usize)>,
    is_local: bool,
}

struct Builder<'a> {
    rules: &'a Rules,
    text: &'a str,
    outline: Outline,
    /// Where the attributes before the next node start.
    attributes: Option<usize>,
}

/// A declared name, and what the way to it passed.
struct Named<'t> {
    name: Node<'t>,
    qualifier: Option<Node<'t>>,
    is_function: bool,
}

pub fn outline(rules: &Rules, path: &Path, text: &str) -> Option<Outline> {
    outline_with(rules, path, text, |_, _| false)
}

/// `extra` sees each node first, and returns whether it has marked that node itself.
pub fn outline_with(
    rules: &Rules,
    path: &Path,
    text: &str,
    extra: impl Fn(&Trail, &mut Outline) -> bool,
) -> Option<Outline> {
    let grammar = rules.grammars.iter().find(|grammar| has_extension(path, grammar.extensions))?;
    let tree = syntax::parse(&(grammar.language)(), text.into())?;
    let mut builder = Builder { rules, text, outline: Outline::new(text), attributes: None };
    syntax::visit(&tree, Scope::default(), |trail, scope| {
        if extra(trail, &mut builder.outline) { None } else { builder.enter(trail, scope) }
    });
    builder.outline.tree = Some(tree);
    Some(builder.outline)
}

/// Notes the path between a node's quotes or brackets.
pub fn note_quoted_import(trail: &Trail, outline: &mut Outline) {
    let quoted = trail.range();
    if quoted.len() > 2 && !trail.node(0).has_error() {
        outline.import(quoted.start + 1..quoted.end - 1, quoted.start);
    }
}

/// Marks some text, and gives a role to the names within it, which come in order.
pub fn mark_within(
    outline: &mut Outline,
    text: Range<usize>,
    names: impl IntoIterator<Item = Range<usize>>,
    role: Role,
) {
    let mut from = text.start;
    for name in names {
        outline.mark(from..name.start, Role::Text);
        from = name.end;
        outline.mark(name, role);
    }
    outline.mark(from..text.end, Role::Text);
}

pub fn words_in(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let words = text[range].split(|c| !crate::prose::is_word(c)).filter(|word| !word.is_empty());
    words.map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

impl Builder<'_> {
    fn enter(&mut self, trail: &Trail, mut scope: Scope) -> Option<Scope> {
        let (node, kind) = (trail.node(0), trail.kind(0));
        if kind.contains("comment") || node.child_count() == 0 {
            if let Some(role) = role_of(trail) {
                self.outline.mark(trail.range(), role);
            }
            return None;
        }
        // Rust's attributes stand beside their item.
        let follows_attribute = self.attributes.filter(|_| kind.ends_with("_item"));
        let start = match trail.kind(1) {
            "template_declaration" => trail.node(1).start_byte(),
            _ => follows_attribute.unwrap_or(node.start_byte()),
        };
        if kind == "attribute_item" {
            self.attributes = Some(start);
        } else if self.attributes.is_some() && !(1..4).any(|up| trail.kind(up) == "attribute_item") {
            self.attributes = None;
        }
        scope.is_local |= self.rules.local_scopes.contains(&kind);
        let Some(&(_, field, symbol)) = self.rules.declarations.iter().find(|rule| rule.0 == kind) else {
            return Some(scope);
        };
        // `struct a b;` only uses a type.
        if kind.ends_with("_specifier") && trail.child(0, "body").is_none() {
            return Some(scope);
        }
        let leads: Vec<_> = match field {
            "" => node.named_child(0).into_iter().collect(),
            _ => node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect(),
        };
        let declared =
            leads.into_iter().filter_map(named).map(|named| self.declare(node, start, named, symbol, scope));
        Some(declared.fold(scope, |_, inner| inner))
    }

    /// Returns the scope of what the declaration holds.
    fn declare(
        &mut self,
        node: Node,
        start: usize,
        found: Named,
        kind: &'static str,
        mut scope: Scope,
    ) -> Scope {
        let is_variable = matches!(kind, "variable" | "constant");
        if scope.is_local && is_variable {
            return scope;
        }
        let extent = start..node.end_byte();
        let receiver = node.child_by_field_name("receiver");
        if let Some(Named { name, .. }) = found.qualifier.or(receiver).and_then(named) {
            let Scope { container, .. } = scope;
            let qualifier = Declared {
                name: name.byte_range(),
                extent: extent.clone(),
                kind: "",
                member: false,
                container,
            };
            scope.container = Some(self.outline.declare(qualifier));
            scope.owner = Some((name.start_byte(), name.end_byte()));
        }
        let name = found.name.byte_range();
        let is_function = kind == "function" || (found.is_function && matches!(kind, "variable" | "field"));
        let described = node.child_by_field_name("type").map(|node| node.kind());
        let kind = match (kind, scope.owner, described) {
            (_, Some((from, to)), _) if is_function && self.text[from..to] == self.text[name.clone()] => {
                "constructor"
            }
            (_, Some(_), _) if is_function => "method",
            _ if is_function => "function",
            ("variable", Some(_), _) => "field",
            ("class", _, Some("struct_type")) => "struct",
            ("class", _, Some("interface_type")) => "interface",
            _ => kind,
        };
        let is_type = matches!(kind, "" | "class" | "struct" | "interface" | "enum");
        let owner = is_type.then_some((name.start, name.end));
        let declared =
            Declared { name, extent, kind, member: scope.owner.is_some(), container: scope.container };
        Scope {
            container: Some(self.outline.declare(declared)),
            owner,
            is_local: !is_type && !matches!(kind, "module" | "namespace"),
        }
    }
}

/// Follows declarators, qualifiers and the like down to a name.
fn named(mut node: Node) -> Option<Named> {
    let (mut qualifier, mut is_function) = (None, false);
    while node.child_count() > 0 && !COMPOUND_NAMES.contains(&node.kind()) {
        let kind = node.kind();
        if !kind.ends_with("declarator") && !WRAPPERS.contains(&kind) {
            return None;
        }
        // `(*f)(void)` is a variable.
        is_function = kind == "function_declarator" || (is_function && kind != "parenthesized_declarator");
        qualifier = node.child_by_field_name("scope").or(qualifier);
        let fields: &[_] =
            if kind == "parameter_declaration" { &["type"] } else { &["declarator", "name", "type"] };
        node = fields
            .iter()
            .find_map(|field| node.child_by_field_name(field))
            .or_else(|| node.named_child(0))?;
    }
    (!node.byte_range().is_empty()).then_some(Named { name: node, qualifier, is_function })
}

/// What a token is. `None` for one that the grammar does not look into, such as a macro's body.
fn role_of(trail: &Trail) -> Option<Role> {
    let kind = trail.kind(0);
    if kind.contains("comment") || kind == "text" || TEXT_KINDS.iter().any(|part| kind.contains(part)) {
        return Some(Role::Text);
    }
    match kind {
        KEYWORD => Some(Role::NotASymbol),
        "preproc_arg" | "ERROR" => None,
        _ if binds(trail) => Some(Role::Declaration),
        _ => Some(Role::Name),
    }
}

/// Whether a name is being given to a parameter, a variable or the like.
fn binds(trail: &Trail) -> bool {
    let up = usize::from(matches!(trail.kind(1), "expression_list" | "variable_name"));
    let parent = trail.kind(up + 1);
    let may_bind = ["parameter", "declarat", "assignment", "_spec", "range_clause", "for_"];
    match trail.field(up) {
        "name" | "pattern" | "left" | "declarator" => may_bind.iter().any(|part| parent.contains(part)),
        "" => parent.ends_with("_parameters"),
        _ => false,
    }
}
