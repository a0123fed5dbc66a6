//! The scopes of JavaScript and TypeScript.

use super::{Access, Kind, Meaning, frame_of, scope_of};
use crate::source::Node;

const FRAMES: [&str; 9] = [
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
    "class_static_block",
    "field_definition",
    "public_field_definition",
];
const OTHER_SCOPES: [&str; 18] = [
    "for_statement",
    "for_in_statement",
    "catch_clause",
    "switch_body",
    "class",
    "class_declaration",
    "abstract_class_declaration",
    "interface_declaration",
    "type_alias_declaration",
    "function_type",
    "constructor_type",
    "call_signature",
    "construct_signature",
    "method_signature",
    "abstract_method_signature",
    "function_signature",
    "index_signature",
    "conditional_type",
];

pub fn is_frame(node: Node) -> bool {
    node.is(&FRAMES)
}

/// Whether a child lies in a scope that its parent opens.
pub fn encloses(child: Node, _: Node) -> bool {
    let parent = child.up();
    match parent.kind() {
        "statement_block" => !is_frame(parent.up()),
        _ if matches!(child.field(), "name" | "property" | "decorator") => {
            parent.is(&["function_expression", "generator_function", "class", "index_signature"])
        }
        _ => is_frame(parent) || parent.is(&OTHER_SCOPES),
    }
}

pub fn meaning(node: Node) -> Option<Meaning> {
    if !node.is(&[
        "identifier",
        "type_identifier",
        "shorthand_property_identifier",
        "shorthand_property_identifier_pattern",
    ]) {
        return None;
    }
    let declares = |kind| Some((Access::Write, Some((kind, scope_of(node)))));
    let variable = |keyword, access| match keyword {
        "var" => Some((access, Some((Kind::Var, var_scope(node))))),
        "let" => declares(Kind::Let),
        _ => declares(Kind::Const),
    };
    let target = node.lineage().find(|&part| !is_in_pattern(part)).unwrap_or(node);
    let parent = target.up();
    match target.role() {
        ("variable_declarator", "name") => {
            let access = if parent.child("value").is_some() { Access::Write } else { Access::Mention };
            variable(parent.up().parts().next()?.text(), access)
        }
        ("for_in_statement", "left") => match parent.child("kind") {
            Some(keyword) => variable(keyword.text(), Access::Write),
            None => Some((Access::Write, None)),
        },
        ("assignment_expression", "left") => Some((Access::Write, None)),
        ("augmented_assignment_expression", "left") | ("update_expression", _) => {
            Some((Access::Update, None))
        }
        ("required_parameter" | "optional_parameter", "pattern")
        | ("formal_parameters", _)
        | ("arrow_function", "parameter")
        | ("index_signature", "name") => declares(Kind::Parameter),
        ("catch_clause", "parameter") => declares(Kind::Let),
        (
            "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "function_expression"
            | "generator_function",
            "name",
        ) => declares(Kind::Function),
        (
            "class"
            | "class_declaration"
            | "abstract_class_declaration"
            | "enum_declaration"
            | "internal_module"
            | "module",
            "name",
        ) => declares(Kind::Class),
        ("interface_declaration" | "type_alias_declaration", "name") => declares(Kind::Type),
        ("type_parameter" | "mapped_type_clause", "name") => declares(Kind::TypeParameter),
        ("infer_type", _) if parent.first() == Some(node) => declares(Kind::TypeParameter),
        ("import_alias", _) if parent.first() == Some(node) => declares(Kind::Import),
        ("import_specifier", "name") if parent.child("alias").is_some() => None,
        ("import_specifier" | "import_clause" | "namespace_import" | "import_require_clause", _) => {
            declares(Kind::Import)
        }
        ("export_specifier", field) if field == "alias" || parent.up().up().child("source").is_some() => None,
        ("jsx_opening_element" | "jsx_closing_element" | "jsx_self_closing_element", _)
            if node.text().starts_with(|c: char| c.is_ascii_lowercase()) =>
        {
            None
        }
        ("nested_type_identifier" | "required_parameter" | "optional_parameter", "name")
        | ("namespace_export" | "jsx_namespace_name", _) => None,
        _ => Some((Access::Read, None)),
    }
}

fn is_in_pattern(node: Node) -> bool {
    matches!(
        node.role(),
        (
            "object_pattern"
                | "array_pattern"
                | "rest_pattern"
                | "parenthesized_expression"
                | "non_null_expression",
            _
        ) | ("pair_pattern", "value")
            | ("assignment_pattern" | "object_assignment_pattern", "left")
    ) || (node.up().kind() == "as_expression" && node.up().first() == Some(node))
}

/// A namespace keeps its `var`s as a function does.
fn var_scope(node: Node) -> Node {
    let frame = frame_of(node);
    let namespace = node.inside(&["internal_module", "module"]).filter(|&namespace| frame.holds(namespace));
    namespace.and_then(|namespace| namespace.child("body")).unwrap_or(frame)
}
