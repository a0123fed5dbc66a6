//! Where a variable's value comes from, as far as its declaration tells.

use tree_sitter::Node;

use super::receiver::FUNCTIONS;
use crate::evidence::Parsed;
use crate::syntax::Trail;
use crate::words::Word;

#[derive(Clone, Copy)]
pub struct Origin<'t> {
    pub variable: Node<'t>,
    /// The block or function in which it can be seen.
    pub scope: Node<'t>,
    pub annotation: Option<Node<'t>>,
    pub value: Option<Node<'t>>,
    /// For the `b` of `{ a, ...b }`: that pattern. It holds what the pattern leaves of the value.
    pub pattern: Option<Node<'t>>,
}

impl<'t> Origin<'t> {
    /// Of a declarator or a parameter, so many steps up.
    pub fn of(trail: &Trail<'t>, up: usize) -> Option<Self> {
        let declared = match trail.kind(up) {
            "variable_declarator" => trail.child(up, "name")?,
            "required_parameter" | "optional_parameter" => trail.child(up, "pattern")?,
            _ => return None,
        };
        let pattern = Some(declared).filter(|it| it.kind() == "object_pattern");
        let variable = match pattern {
            Some(it) => {
                it.named_children(&mut it.walk()).find(|it| it.kind() == "rest_pattern")?.named_child(0)?
            }
            None => Some(declared).filter(|it| it.kind() == "identifier")?,
        };
        let is_scope =
            |kind: &str| FUNCTIONS.contains(&kind) || matches!(kind, "statement_block" | "program");
        let scope = trail.node(trail.find(|outer| outer > up && is_scope(trail.kind(outer)))?);
        let [annotation, value] = ["type", "value"].map(|field| trail.child(up, field));
        Some(Self { variable, scope, annotation, value, pattern })
    }

    /// Of the variable that a name uses.
    pub fn behind(file: &'t Parsed, name: Node) -> Option<Self> {
        let spelled = file.text_of(name);
        let may_declare =
            |at: &usize| file.text[at + spelled.len()..].trim_start().starts_with([':', '=', '?', '}']);
        let earlier = memchr::memmem::rfind_iter(&file.text.as_bytes()[..name.start_byte()], spelled);
        earlier.filter(may_declare).find_map(|at| {
            let trail = Some(file.trail(at)).filter(|it| file.text_of(it.node(0)) == spelled)?;
            let origin = Self::of(&trail, if trail.kind(1) == "rest_pattern" { 3 } else { 1 })?;
            (origin.variable == trail.node(0) && origin.scope.end_byte() >= name.end_byte()).then_some(origin)
        })
    }

    /// Whether a field of its value is still in it.
    pub fn keeps(&self, file: &Parsed, field: &Word) -> bool {
        field.matches(file.text_of(self.pattern)).next().is_none()
    }

    /// Whether it is declared to have all of one of some types, or to be a list of such.
    pub fn is_typed_as(&self, file: &Parsed, types: &[Word]) -> bool {
        let annotation = file.text_of(self.annotation);
        !["Pick<", "keyof ", "=>", "['", "[\""].iter().any(|sign| annotation.contains(sign))
            && types.iter().any(|name| name.matches(annotation).next().is_some())
    }
}
