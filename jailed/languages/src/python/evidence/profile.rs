//! What a Python declaration is, and how far it can be seen.

use messages::ledger::{Owner, OwnerKind, Profile, Sort, Visibility};
use protocol::Position;
use tree_sitter::Node;

use super::conventions::{self, Decorators};
use super::site::keyword_function;
use super::variables::{Bindings, binds, is_target_at, parameter_list};
use super::{is_mangled, is_special};
use crate::evidence::Parsed;
use crate::python::prefilter::last_word;
use crate::python::receiver::{first_parameter, own_class};
use crate::syntax::{Trail, ancestors};

/// Bases that look for no member but those that they declare.
const MARKERS: &str = "object Generic Protocol ABC NamedTuple TypedDict Exception ValueError TypeError KeyError \
    RuntimeError Warning Enum IntEnum StrEnum dict list set tuple str int";
const RECORD_DECORATORS: [&str; 6] = ["dataclass", "define", "frozen", "mutable", "s", "attrs"];
const RECORD_BASES: [&str; 5] = ["NamedTuple", "TypedDict", "BaseModel", "BaseSettings", "Struct"];
const SELF_CONSTRUCTION: [&str; 5] = [".__init__", ".__new__", "cls", "type(self)", "__class__"];
/// The standard library calls these on whatever it is given.
const DUCK_METHODS: &str = "read readline readinto write writelines flush seek tell fileno isatty keys";

pub fn describe(file: &Parsed, trail: &Trail) -> Option<Profile> {
    let name = file.text_of(trail.node(0));
    let mut profile = if trail.field(0) == "attribute" {
        let class = own_class(file.text, trail, file.text_of(trail.child(1, "object")));
        member(file, trail, class.filter(|_| is_target_at(trail, 1))?)
    } else if binds(trail) {
        let bindings = Bindings::of(file, name);
        match bindings.scope(trail) {
            Some(scope) if scope.is_class => member(file, trail, scope.up),
            Some(scope) => local(file, trail, trail.node(scope.up)),
            None if bindings.is_global(trail) => top_level(file, trail),
            None => return None,
        }
    } else {
        return None;
    };
    if trail.field(0) == "name" && trail.kind(1).ends_with("_definition") {
        let definition = trail.node(1);
        profile.decorators = Decorators::of(file, definition).registering().map(Into::into).collect();
        profile.is_registered = !profile.decorators.is_empty();
        profile.bases = acting_bases(file, definition);
        profile.collects_keywords = collects_keywords(file, definition);
        profile.spreads_keywords =
            definition.kind() == "class_definition" && constructs_by_spreading(file, definition);
        profile.convention = profile.convention.or_else(|| conventions::of_decorated(file, definition));
    }
    Some(profile)
}

fn top_level(file: &Parsed, trail: &Trail) -> Profile {
    let name = file.text_of(trail.node(0));
    let sort = match trail.kind(1) {
        "function_definition" => Sort::Function,
        "class_definition" => Sort::Class,
        _ => Sort::Variable,
    };
    Profile {
        sort,
        convention: conventions::of_top_level(file.path, name, sort),
        spellings: conventions::spellings_of_class(file, trail),
        is_implicit: sort == Sort::Function && is_special(name),
        ..Profile::default()
    }
}

fn local(file: &Parsed, trail: &Trail, scope: Node) -> Profile {
    let visibility = Visibility::Within(file.start_of(scope)..file.position(scope.end_byte()));
    let mut profile = Profile { sort: Sort::Local, visibility, ..Profile::default() };
    if ["locals()", "vars()"].iter().any(|call| file.text_of(scope).contains(call)) {
        profile.convention = Some("its function hands its variables on, with `locals()`".into());
    }
    if let Some(list) = parameter_list(trail)
        && let Some(function) = keyword_function(file, trail, list)
    {
        profile.sort = Sort::Parameter;
        profile.function = Some(file.start_of(function));
        profile.taken = (!collects_keywords(file, scope)).then(|| parameter_names(file, trail.node(list)));
        profile.index = index_among(file, trail.node(list), trail.node(list - 1));
        profile.is_registered = Decorators::of(file, scope).registers();
        profile.convention =
            profile.convention.or_else(|| conventions::of_parameter(file, scope, trail.node(0)));
    }
    profile
}

fn parameter_names(file: &Parsed, list: Node) -> Vec<String> {
    let name = |parameter| file.text_of(parameter).split([':', '=']).next().unwrap_or_default().trim().into();
    list.named_children(&mut list.walk()).map(name).collect()
}

fn index_among(file: &Parsed, list: Node, parameter: Node) -> Option<usize> {
    let mut cursor = list.walk();
    let earlier = list.named_children(&mut cursor).take_while(|other| *other != parameter);
    let earlier: Vec<_> = earlier.filter(|it| !it.is_extra()).map(|it| file.text_of(it)).collect();
    let takes_an_argument = |text: &&&str| !matches!(text.split(':').next(), Some("self" | "cls" | "/"));
    let is_keyword_only = earlier.iter().any(|text| text.starts_with('*'));
    (!is_keyword_only).then(|| earlier.iter().filter(takes_an_argument).count())
}

/// `up` leads to the class.
fn member(file: &Parsed, trail: &Trail, up: usize) -> Profile {
    let (name, class) = (file.text_of(trail.node(0)), trail.node(up));
    let owner = owner(file, class);
    let is_property =
        || Decorators::of(file, trail.node(1)).names().any(|it| it.ends_with("property") || it == "setter");
    let sort = match trail.kind(1) {
        "function_definition" if !is_property() => Sort::Method,
        _ if base_names(file, class).contains(&"TypedDict") => Sort::Key,
        _ => Sort::Field,
    };
    let class_name = file.text_of(class.child_by_field_name("name"));
    let mut spellings =
        Vec::from_iter(is_mangled(name).then(|| format!("_{}{name}", class_name.trim_start_matches('_'))));
    spellings.extend(conventions::spellings_of_field(file, trail, &owner));
    // argparse sets the attribute `dry_run` of any object from the option `--dry-run`.
    let has_option = sort == Sort::Field && name.trim_matches('_').contains('_') && !name.starts_with('_');
    spellings.extend(has_option.then(|| format!("--{}", name.replace('_', "-"))));
    Profile {
        sort,
        spellings,
        is_private: is_mangled(name),
        is_protected: name.starts_with('_') && !name.ends_with('_'),
        is_keyword: trail.field(0) == "left" && is_record(file, class),
        is_annotated: trail.field(0) == "left" && trail.child(1, "type").is_some() && !name.starts_with('_'),
        is_variant: trail.field(0) == "left" && is_enumeration(file, class),
        is_hook: conventions::is_hook(name),
        convention: conventions::of_member(file.path, name, class_name)
            .or_else(|| conventions::of_field(file, trail, &base_names(file, class))),
        is_implicit: is_special(name)
            || (sort == Sort::Method && DUCK_METHODS.split(' ').any(|it| it == name)),
        owner: Some(owner),
        ..Profile::default()
    }
}

/// The last name of each base, as `B` in `a.B[c]`.
pub fn bases(class: Node) -> Vec<Node> {
    let Some(list) = class.child_by_field_name("superclasses") else { return Vec::new() };
    let named = list
        .named_children(&mut list.walk())
        .filter(|base| base.kind() != "keyword_argument" && !base.is_extra())
        .collect::<Vec<_>>();
    named
        .into_iter()
        .map(|base| base.child_by_field_name("value").unwrap_or(base))
        .map(|base| base.child_by_field_name("attribute").unwrap_or(base))
        .collect()
}

fn acting_bases(file: &Parsed, class: Node) -> Vec<Position> {
    let acts = |base: &Node| !is_marker(file.text_of(*base));
    bases(class).into_iter().filter(acts).map(|base| file.start_of(base)).collect()
}

pub fn is_marker(base: &str) -> bool {
    MARKERS.split_whitespace().any(|marker| marker == base)
}

fn base_names<'a>(file: &Parsed<'a>, class: Node) -> Vec<&'a str> {
    bases(class).into_iter().map(|base| file.text_of(base)).collect()
}

pub fn definitions(class: Node) -> Vec<Node> {
    let Some(body) = class.child_by_field_name("body") else { return Vec::new() };
    let statements = body.named_children(&mut body.walk()).collect::<Vec<_>>();
    statements
        .into_iter()
        .map(|statement| statement.child_by_field_name("definition").unwrap_or(statement))
        .collect()
}

fn constructor<'t>(file: &Parsed, class: Node<'t>) -> Option<Node<'t>> {
    let is_constructor =
        |method: &Node| matches!(file.text_of(method.child_by_field_name("name")), "__init__" | "__new__");
    definitions(class).into_iter().rfind(is_constructor)
}

fn is_record(file: &Parsed, class: Node) -> bool {
    constructor(file, class).is_none()
        && (Decorators::of(file, class).names().any(|name| RECORD_DECORATORS.contains(&name))
            || base_names(file, class).iter().any(|base| RECORD_BASES.contains(base)))
}

fn is_enumeration(file: &Parsed, class: Node) -> bool {
    base_names(file, class).iter().any(|base| ["Enum", "Flag"].iter().any(|it| base.ends_with(it)))
}

/// Whether a class handles its own fields by their names.
fn reflects_on_fields(file: &Parsed, class: Node) -> bool {
    let takes_own_object = |method: &str| {
        let mut calls =
            ["vars(", "setattr(", "getattr("].into_iter().flat_map(|call| method.split(call).skip(1));
        first_parameter(method).is_some_and(|own| calls.any(|arguments| arguments.starts_with(own)))
    };
    ["__dict__", "asdict("].iter().any(|sign| file.text_of(class).contains(sign))
        || definitions(class).into_iter().any(|method| takes_own_object(file.text_of(method)))
}

/// Where a string spells a name or a part of it, the ledger judges that string.
fn dispatches(class: &str) -> bool {
    let mut names = ["getattr(self,", "getattr(cls,"].into_iter().flat_map(|call| class.split(call).skip(1));
    names.any(|name| !name.trim_start().trim_start_matches('f').starts_with(['"', '\'']))
        || ["dir(self)", "dir(cls)", "getmembers(self", "getmembers(cls"]
            .iter()
            .any(|call| class.contains(call))
}

fn owner(file: &Parsed, class: Node) -> Owner {
    let (name, base_names) = (class.child_by_field_name("name").unwrap_or(class), base_names(file, class));
    let position = file.start_of(name);
    let members = file.outline.members_of(file.text, name.start_byte());
    let has_base = |wanted: &[&str]| base_names.iter().any(|base| wanted.contains(base));
    let kind = match () {
        () if has_base(&["Protocol", "TypedDict"]) => OwnerKind::Structural,
        () if has_base(&["type", "ABCMeta", "EnumMeta", "EnumType"]) => OwnerKind::Metaclass,
        () => OwnerKind::Nominal,
    };
    let bases = acting_bases(file, class);
    // A field that a call declares, such as `Column(…)`, is collected by a metaclass or a base.
    let declares_fields = || {
        let values =
            definitions(class).into_iter().filter_map(|it| it.named_child(0)?.child_by_field_name("right"));
        let mut callees = values.map(|value| last_word(file.text_of(value.child_by_field_name("function"))));
        callees.any(|callee| {
            callee.starts_with(char::is_uppercase) || callee.ends_with("column") || callee == "field"
        })
    };
    let is_data = is_record(file, class)
        || is_enumeration(file, class)
        || base_names.iter().any(|base| base.ends_with("Namespace"))
        || reflects_on_fields(file, class)
        || (!bases.is_empty() && declares_fields());
    let mut required = match kind {
        OwnerKind::Structural => members.clone(),
        _ => definitions(class).into_iter().map(|it| file.text_of(it.child_by_field_name("name"))).collect(),
    };
    required.retain(|member| match kind {
        OwnerKind::Structural => !matches!(*member, "__init__" | "__slots__"),
        _ => !member.is_empty() && !member.starts_with('_'),
    });
    Owner {
        position,
        name: Some(file.text_of(name).into()),
        kind,
        required: required.into_iter().map(Into::into).collect(),
        members: members.into_iter().map(Into::into).collect(),
        is_open: !bases.is_empty(),
        bases,
        is_data,
        dispatches: dispatches(file.text_of(class)),
        is_nested: ancestors(class)
            .find(|it| it.kind().ends_with("_definition") && it.kind() != "decorated_definition")
            .is_some_and(|it| it.kind() == "class_definition"),
    }
}

/// The name that callers use for the function so many steps up: its class's, if it is a constructor.
pub fn callable_name<'t>(file: &Parsed, trail: &Trail<'t>, function: usize) -> Option<Node<'t>> {
    let name = trail.child(function, "name")?;
    let class = (function + 2..function + 4).find(|&up| trail.kind(up) == "class_definition");
    match class.filter(|_| matches!(file.text_of(name), "__init__" | "__new__")) {
        Some(class) => trail.child(class, "name"),
        None => Some(name),
    }
}

fn collects_keywords(file: &Parsed, definition: Node) -> bool {
    let function = match definition.kind() {
        "class_definition" => match constructor(file, definition) {
            Some(constructor) => constructor,
            None => return !is_record(file, definition),
        },
        _ => definition,
    };
    file.text_of(function.child_by_field_name("parameters")).contains("**")
}

fn constructs_by_spreading(file: &Parsed, class: Node) -> bool {
    let text = file.text_of(class);
    text.match_indices("**").any(|(at, _)| {
        let trail = file.trail(class.start_byte() + at);
        let call = trail.find(|up| trail.kind(up) == "dictionary_splat").map(|up| trail.node(up + 2));
        let callee = call.and_then(|call| call.child_by_field_name("function"));
        SELF_CONSTRUCTION.iter().any(|ending| file.text_of(callee).ends_with(ending))
    })
}
