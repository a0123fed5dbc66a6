//! A declaration, with its modifiers and its class.

use tree_sitter::Node;

use crate::java::roles::declares;
use crate::syntax::{Trail, has_child};

/// Bases that declare no member.
const MARKERS: [&str; 4] = ["Serializable", "Cloneable", "RandomAccess", "Object"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Type,
    Method,
    Constructor,
    /// Of an annotation.
    Element,
    Field,
    /// Of an enum.
    Constant,
    /// Of a record.
    Component,
    /// A variable, a parameter or a type parameter.
    Local,
}

pub struct Declaration<'a> {
    pub text: &'a str,
    pub name: &'a str,
    pub kind: Kind,
    /// What holds its modifiers.
    pub node: Node<'a>,
    /// The nodes around it, from the inside out.
    pub around: Vec<Node<'a>>,
}

impl<'a> Declaration<'a> {
    pub fn at(text: &'a str, trail: &Trail<'a>) -> Option<Self> {
        if !trail.kind(0).ends_with("identifier") || !declares(trail) {
            return None;
        }
        let up = if trail.kind(1) == "variable_declarator" { 2 } else { 1 };
        let kind = match trail.kind(up) {
            "method_declaration" => Kind::Method,
            "constructor_declaration" | "compact_constructor_declaration" => Kind::Constructor,
            "annotation_type_element_declaration" => Kind::Element,
            "field_declaration" | "constant_declaration" => Kind::Field,
            "enum_constant" => Kind::Constant,
            "formal_parameter" | "spread_parameter" if trail.kind(up + 2) == "record_declaration" => {
                Kind::Component
            }
            _ if is_type(trail.node(up)) => Kind::Type,
            _ => Kind::Local,
        };
        let around = (up + 1..trail.len()).map(|up| trail.node(up)).collect();
        Some(Self { text, name: &text[trail.range()], kind, node: trail.node(up), around })
    }

    /// The class that it is in. One without a name is its `new` expression or its enum constant.
    pub fn owner(&self) -> Option<Node<'a>> {
        let mut pairs = self.around.windows(2);
        let body = pairs.find(|pair| is_type(pair[1]) || pair[0].kind() == "class_body");
        body.map(|pair| pair[1])
    }

    pub fn spelled(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    pub fn has(&self, modifier: &str) -> bool {
        has_modifier(self.node, modifier)
    }

    pub fn has_annotation(&self, name: &str) -> bool {
        annotations(self.text, self.node).iter().any(|(own, _)| *own == name)
    }

    fn is_in_interface(&self) -> bool {
        self.around.first().is_some_and(|it| matches!(it.kind(), "interface_body" | "annotation_type_body"))
    }

    pub fn is_static(&self) -> bool {
        self.has("static")
            || self.kind == Kind::Constant
            || (self.kind == Kind::Field && self.is_in_interface())
    }

    pub fn is_abstract(&self) -> bool {
        self.has("abstract") || (self.is_in_interface() && !self.has("static") && !self.has("private"))
    }

    /// Whether its own modifiers let other packages see it.
    pub fn is_public(&self) -> bool {
        self.has("public")
            || self.has("protected")
            || matches!(self.kind, Kind::Constant | Kind::Component)
            || (self.is_in_interface() && !self.has("private"))
    }

    /// Whether those of the classes around it do too.
    pub fn is_offered(&self) -> bool {
        let is_hidden = |pair: &[Node]| match pair[0].kind() {
            "block" | "object_creation_expression" => true,
            _ => {
                is_type(pair[0])
                    && pair[1].kind() != "interface_body"
                    && !(has_modifier(pair[0], "public") || has_modifier(pair[0], "protected"))
            }
        };
        self.is_public() && !self.around.windows(2).any(is_hidden)
    }
}

pub fn is_type(node: Node) -> bool {
    matches!(
        node.kind(),
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

pub fn children(node: Option<Node>) -> Vec<Node> {
    let Some(node) = node else { return Vec::new() };
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn modifiers(declaration: Node) -> Option<Node> {
    declaration.named_child(0).filter(|first| first.kind() == "modifiers")
}

pub fn has_modifier(declaration: Node, modifier: &str) -> bool {
    modifiers(declaration).is_some_and(|all| has_child(all, modifier))
}

/// Each by its own name, with its arguments as they are written.
pub fn annotations<'a>(text: &'a str, declaration: Node) -> Vec<(&'a str, &'a str)> {
    let read = |annotation: Node| {
        let name = text[annotation.child_by_field_name("name")?.byte_range()].rsplit('.').next()?;
        Some((name, annotation.child_by_field_name("arguments").map_or("", |it| &text[it.byte_range()])))
    };
    children(modifiers(declaration)).into_iter().filter_map(read).collect()
}

/// What a class's body declares.
pub fn members(class: Node) -> Vec<Node> {
    let mut members = children(class.child_by_field_name("body"));
    let after_constants = members.pop_if(|last| last.kind() == "enum_body_declarations");
    members.extend(children(after_constants));
    members
}

pub fn parameters(function: Node) -> Vec<Node> {
    let mut all = children(function.child_by_field_name("parameters"));
    all.retain(|parameter| parameter.kind() != "receiver_parameter");
    all
}

/// The name that a declaration gives, if it gives one.
pub fn name_of(declaration: Node) -> Option<Node> {
    let declarator = || children(Some(declaration)).into_iter().find(|it| it.kind() == "variable_declarator");
    declaration.child_by_field_name("name").or_else(|| declarator()?.child_by_field_name("name"))
}

/// The `C` of `a.B<T>.C<U>[]`.
pub fn own_name(mut of_type: Node) -> Node {
    loop {
        let inner = match of_type.kind() {
            "generic_type" | "array_type" => of_type.named_child(0),
            "scoped_type_identifier" | "annotated_type" => children(Some(of_type)).pop(),
            _ => None,
        };
        match inner {
            Some(inner) => of_type = inner,
            None => return of_type,
        }
    }
}

/// The names of all that a class extends or implements.
pub fn all_bases(class: Node) -> Vec<Node> {
    let listed = |clause: Node<'_>| matches!(clause.kind(), "super_interfaces" | "extends_interfaces");
    let mut types = children(class.child_by_field_name("superclass"));
    types.extend(class.child_by_field_name("type").filter(|_| class.kind() == "object_creation_expression"));
    for clause in children(Some(class)).into_iter().filter(|clause| listed(*clause)) {
        types.extend(children(children(Some(clause)).pop()));
    }
    types.into_iter().map(own_name).collect()
}

pub fn bases<'t>(text: &str, class: Node<'t>) -> Vec<Node<'t>> {
    let mut bases = all_bases(class);
    bases.retain(|base| !MARKERS.contains(&&text[base.byte_range()]));
    bases
}
