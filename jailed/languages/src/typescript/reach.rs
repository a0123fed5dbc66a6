//! What can reach a TypeScript declaration without naming it.

use std::path::Path;

use messages::usage::Reach;
use tree_sitter::{Node, Tree};

use super::project;
use crate::syntax::{ancestors, has_child, holds_outside};

const EFFECTS: [&str; 8] = [
    "call_expression",
    "new_expression",
    "await_expression",
    "assignment_expression",
    "augmented_assignment_expression",
    "update_expression",
    "class_static_block",
    "decorator",
];
/// What these hold runs later, if ever.
const DEFERRED: [&str; 4] =
    ["arrow_function", "function_expression", "generator_function", "method_definition"];

pub fn of(path: &Path, text: &str, tree: &Tree, names: &[usize]) -> Option<Vec<Option<Reach>>> {
    let exported =
        if project::Projects::default().is_published(path) { Reach::Published } else { Reach::Exported };
    let is_stub = path.file_stem()?.as_encoded_bytes().ends_with(b".d");
    let (evaluates, indexes_itself) =
        (text.contains("eval("), text.contains("this[") || text.contains("any)["));
    let reach = |&offset: &usize| {
        let name =
            tree.root_node().named_descendant_for_byte_range(offset, offset + 1).filter(|_| !is_stub)?;
        let declaration =
            name.parent().filter(|_| !ancestors(name).any(|outer| outer.kind() == "ambient_declaration"))?;
        let reach = match declaration.kind() {
            "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "class_declaration"
            | "abstract_class_declaration"
            | "interface_declaration"
            | "type_alias_declaration"
            | "enum_declaration"
            | "variable_declarator" => standalone(declaration, exported),
            "method_definition" | "public_field_definition" => {
                match member(declaration, name, text, exported)? {
                    Reach::Private if indexes_itself => Reach::Dynamic,
                    other => other,
                }
            }
            _ => return None,
        };
        Some(if reach == Reach::Private && (evaluates || declaration.has_error()) {
            Reach::Dynamic
        } else {
            reach
        })
    };
    Some(names.iter().map(reach).collect())
}

fn standalone(declaration: Node, exported: Reach) -> Reach {
    let is_variable = declaration.kind() == "variable_declarator";
    let statement = ancestors(declaration).nth(usize::from(is_variable));
    let is_function = declaration.kind().contains("function");
    if has_child(declaration, "decorator")
        || statement.is_some_and(|statement| has_child(statement, "decorator"))
    {
        Reach::EntryPoint
    } else if statement.is_some_and(|statement| statement.kind() == "export_statement") {
        exported
    } else if !is_function && holds_outside(declaration, &EFFECTS, &DEFERRED) {
        Reach::Effects
    } else {
        Reach::Private
    }
}

fn member(declaration: Node, name: Node, text: &str, exported: Reach) -> Option<Reach> {
    let class = declaration.parent().filter(|body| body.kind() == "class_body")?.parent()?;
    let spelled = &text[name.byte_range()];
    let is_private =
        spelled.starts_with('#') || text[declaration.start_byte()..name.start_byte()].contains("private");
    let is_decorated = has_child(declaration, "decorator")
        || declaration.prev_named_sibling().is_some_and(|before| before.kind() == "decorator");
    Some(match () {
        () if spelled == "constructor" => return None,
        () if is_decorated => Reach::EntryPoint,
        () if !is_private && has_child(class, "class_heritage") => Reach::Override,
        () if !is_private => exported,
        () if holds_outside(declaration, &EFFECTS, &DEFERRED) => Reach::Effects,
        () => Reach::Private,
    })
}
