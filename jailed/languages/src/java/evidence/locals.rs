//! Finds the local variable that a name means. In Java, no local can hide another.

use tree_sitter::Node;

use super::declaration::{children, name_of, parameters};
use crate::syntax::Trail;

/// A block is read this far for each name, which keeps the work linear. The server is asked about the rest.
const MAX_STATEMENTS: usize = 500;

/// Where it is declared. `None` says nothing: the name may be a pattern's variable, or a local that a class
/// in between may hide with an inherited field.
pub fn declaration_of(text: &str, trail: &Trail) -> Option<usize> {
    let (name, at) = (&text[trail.range()], trail.range().start);
    let inside = (1..trail.len())
        .take_while(|&up| !trail.kind(up).ends_with("_body") || trail.kind(up) == "constructor_body");
    let mut names = inside.flat_map(|up| in_sight(trail.node(up), trail.field(up - 1), at));
    names.find(|own| own.start_byte() < at && text[own.byte_range()] == *name).map(|own| own.start_byte())
}

/// The names that a node declares for the child that fills one of its fields.
fn in_sight<'t>(scope: Node<'t>, field: &str, at: usize) -> Vec<Node<'t>> {
    let declared = match (scope.kind(), field) {
        ("block" | "constructor_body" | "switch_block_statement_group" | "for_statement", _) => {
            let mut cursor = scope.walk();
            let before =
                scope.named_children(&mut cursor).take(MAX_STATEMENTS).take_while(|it| it.start_byte() < at);
            let declarations = before.filter(|it| it.kind() == "local_variable_declaration");
            declarations
                .flat_map(|it| children(Some(it)))
                .filter(|it| it.kind() == "variable_declarator")
                .collect()
        }
        ("lambda_expression", "body") => match scope.child_by_field_name("parameters") {
            Some(only) if only.kind() == "identifier" => vec![only],
            list => children(list),
        },
        ("method_declaration" | "constructor_declaration", "body") => parameters(scope),
        ("enhanced_for_statement", "body") => vec![scope],
        ("catch_clause", "body") => Vec::from_iter(scope.named_child(0)),
        ("try_with_resources_statement", "body") => children(scope.child_by_field_name("resources")),
        _ => Vec::new(),
    };
    declared
        .into_iter()
        .filter_map(|it| if it.kind() == "identifier" { Some(it) } else { name_of(it) })
        .collect()
}
