//! What a Java declaration is.

use messages::ledger::{Owner, OwnerKind, Profile, Signature, Sort, Visibility};
use tree_sitter::Node;

use super::declaration::{
    Declaration, Kind, bases, children, is_type, members, name_of, own_name, parameters,
};
use super::frameworks;
use crate::evidence::Parsed;
use crate::syntax::Trail;

pub fn describe(file: &Parsed, trail: &Trail) -> Option<Profile> {
    let own = Declaration::at(file.text, trail)?;
    let starts = |nodes: Vec<Node>| Vec::from_iter(nodes.into_iter().map(|node| file.start_of(node)));
    let mut tied = tied(&own);
    tied.retain(|name| *name != trail.node(0));
    let mut profile = Profile {
        convention: frameworks::convention(&own),
        spellings: frameworks::spellings(&own),
        ..Profile::default()
    };
    match own.kind {
        Kind::Local => {
            let canonical = "a record's constructor must name its parameters as the record does";
            profile.convention = profile.convention.or((!tied.is_empty()).then(|| canonical.into()));
            return Some(Profile {
                sort: Sort::Local,
                visibility: Visibility::Within(sight(file, &own)),
                ..profile
            });
        }
        Kind::Type => {
            profile.sort = Sort::Class;
            profile.bases = starts(bases(file.text, own.node));
            profile.qualifier = Some(qualifier(&own));
            profile.names_its_file =
                own.around.len() == 1 && file.path.file_stem().is_some_and(|it| it == own.name);
        }
        Kind::Method | Kind::Constructor | Kind::Element => profile.sort = Sort::Method,
        Kind::Field | Kind::Constant | Kind::Component => profile.sort = Sort::Field,
    }
    let class = own.owner();
    let has_accessors = frameworks::has_generated_namesakes(&own);
    let is_in_enum = class.is_some_and(|class| class.kind() == "enum_declaration");
    Some(Profile {
        is_private: own.has("private") && !has_accessors,
        is_variant: own.kind == Kind::Constant,
        // An enum's constants call its constructors, and `@A(1)` sets `value`.
        is_implicit: (own.kind == Kind::Constructor && is_in_enum)
            || (own.kind == Kind::Element && own.name == "value")
            || frameworks::is_read_by_the_runtime(&own),
        constructs: class
            .filter(|_| own.kind == Kind::Constructor)
            .and_then(name_of)
            .map(|it| file.start_of(it)),
        signature: match has_accessors {
            true => Some(Signature { is_variadic: true, ..Signature::default() }),
            false => signature(&own),
        },
        owner: class.filter(|_| own.kind != Kind::Type).map(|class| owner(file, &own, class)),
        tied: starts(tied),
        ..profile
    })
}

pub fn heir(trail: &Trail) -> Option<(usize, usize)> {
    let is_clause = |up| matches!(trail.kind(up), "superclass" | "super_interfaces" | "extends_interfaces");
    let class = trail.node(trail.find(is_clause)? + 1);
    let all = super::declaration::all_bases(class);
    all.contains(&trail.node(0)).then_some((name_of(class)?.start_byte(), all.len()))
}

fn owner(file: &Parsed, own: &Declaration, class: Node) -> Owner {
    let name = class.child_by_field_name("name").filter(|_| is_type(class));
    let mut bases = bases(file.text, class);
    if class.kind() == "enum_constant" {
        bases
            .extend(own.around.iter().find(|it| it.kind() == "enum_declaration").and_then(|it| name_of(*it)));
    }
    Owner {
        position: file.start_of(name.unwrap_or(class)),
        name: name.map(|name| own.spelled(name).into()),
        kind: OwnerKind::Nominal,
        members: Vec::new(),
        required: Vec::new(),
        bases: bases.into_iter().map(|base| file.start_of(base)).collect(),
        // No class stands in for another by its shape.
        is_open: true,
        dispatches: false,
        is_nested: false,
        is_data: match own.kind {
            Kind::Field => !own.is_static() && !own.has("transient"),
            Kind::Component => true,
            _ => frameworks::property(own).is_some(),
        },
    }
}

/// The member or class in which a local is declared, with its doc comment.
fn sight(file: &Parsed, own: &Declaration) -> std::ops::Range<protocol::Position> {
    let holds_members = |node: Node| {
        matches!(
            node.kind(),
            "class_body" | "interface_body" | "enum_body" | "enum_body_declarations" | "program"
        )
    };
    let member =
        own.around.windows(2).find(|pair| holds_members(pair[1])).map_or(file.tree.root_node(), |it| it[0]);
    let before = file.text[..member.start_byte()].trim_end();
    let comment = before.ends_with("*/").then(|| before.rfind("/**")).flatten();
    file.position(comment.unwrap_or(member.start_byte()))..file.position(member.end_byte())
}

fn qualifier(own: &Declaration) -> String {
    let root = own.around.last().copied();
    let package = children(root).into_iter().find(|it| it.kind() == "package_declaration");
    let outer = own.around.iter().rev().filter(|it| is_type(**it)).filter_map(|it| name_of(*it));
    Vec::from_iter(children(package).pop().into_iter().chain(outer).map(|it| own.spelled(it))).join(".")
}

fn signature(own: &Declaration) -> Option<Signature> {
    let function = match own.kind {
        // It has the record's components for parameters.
        Kind::Constructor if own.node.kind() == "compact_constructor_declaration" => own.owner()?,
        Kind::Method | Kind::Constructor | Kind::Element | Kind::Component => own.node,
        _ => return None,
    };
    let generic =
        own.around.iter().chain([&own.node]).filter_map(|it| it.child_by_field_name("type_parameters"));
    let variables = generic.flat_map(|list| children(Some(list))).flat_map(|it| children(Some(it)));
    let variables =
        Vec::from_iter(variables.filter(|it| it.kind() == "type_identifier").map(|it| own.spelled(it)));
    let types = Vec::from_iter(parameters(function).into_iter().map(|it| erased(own, it)));
    let is_variable = |name: &str| variables.contains(&name.trim_end_matches("[]"));
    let is_every_objects = match own.name {
        "toString" | "hashCode" | "clone" | "finalize" => types.is_empty(),
        name => name == "equals" && types == ["Object"],
    } && own.kind == Kind::Method;
    Some(Signature {
        // An override may take as a list what its original takes as an array.
        is_variadic: types.last().is_some_and(|last| last.ends_with("[]")),
        parameters: types.into_iter().map(|name| (!is_variable(&name)).then_some(name)).collect(),
        is_virtual: matches!(own.kind, Kind::Method | Kind::Component)
            && !own.is_static()
            && !own.has("private"),
        is_public: own.is_public(),
        is_abstract: own.is_abstract(),
        // On a record's accessor, the annotation only says that it is one.
        overrides: (own.has_annotation("Override") && tied(own).is_empty()) || is_every_objects,
    })
}

/// A parameter's type by its own name, with `[]` for each dimension.
fn erased(own: &Declaration, parameter: Node) -> String {
    let unnamed = || children(Some(parameter)).into_iter().find(|it| it.kind() != "modifiers");
    let Some(of_type) = parameter.child_by_field_name("type").or_else(unnamed) else { return String::new() };
    let brackets = [of_type, parameter].map(|it| it.child_by_field_name("dimensions"));
    let dimensions: usize =
        brackets.into_iter().flatten().map(|it| own.spelled(it).matches('[').count()).sum();
    own.spelled(own_name(of_type)).to_owned()
        + &"[]".repeat(dimensions + usize::from(parameter.kind() == "spread_parameter"))
}

/// The names that must be spelled alike: a class's and its constructors', or a record component's, its
/// accessor's and that of its parameter in the record's own constructor.
fn tied<'a>(own: &Declaration<'a>) -> Vec<Node<'a>> {
    let is_constructor = |member: &Node| member.kind().ends_with("constructor_declaration");
    if own.kind == Kind::Type {
        return members(own.node).into_iter().filter(is_constructor).filter_map(name_of).collect();
    }
    let Some(record) = own.owner().filter(|class| class.kind() == "record_declaration") else {
        return Vec::new();
    };
    let types = |function: Node| Vec::from_iter(parameters(function).into_iter().map(|it| erased(own, it)));
    let mut holders = parameters(record);
    holders.retain(|it| name_of(*it).is_some_and(|name| own.spelled(name) == own.name));
    if holders.is_empty() {
        return Vec::new();
    }
    for member in members(record) {
        match member.kind() {
            "method_declaration" if parameters(member).is_empty() => holders.push(member),
            "constructor_declaration" if types(member) == types(record) => holders.extend(parameters(member)),
            _ => {}
        }
    }
    let names = holders.iter().filter_map(|it| name_of(*it)).filter(|name| own.spelled(*name) == own.name);
    if holders.contains(&own.node) { names.collect() } else { Vec::new() }
}
