//! The object that a call such as `vars(row)` takes, as far as the syntax tells.

use protocol::Position;
use tree_sitter::Node;

use super::dumps::{MEMBERS, RECORD_MEMBERS};
use super::profile::bases;
use super::site::KEY_TAKERS;
use super::variables::{bindings_in, parameter_list};
use crate::evidence::Parsed;
use crate::python::prefilter::last_word;
use crate::python::receiver::own_class;
use crate::source::{Remembered, Source};
use crate::syntax::Trail;

/// What these return is no instance of a project's class.
const PLAIN_MAKERS: [&str; 5] = ["ModuleType", "import_module", "SimpleNamespace", "Namespace", "parse_args"];

#[derive(Clone)]
pub enum Object {
    Class(String),
    /// A method's own.
    Own {
        class: String,
        has_bases: bool,
    },
    Other {
        annotation: Option<String>,
        /// The function that takes it as a parameter, unless that is a method.
        handed_to: Option<String>,
        /// It is no instance of a project's class.
        is_plain: bool,
    },
}

/// They are the same whichever field is asked about, so each costs one parse.
pub fn objects(source: &Source, signs: &[Position]) -> Option<Vec<Option<Object>>> {
    source.derived(Remembered::default).at(signs, |signs| {
        let (file, _) = Parsed::of(source)?;
        Some(
            signs.iter().map(|&at| object(&file, &file.trail(file.outline.offset(file.text, at)?))).collect(),
        )
    })
}

fn object(file: &Parsed, trail: &Trail) -> Option<Object> {
    let object = dumped(file, trail)?;
    let name = file.text_of(object);
    if object.kind() == "identifier"
        && name.starts_with(char::is_uppercase)
        && name.contains(char::is_lowercase)
    {
        return Some(Object::Class(name.into()));
    }
    let name_of = |up: usize| file.text_of(trail.child(up, "name")).to_owned();
    if let Some(class) = own_class(file.text, trail, name) {
        return Some(Object::Own { class: name_of(class), has_bases: !bases(trail.node(class)).is_empty() });
    }
    let function = trail.find(|up| trail.kind(up) == "function_definition");
    let bindings = bindings_in(file, function.map_or(file.tree.root_node(), |up| trail.node(up)), name);
    let is_handed_in = bindings.iter().any(|binding| parameter_list(binding).is_some())
        && trail.find(|up| trail.kind(up) == "class_definition").is_none();
    let annotation = match (function, &bindings[..]) {
        (Some(_), [only]) => only.child(1, "type").map(|it| file.text_of(it).into()),
        _ => None,
    };
    let handed_to = function.filter(|_| is_handed_in).map(name_of);
    Some(Object::Other { annotation, handed_to, is_plain: is_made_plain(file, &bindings) })
}

/// The object whose fields a sign takes, or the sign itself where it is passed on as a function.
fn dumped<'t>(file: &Parsed, trail: &Trail<'t>) -> Option<Node<'t>> {
    let (sign, is_member) = (file.text_of(trail.node(0)), trail.field(0) == "attribute");
    let up = usize::from(is_member);
    let (object, whole) = match (trail.kind(up + 1), trail.field(up)) {
        _ if trail.kind(0) != "identifier" => return None,
        _ if MEMBERS.contains(&sign) || RECORD_MEMBERS.contains(&sign) => {
            (trail.child(1, "object").filter(|_| is_member)?, 1)
        }
        ("call", "function") => (trail.child(up + 1, "arguments")?.named_child(0)?, up + 1),
        ("keyword_argument", "value") | ("argument_list", _) => return Some(trail.node(0)),
        _ => return None,
    };
    // A key that is spelled out is a match of its own.
    let key = match (trail.kind(whole + 1), trail.field(whole)) {
        _ if !matches!(sign, "vars" | "__dict__") => None,
        ("attribute", "object") if file.text_of(trail.child(whole + 1, "attribute")) == "values" => {
            return None;
        }
        ("subscript", "value") => trail.child(whole + 1, "subscript"),
        ("comparison_operator", _) => trail.node(whole + 1).named_child(0),
        ("attribute", "object")
            if KEY_TAKERS.contains(&file.text_of(trail.child(whole + 1, "attribute"))) =>
        {
            trail.child(whole + 2, "arguments").and_then(|list| list.named_child(0))
        }
        _ => None,
    };
    (!key.is_some_and(is_literal)).then_some(object)
}

pub fn is_literal(node: Node) -> bool {
    node.kind() == "string" && !crate::syntax::has_child(node, "interpolation")
}

fn is_made_plain(file: &Parsed, bindings: &[Trail]) -> bool {
    let is_plain = |binding: &Trail| {
        let call =
            binding.child(1, "right").filter(|it| binding.kind(1) == "assignment" && it.kind() == "call");
        let maker = last_word(file.text_of(call.and_then(|call| call.child_by_field_name("function"))));
        PLAIN_MAKERS.contains(&maker) && !file.text_of(call).contains("namespace=")
    };
    !bindings.is_empty() && bindings.iter().all(is_plain)
}
