//! What one node does, wherever it stands in the flow.

use super::Event;
use crate::source::{LOOPS, Node};

/// The statement that a `break` or `continue` means.
pub fn target_of(jump: Node) -> Option<Node> {
    if let Some(label) = jump.child("label") {
        let labeled = jump
            .lineage()
            .find(|node| node.kind() == "labeled_statement" && node.child_text("label") == label.text())?;
        return if jump.kind() == "break_statement" {
            Some(labeled)
        } else {
            labeled.descendants().find(|node| node.is(&LOOPS))
        };
    }
    let fits = |node: Node| {
        node.is(&LOOPS) || (node.kind() == "switch_statement" && jump.kind() == "break_statement")
    };
    jump.lineage().find(|part| part.field() == "body" && fits(part.up())).map(Node::up)
}

/// What a node does once its children are evaluated.
pub fn event_of(node: Node) -> Option<Event> {
    let is_stored = || {
        let target = node.lineage().find(|part| !part.up().kind().contains("pattern")).unwrap_or(node);
        matches!(
            target.role(),
            ("assignment" | "assignment_expression" | "for_statement" | "for_in_statement", "left")
                | ("update_expression", _)
        )
    };
    match node.kind() {
        "call"
        | "call_expression"
        | "new_expression"
        | "await"
        | "await_expression"
        | "yield"
        | "yield_expression"
        | "delete_statement"
        | "augmented_assignment"
        | "import_statement"
        | "import_from_statement"
        | "decorator" => Some(Event::Effect),
        "unary_expression" if node.child_text("operator") == "delete" => Some(Event::Effect),
        "member_expression" | "subscript_expression" | "attribute" | "subscript" => {
            Some(if is_stored() || node.runs_hidden_code() { Event::Effect } else { Event::Load })
        }
        "spread_element"
        | "list_splat"
        | "dictionary_splat"
        | "object_pattern"
        | "array_pattern"
        | "pattern_list"
        | "interpolation"
        | "template_substitution"
        | "binary_operator"
        | "comparison_operator" => Some(Event::Load),
        _ => None,
    }
}
