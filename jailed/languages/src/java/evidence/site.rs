//! What a match in Java's code can stand for.

use std::collections::HashSet;

use messages::inspect::Role;
use messages::ledger::{Form, Receiver, Site, Usage, Variable};

use super::declaration::{Declaration, Kind, children, name_of, own_name, parameters};
use super::{locals, mentions};
use crate::evidence::Parsed;
use crate::java::roles::{above_dots, is_last};
use crate::syntax::{self, Trail, has_child};

pub fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    let components = components(file);
    for (offset, site) in sites {
        let trail = file.trail(*offset);
        if site.role == Role::Text {
            site.form = Form::Text(mentions::in_source(file, &trail, *offset));
        } else if trail.kind(0).ends_with("identifier") && !trail.in_error() {
            examine_name(file, &trail, site);
            // A record's component is a variable here, and a method elsewhere.
            let is_variable = matches!(site.usage, Some(Usage::Variable | Usage::Qualifier));
            site.usage.take_if(|_| is_variable && components.contains(file.text_of(trail.node(0))));
        }
    }
}

fn components<'a>(file: &Parsed<'a>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    if file.text.contains("record") {
        syntax::visit(&file.tree, (), |trail, ()| {
            if trail.kind(0) == "record_declaration" {
                names.extend(parameters(trail.node(0)).into_iter().map(|it| file.text_of(name_of(it))));
            }
            Some(())
        });
    }
    names
}

fn examine_name(file: &Parsed, trail: &Trail, site: &mut Site) {
    let mut local = None;
    site.usage = match Declaration::at(file.text, trail) {
        Some(own) => match own.kind {
            Kind::Local if trail.kind(0) == "type_identifier" => Some(Usage::Type),
            Kind::Local => {
                local = Some(trail.range().start);
                None
            }
            Kind::Type => Some(Usage::Type),
            Kind::Field | Kind::Constant => Some(Usage::Variable),
            Kind::Method => Some(Usage::Method(parameters(own.node).len())),
            Kind::Constructor | Kind::Element | Kind::Component => None,
        },
        None => usage(trail),
    };
    // After `case`, a name may be an enum's constant whatever else is in sight.
    if matches!(site.usage, Some(Usage::Variable | Usage::Qualifier))
        && site.role == Role::Name
        && trail.kind(1) != "switch_label"
    {
        local = locals::declaration_of(file.text, trail);
    }
    if let Some(declaration) = local {
        site.variable = Some(Variable { scope: declaration as u32 + 1, is_imported: false });
        site.usage = Some(Usage::Local);
    }
    // The server leads nowhere from the import of a method that has overloads, but its class tells whose it is.
    if site.role == Role::Import && has_child(trail.node(above_dots(trail)), "static") {
        let class = trail.child(1, "scope").map(|scope| scope.child_by_field_name("name").unwrap_or(scope));
        site.receiver = class.map(|class| Receiver::Named(file.start_of(class)));
    }
}

fn usage(trail: &Trail) -> Option<Usage> {
    let arguments = |up: usize| children(trail.child(up, "arguments")).len();
    if trail.kind(0) == "type_identifier" {
        let is_part = |up| matches!(trail.kind(up), "generic_type" | "scoped_type_identifier");
        let whole = (0..trail.len()).find(|&up| !is_part(up + 1))?;
        return match trail.kind(whole + 1) {
            "object_creation_expression" if own_name(trail.node(whole)) == trail.node(0) => {
                Some(Usage::Constructor(arguments(whole + 1)))
            }
            // The grammar cannot tell `a.b::c` from `a.B::c`, and `A::new` names a constructor.
            "method_reference" => None,
            // Nor can it always tell `(a) - b` from a cast.
            "cast_expression" if whole == 0 => None,
            _ => Some(Usage::Type),
        };
    }
    let above = above_dots(trail);
    Some(match (trail.kind(above), trail.field(above - 1)) {
        ("import_declaration", _) if is_last(trail) && has_child(trail.node(above), "static") => return None,
        (
            "import_declaration" | "uses_module_directive" | "provides_module_directive" | "record_pattern",
            _,
        )
        | ("annotation" | "marker_annotation", "name") => Usage::Type,
        ("method_invocation", "name") => Usage::Method(arguments(1)),
        ("element_value_pair", "key") => Usage::Method(0),
        ("method_reference", _) if trail.index(0) > 0 => Usage::AnyMethod,
        ("method_reference", _) if has_child(trail.node(1), "new") => return None,
        ("field_access", "field")
            if trail.kind(2) == "method_reference" && has_child(trail.node(2), "new") =>
        {
            return None;
        }
        ("method_reference", _) | (_, "object") => Usage::Qualifier,
        ("field_access", "field") if trail.field(1) == "object" || trail.kind(2) == "method_reference" => {
            Usage::Qualifier
        }
        _ => Usage::Variable,
    })
}
