//! Which TypeScript nodes declare a name that is neither a parameter nor a local variable.

use std::ops::Range;

use tree_sitter::Node;

use super::outline::{Context, name_range};
use super::tokens::Backward;
use crate::outline::{DeclarationId, Declared, Outline};
use crate::syntax::Trail;

/// Records what a node declares, if it is a declaration, as the container of all beneath it.
pub fn enter(outline: &mut Outline, text: &str, trail: &Trail, context: &mut Context) {
    let (kind, member) = match trail.kind(0) {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            ("function", false)
        }
        // The assignment has declared it.
        "function_expression"
            if trail.child(1, "left").is_some_and(|left| repeats_name(text, left, trail.node(0))) =>
        {
            return;
        }
        "function_expression" | "generator_function" => ("function", false),
        "class_declaration" | "abstract_class_declaration" | "class" => ("class", false),
        "interface_declaration" => ("interface", false),
        "type_alias_declaration" => (TYPE_ALIAS, false),
        "enum_declaration" => ("enum", false),
        "enum_assignment" => ("enummember", true),
        "internal_module" | "module" => ("namespace", false),
        "method_definition" if trail.kind(1) == "object" && context.local => return,
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            (method_kind(text, trail), true)
        }
        "public_field_definition" | "property_signature" => ("property", true),
        "pair" if !context.local && trail.child(0, "value").is_some_and(is_function) => ("method", true),
        "variable_declarator" if !context.local && !is_required(text, trail.node(0)) => {
            (variable_kind(trail), false)
        }
        "assignment_expression" if !context.local && trail.child(0, "right").is_some_and(is_function) => {
            let target = trail.child(0, "left").map_or("", |left| &text[left.byte_range()]);
            match target.rsplit_once('.') {
                Some(("exports" | "module.exports", _)) => ("function", false),
                Some(("module", _)) | None => return,
                Some(_) => ("method", true),
            }
        }
        _ => return,
    };
    let name = match trail.kind(0) {
        "pair" => trail.child(0, "key"),
        "assignment_expression" => {
            trail.child(0, "left").and_then(|left| left.child_by_field_name("property"))
        }
        _ => trail.child(0, "name"),
    };
    let Some(name) = name else { return };
    if member {
        qualify(outline, text, trail, context);
    }
    let mut declare = |name| {
        context.container = Some(outline.declare(Declared {
            name,
            extent: extent(trail),
            kind,
            member,
            container: context.container,
        }));
    };
    match name.kind() {
        "computed_property_name" | "object_pattern" | "array_pattern" => {}
        "nested_identifier" => segments(text, name.byte_range()).for_each(declare),
        _ => declare(name_range(name)),
    }
    if kind == "class" {
        context.class = context.container;
    }
}

/// Puts a member that is assigned, as in `A.prototype.b = …` or `A.prototype = { b() {} }`, beneath the
/// names of its receiver.
fn qualify(outline: &mut Outline, text: &str, trail: &Trail, context: &mut Context) {
    const MAX_NAMES: usize = 8;
    let mut receiver = match (trail.kind(0), trail.kind(1), trail.kind(2)) {
        ("assignment_expression", ..) => {
            trail.child(0, "left").and_then(|left| left.child_by_field_name("object"))
        }
        (_, "object", "assignment_expression") => trail.child(2, "left"),
        _ => return,
    };
    let mut names = Vec::new();
    while let Some(inner) =
        receiver.filter(|node| node.kind() == "member_expression" && names.len() < MAX_NAMES)
    {
        names.extend(inner.child_by_field_name("property"));
        receiver = inner.child_by_field_name("object");
    }
    // What a module exports goes by the module's name.
    let is_named = |first: &Node| {
        first.kind() == "identifier" && !matches!(&text[first.byte_range()], "module" | "exports")
    };
    let Some(first) = receiver.filter(is_named) else { return };
    for name in [first].into_iter().chain(names.into_iter().rev()).map(|name| name.byte_range()) {
        let container = context.container;
        context.container = Some(outline.declare(Declared {
            name: name.clone(),
            extent: name,
            kind: "",
            member: false,
            container,
        }));
    }
}

/// With the `export`, `declare` or `const` that belongs to this declaration alone.
fn extent(trail: &Trail) -> Range<usize> {
    let wraps = |up: &usize| match trail.kind(*up) {
        "lexical_declaration" | "variable_declaration" => trail.node(*up).named_child_count() == 1,
        kind => matches!(kind, "export_statement" | "ambient_declaration"),
    };
    trail.node((1..).take_while(wraps).last().unwrap_or(0)).byte_range()
}

/// LSP has no kind for a type alias. TypeScript's own server reports this one.
const TYPE_ALIAS: &str = "class";

/// Records a name that declares something with no node of its own.
pub fn name(outline: &mut Outline, text: &str, trail: &Trail, context: Context) {
    let mut declare = |kind, member, container: Option<DeclarationId>| {
        outline.declare(Declared {
            name: name_range(trail.node(0)),
            extent: trail.range(),
            kind,
            member,
            container,
        });
    };
    match (trail.kind(1), trail.field(0)) {
        ("enum_body", _) => declare("enummember", true, context.container),
        ("required_parameter" | "optional_parameter", "pattern") if is_parameter_property(trail.node(1)) => {
            declare("property", true, context.class);
        }
        // A declaration that did not parse still declares the name after its keyword.
        ("ERROR", _) => match Backward::new(text, trail.range().start).token() {
            Some("function") => declare("function", false, context.container),
            Some("class") => declare("class", false, context.container),
            Some("interface") => declare("interface", false, context.container),
            Some("enum") => declare("enum", false, context.container),
            Some("namespace") => declare("namespace", false, context.container),
            Some("type") => declare(TYPE_ALIAS, false, context.container),
            Some("const" | "let" | "var") if !context.local => declare("variable", false, context.container),
            _ => {}
        },
        ("variable_declarator", _) | ("pair_pattern", "key") => {}
        _ if context.pattern.is_some_and(|pattern| pattern.listed) => {
            declare("variable", false, context.container)
        }
        _ => {}
    }
}

/// Whether a variable's value is `require(…)`, a member of it or `await import(…)`, which makes it an import.
pub fn is_required(text: &str, declarator: Node) -> bool {
    let value = declarator.child_by_field_name("value");
    let awaited =
        value.filter(|value| value.kind() == "await_expression").and_then(|value| value.named_child(0));
    let call = value.and_then(|value| value.child_by_field_name("object")).or(awaited).or(value);
    call.and_then(|call| call.child_by_field_name("function"))
        .is_some_and(|f| matches!(&text[f.byte_range()], "require" | "import"))
}

fn method_kind(text: &str, trail: &Trail) -> &'static str {
    let node = trail.node(0);
    if node.children(&mut node.walk()).any(|child| matches!(child.kind(), "get" | "set")) {
        "property"
    } else if trail.child(0, "name").is_some_and(|name| &text[name.byte_range()] == "constructor") {
        "constructor"
    } else {
        "method"
    }
}

fn variable_kind(trail: &Trail) -> &'static str {
    if trail.child(0, "value").is_some_and(is_function) { "function" } else { "variable" }
}

/// As in `app.use = function use() {}`.
fn repeats_name(text: &str, target: Node, function: Node) -> bool {
    let spelled = |name: Option<Node>| name.map(|name| &text[name.byte_range()]);
    spelled(target.child_by_field_name("property")) == spelled(function.child_by_field_name("name"))
}

pub fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

pub fn is_parameter_property(parameter: Node) -> bool {
    (parameter.children(&mut parameter.walk()))
        .any(|child| matches!(child.kind(), "accessibility_modifier" | "override_modifier" | "readonly"))
}

/// The names in `a.b.c`.
fn segments(text: &str, dotted: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut next = dotted.start;
    text[dotted].split('.').map(move |segment| {
        let start = next + segment.len() - segment.trim_start().len();
        next += segment.len() + 1;
        start..start + segment.trim().len()
    })
}
