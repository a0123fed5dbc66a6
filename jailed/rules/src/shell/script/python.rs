//! Python's syntax, as far as it moves data.

use std::rc::Rc;

use tree_sitter::Node;

use super::tree::{Entry, Expression, Function, Kind, Lowering, NOTHING, assign, at, children, member};
use crate::shell::escapes::decode_escapes;

pub(super) fn lower(it: &mut Lowering, node: Node) -> Kind {
    match node.kind() {
        "identifier" => Kind::Name(it.text(node).to_owned()),
        "string_content" => Kind::Text(decode_escapes(it.text(node))),
        "string_start" | "string_end" => Kind::Text(String::new()),
        "string" | "concatenated_string" => {
            let parts = it.all(node);
            it.string(parts)
        }
        "interpolation" => it.field(node, "expression").kind,
        "attribute" => member(it.field(node, "object"), it.field_text(node, "attribute")),
        "subscript" => Kind::Member(Box::new([it.field(node, "value"), it.field(node, "subscript")])),
        "call" => call(it, node),
        "binary_operator" | "boolean_operator" => it.binary(node),
        "comparison_operator" | "not_operator" => Kind::Block(it.all(node)),
        "conditional_expression" => {
            let mut parts = it.all(node);
            if parts.len() == 3 {
                let condition = parts.remove(1);
                parts.push(at(node, Kind::Block(vec![condition])));
            }
            Kind::Either(parts)
        }
        "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern" => {
            Kind::List(it.all(node))
        }
        "dictionary" => Kind::Map(children(node).into_iter().map(|child| entry(it, child)).collect()),
        "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
            let clauses = children(node).into_iter().skip(1).map(|clause| it.lower(clause)).collect();
            Kind::Either(vec![at(node, Kind::Block(clauses)), it.field(node, "body")])
        }
        "for_in_clause" => it.loop_head(node).kind,
        "for_statement" => {
            Kind::Branch(vec![it.loop_head(node), it.field(node, "body"), it.field(node, "alternative")])
        }
        "assignment" => {
            let declares = !it.outer_names.contains(it.field_text(node, "left"));
            assign(it.field(node, "left"), it.field(node, "right"), declares)
        }
        "augmented_assignment" => it.append(node),
        "named_expression" => assign(it.field(node, "name"), it.field(node, "value"), true),
        "as_pattern" => {
            let value = node.named_child(0).map_or(at(node, NOTHING), |value| it.lower(value));
            assign(it.field(node, "alias"), value, true)
        }
        "with_clause" => Kind::Block(it.all(node)),
        "global_statement" | "nonlocal_statement" => {
            let names: Vec<_> = children(node).into_iter().map(|name| it.text(name)).collect();
            it.outer_names.extend(names);
            NOTHING
        }
        "return_statement" | "yield" => Kind::Return(Box::new(at(node, Kind::Either(it.all(node))))),
        "lambda" => function(it, node),
        "function_definition" | "class_definition" => {
            let value = if node.kind() == "class_definition" { class(it, node) } else { function(it, node) };
            it.declare(node, it.field_text(node, "name"), value)
        }
        "decorated_definition" => {
            let (definition, decorators) = (it.field(node, "definition"), children(node));
            let decorators = decorators.into_iter().filter(|child| child.kind() == "decorator");
            let decorators = at(node, Kind::Block(decorators.map(|child| it.lower(child)).collect()));
            match definition.kind {
                Kind::Assign { parts, .. } => {
                    let [name, value] = *parts;
                    assign(name, at(node, Kind::Either(vec![value, decorators])), true)
                }
                _ => decorators.kind,
            }
        }
        "import_statement" | "import_from_statement" => import(it, node),
        "type" => NOTHING,
        _ => it.other(node),
    }
}

fn call(it: &mut Lowering, node: Node) -> Kind {
    let arguments = match node.child_by_field_name("arguments") {
        Some(list) if list.kind() == "argument_list" => children(list),
        generator => generator.into_iter().collect(),
    };
    let arguments = arguments.into_iter().map(|argument| entry(it, argument)).collect();
    it.call(node.child_by_field_name("function"), arguments)
}

fn entry(it: &mut Lowering, node: Node) -> Entry {
    match node.kind() {
        "keyword_argument" => (Some(it.field_text(node, "name").to_owned()), it.field(node, "value")),
        "pair" if node.child_by_field_name("key").is_some_and(|key| key.kind() == "string") => {
            (it.key(node), it.field(node, "value"))
        }
        _ => (None, it.lower(node)),
    }
}

fn function(it: &mut Lowering, node: Node) -> Kind {
    let mut listed = node.child_by_field_name("parameters").map(children).unwrap_or_default();
    // The class supplies these.
    listed.retain(|parameter| !matches!(it.text(*parameter), "self" | "cls" | "*" | "/"));
    let mut parameter = |node: Node| -> [Expression; 2] {
        let name = node.child_by_field_name("name").or(node.named_child(0)).unwrap_or(node);
        [it.lower(name), it.field(node, "value")]
    };
    let parameters = listed.into_iter().map(&mut parameter).collect();
    let body = it.field(node, "body");
    let body = if node.kind() == "lambda" { at(node, Kind::Return(Box::new(body))) } else { body };
    Kind::Function(Rc::new(Function { name: it.field_text(node, "name").to_owned(), parameters, body }))
}

fn class(it: &mut Lowering, node: Node) -> Kind {
    let base = node.child_by_field_name("superclasses").and_then(|list| list.named_child(0));
    let base = base.map_or(at(node, NOTHING), |base| it.lower(base));
    let statements = node.child_by_field_name("body").map(children).unwrap_or_default();
    let member = |statement: Node| {
        let inner = statement.named_child(0).filter(|_| statement.kind() == "expression_statement");
        match it.lower(inner.unwrap_or(statement)) {
            Expression { kind: Kind::Assign { parts, .. }, .. } => {
                let [target, value] = *parts;
                (if let Kind::Name(name) = target.kind { Some(name) } else { None }, value)
            }
            other => (None, other),
        }
    };
    Kind::Class(Box::new(base), statements.into_iter().map(member).collect())
}

fn import(it: &mut Lowering, node: Node) -> Kind {
    let from = it.field_text(node, "module_name");
    let bind = |imported: Node| {
        let alias = imported.child_by_field_name("alias").map(|alias| it.text(alias));
        let name = if alias.is_some() { it.field_text(imported, "name") } else { it.text(imported) };
        let (variable, value) = match alias {
            _ if !from.is_empty() => {
                (alias.unwrap_or(name), member(at(node, Kind::Import(from.to_owned())), name))
            }
            Some(alias) => (alias, Kind::Import(name.to_owned())),
            None => {
                let top = name.split('.').next().unwrap_or(name);
                (top, Kind::Import(top.to_owned()))
            }
        };
        at(node, it.declare(node, variable, value))
    };
    let mut bindings: Vec<_> = node.children_by_field_name("name", &mut node.walk()).map(bind).collect();
    if children(node).iter().any(|child| child.kind() == "wildcard_import") {
        bindings.push(at(node, it.declare(node, super::EVERYTHING, Kind::Import(from.to_owned()))));
    }
    Kind::Block(bindings)
}
