//! The scopes of Python.

use super::{Access, Kind, Meaning, frame_of, scope_of};
use crate::names::among;
use crate::source::{COMPREHENSIONS, Node};

const PATTERNS: [&str; 10] = [
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "tuple",
    "list",
    "list_splat",
    "expression_list",
    "parenthesized_expression",
];
/// These are done with a generator by the time that they return.
const CONSUMERS: &str = "all any dict extend frozenset join list max min next set sorted sum tuple update";

pub fn is_frame(node: Node) -> bool {
    if node.kind() == "generator_expression" {
        let callee = node.up().child_text("function").rsplit('.').next().unwrap_or_default();
        return !among(CONSUMERS, callee);
    }
    node.is(&["function_definition", "lambda", "class_definition"])
}

/// Whether a node beneath `child` lies in a scope that the child's parent opens.
pub fn encloses(child: Node, node: Node) -> bool {
    let parent = child.up();
    if parent.is(&COMPREHENSIONS) {
        let first_iterable = parent
            .children()
            .find(|clause| clause.kind() == "for_in_clause")
            .and_then(|clause| clause.child("right"));
        return !first_iterable.is_some_and(|iterable| iterable.holds(node));
    }
    if !parent.is(&["function_definition", "lambda", "class_definition"]) {
        return false;
    }
    match child.field() {
        "body" | "type_parameters" => true,
        // Defaults and annotations are evaluated outside.
        "parameters" => !node
            .lineage()
            .take_while(|&step| step != child)
            .any(|step| matches!(step.field(), "value" | "type")),
        _ => false,
    }
}

pub fn meaning(node: Node) -> Option<Meaning> {
    if node.kind() != "identifier" {
        return None;
    }
    let binds = |access, kind| Some((access, Some((kind, scope_of(node)))));
    let target = node.lineage().find(|part| !part.up().is(&PATTERNS)).unwrap_or(node);
    let parent = target.up();
    let is_first = || parent.first() == Some(target);
    match target.role() {
        ("attribute", "attribute")
        | ("keyword_argument", "name")
        | ("member_type" | "keyword_pattern", _) => None,
        ("assignment", "left") if parent.child("right").is_none() => binds(Access::Mention, Kind::Var),
        ("assignment" | "for_statement" | "for_in_clause", "left")
        | ("as_pattern_target" | "splat_pattern", _)
        | ("except_clause", "alias") => binds(Access::Write, Kind::Var),
        ("as_pattern", _) if !is_first() => binds(Access::Write, Kind::Var),
        ("augmented_assignment", "left") => binds(Access::Update, Kind::Var),
        ("delete_statement", _) => binds(Access::Delete, Kind::Var),
        ("named_expression", "name") => {
            let mut scope = scope_of(node);
            while scope.is(&COMPREHENSIONS) {
                scope = scope_of(scope);
            }
            Some((Access::Write, Some((Kind::Var, scope))))
        }
        ("parameters" | "lambda_parameters" | "typed_parameter", _)
        | ("default_parameter" | "typed_default_parameter", "name") => binds(Access::Write, Kind::Parameter),
        ("type", _) if parent.up().field() == "type_parameters" => binds(Access::Write, Kind::Parameter),
        ("type", _) if parent.role() == ("type_alias_statement", "left") => binds(Access::Write, Kind::Var),
        ("function_definition", "name") => binds(Access::Write, Kind::Function),
        ("class_definition", "name") => binds(Access::Write, Kind::Class),
        ("global_statement" | "nonlocal_statement", _) => Some((Access::Mention, None)),
        ("aliased_import", "alias") => binds(Access::Write, Kind::Import),
        ("dotted_name", _) if !is_first() => None,
        ("dotted_name", _) => match parent.role() {
            ("import_statement" | "import_from_statement", "name") => binds(Access::Write, Kind::Import),
            (
                "import_from_statement" | "future_import_statement" | "aliased_import" | "relative_import",
                _,
            ) => None,
            ("class_pattern", _) => Some((Access::Read, None)),
            _ if parent.text().contains('.') => Some((Access::Read, None)),
            _ => Some((Access::Write, Some((Kind::Var, frame_of(node))))),
        },
        _ => Some((Access::Read, None)),
    }
}
