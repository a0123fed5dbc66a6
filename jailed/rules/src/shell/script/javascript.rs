//! The syntax of JavaScript and TypeScript, as far as it moves data.

use std::rc::Rc;

use tree_sitter::Node;

use super::tree::{Entry, Expression, Function, Kind, Lowering, NOTHING, assign, at, children, member};
use crate::shell::escapes::decode_escapes;

pub(super) fn lower(it: &mut Lowering, node: Node) -> Kind {
    match node.kind() {
        "identifier"
        | "this"
        | "import"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => Kind::Name(it.text(node).to_owned()),
        "string_fragment" | "property_identifier" => Kind::Text(it.text(node).to_owned()),
        "escape_sequence" => Kind::Text(decode_escapes(it.text(node))),
        "string" | "template_string" => {
            let parts = it.all(node);
            it.string(parts)
        }
        "member_expression" => member(it.field(node, "object"), it.field_text(node, "property")),
        "subscript_expression" => Kind::Member(Box::new([it.field(node, "object"), it.field(node, "index")])),
        "call_expression" | "new_expression" => {
            let arguments = match node.child_by_field_name("arguments") {
                Some(list) if list.kind() == "arguments" => children(list),
                template => template.into_iter().collect(),
            };
            let arguments = arguments.into_iter().map(|argument| (None, it.lower(argument))).collect();
            it.call(
                node.child_by_field_name("function").or(node.child_by_field_name("constructor")),
                arguments,
            )
        }
        "binary_expression" => it.binary(node),
        "unary_expression" => Kind::Block(it.all(node)),
        "ternary_expression" => {
            let condition = at(node, Kind::Block(vec![it.field(node, "condition")]));
            Kind::Either(vec![condition, it.field(node, "consequence"), it.field(node, "alternative")])
        }
        "array" | "array_pattern" => Kind::List(it.all(node)),
        "object" | "object_pattern" => Kind::Map(entries(it, Some(node))),
        "for_in_statement" => Kind::Branch(vec![it.loop_head(node), it.field(node, "body")]),
        "variable_declarator" => assign(it.field(node, "name"), it.field(node, "value"), true),
        "assignment_expression" => assign(it.field(node, "left"), it.field(node, "right"), false),
        "augmented_assignment_expression" => it.append(node),
        "assignment_pattern" => it.field(node, "left").kind,
        "return_statement" | "yield_expression" => {
            Kind::Return(Box::new(at(node, Kind::Either(it.all(node)))))
        }
        "arrow_function" | "function_expression" | "generator_function" | "method_definition" => {
            function(it, node)
        }
        "function_declaration" | "generator_function_declaration" => {
            let value = function(it, node);
            it.declare(node, it.field_text(node, "name"), value)
        }
        "class" | "class_declaration" | "abstract_class_declaration" => {
            let heritage = children(node).into_iter().find(|child| child.kind() == "class_heritage");
            let base = heritage.map_or(at(node, NOTHING), |base| it.lower(base));
            let class = Kind::Class(Box::new(base), entries(it, node.child_by_field_name("body")));
            it.declare(node, it.field_text(node, "name"), class)
        }
        "program" | "statement_block" => {
            // A function can be called above its declaration.
            let mut statements = children(node);
            let is_function = |node: Node| node.kind().ends_with("function_declaration");
            statements
                .sort_by_key(|node| !is_function(node.child_by_field_name("declaration").unwrap_or(*node)));
            Kind::Block(statements.into_iter().map(|statement| it.lower(statement)).collect())
        }
        "import_statement" => import(it, node),
        "export_statement" if node.child(1).is_some_and(|word| word.kind() == "default") => {
            let value = Kind::Either(it.all(node));
            it.declare(node, "exports", value)
        }
        "export_statement" | "lexical_declaration" | "variable_declaration" => Kind::Block(it.all(node)),
        "as_expression" | "satisfies_expression" | "extends_clause" => {
            node.named_child(0).map_or(NOTHING, |value| it.lower(value).kind)
        }
        "type_annotation" | "type_alias_declaration" | "interface_declaration" | "regex" => NOTHING,
        _ => it.other(node),
    }
}

fn entries(it: &mut Lowering, node: Option<Node>) -> Vec<Entry> {
    let entry = |node: Node| {
        let name = |field| Some(it.field_text(node, field).to_owned());
        match node.kind() {
            "pair" | "pair_pattern" => (it.key(node), it.field(node, "value")),
            "object_assignment_pattern" => (name("left"), it.field(node, "left")),
            "method_definition" => (name("name"), it.lower(node)),
            "field_definition" => (name("property"), it.field(node, "value")),
            "public_field_definition" => (name("name"), it.field(node, "value")),
            kind => (kind.starts_with("shorthand").then(|| it.text(node).to_owned()), it.lower(node)),
        }
    };
    node.map(children).unwrap_or_default().into_iter().map(entry).collect()
}

fn function(it: &mut Lowering, node: Node) -> Kind {
    let listed = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    let parameter = |node: Node| -> [Expression; 2] {
        match node.kind() {
            "required_parameter" | "optional_parameter" => {
                [it.field(node, "pattern"), it.field(node, "value")]
            }
            "assignment_pattern" => [it.field(node, "left"), it.field(node, "right")],
            _ => [it.lower(node), at(node, NOTHING)],
        }
    };
    let parameters = listed.into_iter().chain(node.child_by_field_name("parameter")).map(parameter).collect();
    // An arrow function's body may be its result.
    let body = at(node, Kind::Return(Box::new(it.field(node, "body"))));
    Kind::Function(Rc::new(Function { name: it.field_text(node, "name").to_owned(), parameters, body }))
}

fn import(it: &mut Lowering, node: Node) -> Kind {
    let Kind::Text(source) = it.field(node, "source").kind else { return NOTHING };
    let module = || Kind::Import(source.clone());
    let clauses =
        children(node).into_iter().filter(|child| child.kind() == "import_clause").flat_map(children);
    let imported =
        clauses.flat_map(|part| if part.kind() == "identifier" { vec![part] } else { children(part) });
    let bind = |imported: Node| match imported.child_by_field_name("name") {
        Some(name) => {
            let variable = it.text(imported.child_by_field_name("alias").unwrap_or(name));
            at(node, it.declare(node, variable, member(at(node, module()), it.text(name))))
        }
        None => at(node, it.declare(node, it.text(imported), module())),
    };
    Kind::Block(imported.map(bind).chain([at(node, module())]).collect())
}
