//! What each name in Java's code is doing there.

use messages::inspect::Role;

use super::javadoc;
use crate::outline::Outline;
use crate::syntactic::mark_within;
use crate::syntax::Trail;

/// Returns whether it has marked the node.
pub fn mark(text: &str, trail: &Trail, outline: &mut Outline) -> bool {
    match trail.kind(0) {
        "identifier" | "type_identifier" => outline.mark(trail.range(), role(trail)),
        "block_comment" => {
            mark_within(outline, trail.range(), javadoc::links(text, trail.range()), Role::Link)
        }
        _ => return false,
    }
    true
}

/// How many steps up the dotted name ends that a name is part of. Longer ones are cut short.
pub fn above_dots(trail: &Trail) -> usize {
    const MAX_PARTS: usize = 64;
    (1..MAX_PARTS).find(|&up| trail.kind(up) != "scoped_identifier").unwrap_or(MAX_PARTS)
}

/// Whether a name is the last of its dotted name.
pub fn is_last(trail: &Trail) -> bool {
    trail.node(above_dots(trail) - 1).end_byte() == trail.range().end
}

fn role(trail: &Trail) -> Role {
    let above = above_dots(trail);
    match (trail.kind(above), trail.field(above - 1)) {
        ("package_declaration" | "module_declaration", _) | (_, "package" | "module" | "modules") => {
            return Role::NotASymbol;
        }
        ("import_declaration", _) if is_last(trail) => return Role::Import,
        _ => {}
    }
    match (trail.kind(1), trail.field(0)) {
        _ if declares(trail) => Role::Declaration,
        ("labeled_statement" | "break_statement" | "continue_statement", _) => Role::NotASymbol,
        ("method_invocation", "name") if trail.child(1, "object").is_some() => Role::Member,
        ("field_access", "field") | ("scoped_identifier", "name") => Role::Member,
        ("method_reference" | "scoped_type_identifier", _) if trail.index(0) > 0 => Role::Member,
        _ => Role::Name,
    }
}

pub fn declares(trail: &Trail) -> bool {
    match (trail.kind(1), trail.field(0)) {
        ("method_invocation" | "scoped_identifier" | "annotation" | "marker_annotation", _) => false,
        (_, "name") | ("lambda_expression", "parameters") | ("inferred_parameters", _) => true,
        ("type_parameter", _) => trail.kind(0) == "type_identifier",
        ("type_pattern" | "record_pattern_component", _) => trail.kind(0) == "identifier",
        _ => false,
    }
}
