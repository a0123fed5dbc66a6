//! A component's variables that are its props too, and so are set by name from outside.

use messages::ledger::{Owner, OwnerKind, Profile, Sort};
use tree_sitter::Node;

use crate::evidence::Parsed;
use crate::syntax::{Trail, has_child};
use crate::typescript::components::{Kind, is_shorthand, script_around};

/// A prop's name, and whether it has a default.
type Prop<'a> = (Node<'a>, bool);

pub fn describe(file: &Parsed, trail: &Trail) -> Option<Profile> {
    if is_shorthand(file.text, trail) {
        return Some(of_shorthand(file, trail.node(0)));
    }
    let is_in_instance =
        |node: Node| script_around(file.text, node.start_byte()).is_some_and(|it| !it.contains("module"));
    let statement = trail.node(trail.len().checked_sub(2)?);
    let is_own = |(name, _): &Prop| name.start_byte() == trail.range().start;
    if Kind::of(file.path) != Some(Kind::Svelte)
        || !declared_by(file, statement).iter().any(is_own)
        || !is_in_instance(statement)
    {
        return None;
    }
    let root = file.tree.root_node();
    let props = Vec::from_iter(root.named_children(&mut root.walk()).flat_map(|it| declared_by(file, it)));
    let name = |(name, _): &Prop| file.text_of(*name).to_owned();
    let owner = Owner {
        position: file.start_of(props.first()?.0),
        name: None,
        kind: OwnerKind::Structural,
        members: props.iter().map(name).collect(),
        required: props.iter().filter(|(_, has_default)| !has_default).map(name).collect(),
        is_data: true,
        ..Owner::default()
    };
    let convention = match () {
        () if is_route(file) => Some("SvelteKit sets a route's props by their names"),
        () if file.text.contains("$$Props") => {
            Some("the component's `$$Props` must declare it under the same name")
        }
        () => None,
    };
    Some(Profile {
        sort: Sort::Key,
        owner: Some(owner),
        convention: convention.map(Into::into),
        ..Profile::default()
    })
}

/// Whether a declaration's value is all of its component's props, in Svelte, Astro or Vue.
pub fn are_taken_by(file: &Parsed, declarator: Node) -> bool {
    let value = file.text_of(declarator.child_by_field_name("value"));
    let rest = ["$props", "Astro.props", "defineProps"].iter().find_map(|start| value.strip_prefix(start));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['(', '<', ' ']))
}

/// Where no type tells whose prop it sets, it may be any component's, as the key of a literal may.
fn of_shorthand(file: &Parsed, name: Node) -> Profile {
    let members = vec![file.text_of(name).to_owned()];
    let owner = Owner {
        position: file.start_of(name),
        name: None,
        kind: OwnerKind::Literal,
        required: members.clone(),
        members,
        is_data: true,
        ..Owner::default()
    };
    Profile { sort: Sort::Key, owner: Some(owner), ..Profile::default() }
}

fn is_route(file: &Parsed) -> bool {
    file.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"+"))
}

/// `export let a`, and `let { a } = $props()` where no type declares `a`.
fn declared_by<'a>(file: &Parsed, statement: Node<'a>) -> Vec<Prop<'a>> {
    let exported =
        statement.child_by_field_name("declaration").filter(|_| statement.kind() == "export_statement");
    let declaration = exported.unwrap_or(statement);
    let is_typed = || statement.prev_sibling().is_some_and(|before| file.text_of(before).contains("@type"));
    let mut props = Vec::new();
    for declarator in
        declaration.named_children(&mut declaration.walk()).filter(|it| it.kind() == "variable_declarator")
    {
        let (Some(name), value) =
            (declarator.child_by_field_name("name"), declarator.child_by_field_name("value"))
        else {
            continue;
        };
        if exported.is_some() && !has_child(declaration, "const") {
            props.push((name, value.is_some()));
        } else if file.text_of(value) == "$props()"
            && !has_child(declarator, "type_annotation")
            && !is_typed()
            && !is_route(file)
        {
            let prop = |element: Node<'a>| {
                let key = element
                    .child_by_field_name("left")
                    .or(element.child_by_field_name("key"))
                    .unwrap_or(element);
                // Svelte passes `children` itself, so a rename is the variable's alone.
                (file.text_of(key) != "children").then(|| (key, file.text_of(element).contains('=')))
            };
            props.extend(
                name.named_children(&mut name.walk())
                    .filter(|it| it.kind() != "rest_pattern" && it.kind() != "comment")
                    .filter_map(prop),
            );
        }
    }
    props
}
