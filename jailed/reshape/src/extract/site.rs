//! Where the new function can stand.

use super::selection::{Selection, Ties};
use crate::scopes::{Scopes, is_frame, receiver_frame, scope_of};
use crate::source::Node;
use crate::{Dialect, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Function,
    /// A method of the class. In Python it has the variable that names the receiver.
    Method {
        is_static: bool,
        receiver: Option<usize>,
    },
    /// An arrow function just before its call, which shares all that the range could see.
    Closure,
}

#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub form: Form,
    /// The statement or the member that it stands next to.
    pub anchor: Node<'s>,
    /// Python globals that the range assigns are returned, rather than declared `global`.
    pub returns_globals: bool,
}

impl<'s> Site<'s> {
    fn new(form: Form, anchor: Node<'s>) -> Self {
        Self { form, anchor, returns_globals: false }
    }

    /// Whether the variables of a scope around the range are visible here.
    pub fn sees(&self, scope: Node<'s>) -> bool {
        let own = scope_of(self.anchor);
        let is_class_level = own == scope && matches!(self.form, Form::Method { is_static: true, .. });
        scope.holds(own) && !is_class_level
    }
}

/// The best first.
pub fn sites<'s>(selection: &Selection<'s>, ties: &Ties<'s>, scopes: &Scopes<'s>) -> Result<Vec<Site<'s>>> {
    let (first, dialect) = (selection.first, selection.first.source.dialect);
    let mut sites = Vec::new();
    if ties.call.is_none() {
        sites.extend(if dialect == Dialect::Python {
            python_method(selection, ties, scopes)
        } else {
            script_method(selection, ties)
        });
    }
    if dialect == Dialect::Python && selection.frame.is_root() {
        sites.push(Site { returns_globals: true, ..Site::new(Form::Function, first.top_statement()) });
    }
    // TypeScript would need a type for `this`.
    if ties.class.or(ties.call).is_none() && !(ties.this && dialect == Dialect::TypeScript) {
        let is_anchor = |node: &Node| {
            let owner = node.up().up();
            let is_around = is_frame(owner) && owner != selection.frame && owner.kind() != "class_definition";
            node.is_statement() && (node.up().is_root() || (is_around && !owner.is_root()))
        };
        let anchors = Vec::from_iter(first.lineage().filter(is_anchor));
        sites.extend(anchors.into_iter().rev().map(|anchor| Site::new(Form::Function, anchor)));
    }
    if dialect != Dialect::Python && first.has_room_beside() {
        sites.push(Site::new(Form::Closure, first));
    }
    if sites.is_empty() {
        let tie = ties.class.or(ties.call).map_or("this", Node::text);
        refuse!("`{tie}` would mean something else in a new function. Leave it out of the range");
    }
    Ok(sites)
}

fn script_method<'s>(selection: &Selection<'s>, ties: &Ties) -> Option<Site<'s>> {
    let member = receiver_frame(selection.first);
    let is_static =
        member.kind() == "class_static_block" || member.has_token("static") || member.has_token("static get");
    let fits = (ties.this || ties.class.is_some()) && member.up().kind() == "class_body";
    fits.then_some(Site::new(Form::Method { is_static, receiver: None }, member))
}

fn python_method<'s>(selection: &Selection<'s>, ties: &Ties, scopes: &Scopes<'s>) -> Option<Site<'s>> {
    let method = selection.frame;
    let anchor = if method.up().kind() == "decorated_definition" { method.up() } else { method };
    let is_marked = |mark: &str| {
        anchor.children().any(|part| part.kind() == "decorator" && part.text().trim_end().ends_with(mark))
    };
    if anchor.up().up().kind() != "class_definition" || is_marked("staticmethod") {
        return None;
    }
    let parameter = method.child("parameters")?.first()?;
    let name = if parameter.kind() == "typed_parameter" { parameter.first()? } else { parameter };
    let receiver = scopes.at(name)?.variable?;
    let uses = &scopes.variables[receiver].uses;
    let is_needed = ties.class.is_some() || uses.iter().any(|found| selection.holds(found.node));
    let is_implicit =
        matches!(method.child_text("name"), "__new__" | "__init_subclass__" | "__class_getitem__");
    // These would run for the lookup of the new method itself.
    let intercepts = anchor.up().text().contains("def __getattribute__");
    let form = Form::Method { is_static: is_marked("classmethod") || is_implicit, receiver: Some(receiver) };
    (is_needed && !intercepts && uses.iter().filter(|found| found.writes()).count() == 1)
        .then_some(Site::new(form, anchor))
}
