//! What a TypeScript declaration is, and how far it can be seen.

use messages::inspect::Role;
use messages::ledger::{Owner, OwnerKind, Profile, Sort, Unpacked, Visibility};
use protocol::Position;
use tree_sitter::Node;

use super::receiver::{FUNCTIONS, own_constructor};
use super::{conventions, props};
use crate::evidence::Parsed;
use crate::syntax::{Trail, ancestors, has_child};
use crate::typescript::components::{Kind, script_around};
use crate::typescript::declarations::{is_function, is_parameter_property, is_required};
use crate::typescript::outline::name_range;
use crate::typescript::{SPELLING, has_markup, vue};
use crate::words::Word;

const CLASSES: [&str; 3] = ["class_declaration", "abstract_class_declaration", "class"];
/// What has parameters but no body.
const SIGNATURES: [&str; 7] = [
    "function_signature",
    "method_signature",
    "abstract_method_signature",
    "function_type",
    "constructor_type",
    "call_signature",
    "construct_signature",
];
/// With these, a class handles its own fields by their names.
const FIELD_REFLECTION: [&str; 5] =
    ["Object.assign(this", "this[", "...this", "Object.keys(this)", "JSON.stringify(this)"];

pub fn is_implicit(name: &str) -> bool {
    ["constructor", "toString", "toJSON", "valueOf", "then", "handleEvent"].contains(&name)
}

pub fn describe(file: &Parsed, trail: &Trail) -> Option<Profile> {
    if let Some(prop) = props::describe(file, trail) {
        return Some(prop);
    }
    // A quoted key is one step further up.
    let at = usize::from(trail.kind(0) == "string_fragment");
    let name = &file.text[name_range(trail.node(at))];
    let role = file.outline.syntax(file.text, file.position(trail.range().start)).role;
    let Some(owner) = owner(file, trail, at) else {
        if is_set_on_global_or_exports(file, trail) {
            let is_function = trail.child(2, "right").is_some_and(is_function);
            let sort = if is_function { Sort::Function } else { Sort::Variable };
            return Some(Profile {
                sort,
                convention: conventions::of_export(file.path, name),
                ..Profile::default()
            });
        }
        // Svelte declares the `a` of `$: a = …` and of `$: ({ a } = …)`.
        let is_reactive =
            |up| trail.kind(up) == "labeled_statement" && Kind::of(file.path) == Some(Kind::Svelte);
        // Elsewhere, `({ a } = b)` only assigns, and the `a` of `{ a: b }` only reads a member.
        let is_unpacked = file.outline.destructured.contains(&trail.range().start)
            && trail.field(at) != "key"
            && (role != Role::Name || is_reactive(5));
        let is_variable =
            role == Role::Declaration || is_unpacked || (trail.field(0) == "left" && is_reactive(3));
        return is_variable.then(|| variable(file, trail, name));
    };
    let value = (at + 1..at + 3).find_map(|up| trail.child(up, "value").or(trail.child(up, "right")));
    let is_accessor = ["get", "set"].iter().any(|keyword| has_child(trail.node(at + 1), keyword));
    let is_method = match trail.kind(at + 1) {
        "pair" | "member_expression" => value.is_some_and(is_function),
        kind => kind.contains("method") && !is_accessor,
    };
    let is_decorated = has_child(trail.node(at + 1), "decorator")
        || trail.node(at + 1).prev_named_sibling().is_some_and(|before| before.kind() == "decorator");
    Some(Profile {
        sort: if is_method { Sort::Method } else { Sort::Key },
        visibility: if name.starts_with('#') { Visibility::File } else { Visibility::Everywhere },
        owner: Some(Owner { is_data: owner.is_data || (is_decorated && !is_method), ..owner }),
        is_private: file.text[trail.node(at + 1).start_byte()..trail.range().start].contains("private "),
        is_variant: matches!(trail.kind(at + 1), "enum_body" | "enum_assignment"),
        is_registered: is_decorated,
        is_static: has_child(trail.node(at + 1), "static"),
        is_implicit: is_implicit(name),
        is_hook: conventions::is_hook(name),
        ..Profile::default()
    })
}

/// The `a` of `exports.a = …` or `global.a = …`, which other files use as a variable.
fn is_set_on_global_or_exports(file: &Parsed, trail: &Trail) -> bool {
    (trail.field(0), trail.field(1), trail.kind(2)) == ("property", "left", "assignment_expression")
        && matches!(
            file.text_of(trail.child(1, "object")),
            "exports" | "module.exports" | "global" | "globalThis" | "window"
        )
}

fn variable(file: &Parsed, trail: &Trail, name: &str) -> Profile {
    let declaration = trail.kind(1);
    let sort = match declaration {
        _ if trail.field(0) != "name" => Sort::Variable,
        _ if declaration.contains("function") => Sort::Function,
        "variable_declarator" if trail.child(1, "value").is_some_and(is_function) => Sort::Function,
        "variable_declarator" | "type_parameter" => Sort::Variable,
        _ => Sort::Class,
    };
    // A declared function's own name belongs to the scope around it.
    let first = if trail.field(0) == "name" && !declaration.ends_with("expression") { 2 } else { 1 };
    let kind = Kind::of(file.path);
    // A snippet reads as a signature, and its parameters are used in the markup after that.
    let is_snippet = |up: usize| kind == Some(Kind::Svelte) && trail.kind(up) == "function_signature";
    let is_scope = |up: &usize| {
        FUNCTIONS.contains(&trail.kind(*up)) || (SIGNATURES.contains(&trail.kind(*up)) && !is_snippet(*up))
    };
    let scope = (first..trail.len()).find(is_scope).map(|up| trail.node(up));
    let range = scope.map_or(0..file.text.len(), |scope| scope.byte_range());
    let leaves = |offset: usize| {
        let Parsed { outline, .. } = file;
        outline.default_exports.contains(&offset)
            || outline.aliases.get(&offset).is_some_and(|alias| alias.exported)
            || (sort != Sort::Variable || scope.is_none()) && is_listed(file, offset)
    };
    let word = Word::new(name, SPELLING);
    let is_exported =
        || word.matches(&file.text[range.clone()]).any(|found| leaves(range.start + found.start));
    let is_offered = || {
        let is_wrapped =
            trail.find(|up| matches!(trail.kind(up), "export_statement" | "ambient_declaration")).is_some();
        is_wrapped
            || match kind {
                // With any attribute, Astro puts a script in the page as it is.
                Some(Kind::Astro) => {
                    script_around(file.text, trail.range().start).is_some_and(|it| !it.trim().is_empty())
                }
                Some(Kind::Svelte | Kind::Mdx) => false,
                None => is_script(file) || vue::is_component(file.path),
            }
    };
    let (sort, visibility) = match scope {
        None if is_offered() => (sort, Visibility::Everywhere),
        _ if is_exported() => (sort, Visibility::Everywhere),
        Some(_) => (Sort::Local, Visibility::Within(file.position(range.start)..file.position(range.end))),
        None => (sort, Visibility::File),
    };
    let is_default = file.outline.default_exports.contains(&trail.range().start);
    // A namespace's members, and a global, are properties of an object that needs no import.
    let is_nested = |up: usize| matches!(trail.kind(up), "statement_block" | "ambient_declaration");
    // Such a value takes the variable's name for its own, and may be handed on with it.
    let may_name_its_value =
        sort == Sort::Variable && trail.child(1, "value").is_some_and(is_wrapped_definition);
    Profile {
        sort,
        is_module_export: !may_name_its_value
            && visibility == Visibility::Everywhere
            && trail.find(is_nested).is_none()
            && has_child(file.tree.root_node(), "export_statement")
            && !is_script(file)
            && !has_markup(file.path),
        convention: conventions::of_export(file.path, name)
            .filter(|_| visibility == Visibility::Everywhere && !is_default)
            .or_else(|| conventions::of_component(kind?, name).filter(|_| scope.is_none())),
        visibility,
        bases: base(file, trail.node(1)),
        spellings: Vec::from_iter(CLASSES.contains(&declaration).then(|| format!("visit{name}"))),
        is_registered: has_child(trail.node(1), "decorator") || has_child(trail.node(2), "decorator"),
        unpacks: unpacked(file, trail),
        ..Profile::default()
    }
}

/// `const { a } = require(…)` is an import, and unpacks nothing.
fn unpacked(file: &Parsed, trail: &Trail) -> Option<Unpacked> {
    let pattern = trail.find(|up| trail.kind(up) == "object_pattern")?;
    let declarator = Some(trail.node(pattern + 1)).filter(|it| it.kind() == "variable_declarator");
    match declarator {
        _ if trail.kind(0) != "shorthand_property_identifier_pattern" => None,
        Some(declarator) if is_required(file.text, declarator) => None,
        Some(declarator) if props::are_taken_by(file, declarator) => Some(Unpacked::Prop),
        _ => Some(Unpacked::Member),
    }
}

fn is_wrapped_definition(value: Node) -> bool {
    let is_wrapping = |node: &Node| {
        matches!(node.kind(), "parenthesized_expression" | "as_expression" | "satisfies_expression")
    };
    let mut layers =
        std::iter::successors(Some(value), |node| Some(*node).filter(is_wrapping)?.named_child(0));
    layers.any(|node| node.kind() == "class" || is_function(node))
}

/// In `export { a }` or `{ a }`, where other files can come to know it by its own name.
fn is_listed(file: &Parsed, offset: usize) -> bool {
    let trail = file.trail(offset);
    trail.kind(0) == "shorthand_property_identifier" || trail.kind(1) == "export_specifier"
}

/// Its top-level names are global.
fn is_script(file: &Parsed) -> bool {
    let root = file.tree.root_node();
    let is_declarations = file.path.to_string_lossy().to_lowercase().contains(".d.");
    is_declarations
        || !(has_child(root, "import_statement")
            || has_child(root, "export_statement")
            || ["require(", "exports"].iter().any(|sign| file.text.contains(sign)))
}

/// `at` leads to the name, with its quotes if it has any.
fn owner(file: &Parsed, trail: &Trail, at: usize) -> Option<Owner> {
    let is_assigned =
        trail.field(0) == "property" && trail.kind(2) == "assignment_expression" && trail.field(1) == "left";
    let is_named = matches!(trail.field(at), "name" | "key");
    if (is_assigned || trail.field(0) != "property")
        && let Some(class) = own_constructor(file, trail)
    {
        return Some(constructor(file, class));
    }
    let class =
        || trail.find(|up| CLASSES.contains(&trail.kind(up))).map(|up| of_class(file, trail.node(up)));
    match (trail.kind(at + 1), trail.kind(at + 2)) {
        ("member_expression", _) => {
            class().filter(|_| is_assigned && trail.child(1, "object").is_some_and(|it| it.kind() == "this"))
        }
        ("required_parameter" | "optional_parameter", _) => {
            class().filter(|_| trail.field(0) == "pattern" && is_parameter_property(trail.node(1)))
        }
        ("object", _) => Some(listed(file, trail.node(at + 1), None, OwnerKind::Literal)),
        (_, "object") if is_named => Some(listed(file, trail.node(at + 2), None, OwnerKind::Literal)),
        (_, "class_body") if is_named => class(),
        ("enum_body", _) | ("enum_assignment", _) if is_named => {
            let body = trail.find(|up| trail.kind(up) == "enum_body")?;
            Some(listed(file, trail.node(body), trail.child(body + 1, "name"), OwnerKind::Nominal))
        }
        (_, "interface_body" | "object_type") if is_named => {
            let holder = trail.node(at + 3);
            let name = holder.child_by_field_name("name").filter(|_| holder.kind().ends_with("_declaration"));
            let is_open = has_child(holder, "extends_type_clause") || holder.kind() == "intersection_type";
            Some(Owner { is_open, ..listed(file, trail.node(at + 2), name, OwnerKind::Structural) })
        }
        _ => None,
    }
}

fn listed(file: &Parsed, body: Node, name: Option<Node>, kind: OwnerKind) -> Owner {
    let (mut members, mut required) = (Vec::new(), Vec::new());
    for member in body.named_children(&mut body.walk()) {
        let is_shorthand = member.kind() == "shorthand_property_identifier";
        let key = member.child_by_field_name("name").or(member.child_by_field_name("key"));
        if let Some(key) = key.or(is_shorthand.then_some(member)) {
            let key = file.text[name_range(key)].to_owned();
            required.extend((!has_child(member, "?")).then(|| key.clone()));
            members.push(key);
        }
    }
    Owner {
        position: file.start_of(name.unwrap_or(body)),
        name: name.map(|name| file.text_of(name).into()),
        kind,
        members,
        required,
        is_open: has_child(body, "spread_element"),
        is_data: kind != OwnerKind::Nominal,
        ..Owner::default()
    }
}

fn of_class(file: &Parsed, class: Node) -> Owner {
    let (name, body) =
        (class.child_by_field_name("name"), class.child_by_field_name("body").unwrap_or(class));
    let mut owner = listed(file, body, name, OwnerKind::Nominal);
    let declared = name.map(|name| file.outline.members_of(file.text, name.start_byte())).unwrap_or_default();
    owner.members.extend(declared.into_iter().map(String::from));
    let assigned = file.text_of(body).split("this.").skip(1);
    owner.members.extend(assigned.map(first_word));
    owner.members.sort_unstable();
    owner.members.dedup();
    owner.required = public_methods(file, body);
    owner.bases = base(file, class);
    owner.is_open = !owner.bases.is_empty();
    if is_mixin(file, class) {
        owner.kind = OwnerKind::Mixin;
    }
    owner.dispatches = dispatches(file.text_of(body));
    owner.is_data = FIELD_REFLECTION.iter().any(|sign| file.text_of(body).contains(sign));
    owner
}

fn dispatches(code: &str) -> bool {
    let indexes = ["this[", "this as any)["].into_iter().flat_map(|sign| code.split(sign).skip(1));
    // A symbol is no name, and a string is judged by what it spells.
    let mut keys = indexes.map(|rest| rest.split(']').next().unwrap_or_default());
    keys.any(|key| {
        !key.contains(['\'', '"', '`']) && !key.contains("Symbol") && !key.contains(char::is_numeric)
    })
}

fn public_methods(file: &Parsed, body: Node) -> Vec<String> {
    let mut cursor = body.walk();
    let methods = body.named_children(&mut cursor).filter(|member| member.kind().contains("method"));
    let names = methods
        .filter(|it| !file.text_of(*it).starts_with("private"))
        .map(|it| it.child_by_field_name("name"));
    let names = names.map(|name| file.text_of(name)).filter(|name| !name.starts_with(['#', '_', '[']));
    names.filter(|name| !is_implicit(name)).map(String::from).collect()
}

fn extended(class: Node) -> Option<Node> {
    let heritage = class.named_children(&mut class.walk()).find(|child| child.kind() == "class_heritage");
    heritage?.named_child(0)?.child_by_field_name("value")
}

fn is_mixin(file: &Parsed, class: Node) -> bool {
    let base = Word::new(file.text_of(extended(class)), SPELLING);
    let takes_base = |function: Node| {
        let parameters = ["parameters", "parameter"].map(|field| function.child_by_field_name(field));
        parameters.into_iter().any(|it| base.matches(file.text_of(it)).next().is_some())
    };
    extended(class).is_some() && ancestors(class).any(takes_base)
}

fn base(file: &Parsed, class: Node) -> Vec<Position> {
    let base = extended(class);
    // These look for no member but those that they declare.
    let base =
        base.filter(|base| !["Error", "TypeError", "Map", "Set", "Array"].contains(&file.text_of(*base)));
    Vec::from_iter(base.map(|base| file.start_of(base.child_by_field_name("property").unwrap_or(base))))
}

fn constructor(file: &Parsed, class: Node) -> Owner {
    let name = file.text_of(class);
    let links = [
        format!("inherits({name},"),
        format!("setPrototypeOf({name}"),
        format!("{name}.prototype = Object.create("),
        format!("{name}.prototype = new "),
    ];
    let members = ["this.", ".prototype."].into_iter().flat_map(|holder| file.text.split(holder).skip(1));
    let mut members: Vec<_> = members.map(first_word).collect();
    members.sort_unstable();
    members.dedup();
    Owner {
        position: file.start_of(class),
        name: Some(name.into()),
        kind: OwnerKind::Constructor,
        members,
        required: file.text.split(&format!("{name}.prototype.")).skip(1).map(first_word).collect(),
        bases: Vec::new(),
        is_open: links.iter().any(|link| file.text.contains(link)),
        is_data: FIELD_REFLECTION.iter().any(|sign| file.text.contains(sign)),
        dispatches: dispatches(file.text),
        is_nested: false,
    }
}

fn first_word(text: &str) -> String {
    text[SPELLING.widen(text, 0..0)].to_owned()
}
