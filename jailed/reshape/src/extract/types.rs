//! The types of the new function's parameters, from annotations and from a server's hover.

use std::collections::HashMap;

use super::Extraction;
use super::site::{Form, Site};
use crate::names::{among, in_type};
use crate::scopes::{Kind, Use, Variable, scope_of};
use crate::{Dialect, Result};

/// A server's hover text, by the offset of the name.
pub type Hovers = HashMap<usize, String>;

/// Nobody would want a longer inferred type spelled out.
const MAX_TYPE_BYTES: usize = 200;
const PYTHON_TYPES: &str =
    "None bool bytearray bytes complex dict float frozenset int list object set str tuple type";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// As the checker knows the variable where the range starts.
    Narrowed,
    Declared,
    Untyped,
}

impl<'s> Extraction<'s> {
    /// Python gets annotations only where the function around the range has some.
    pub(super) fn is_typed(&self) -> bool {
        let frame = self.selection.frame;
        let is_annotated = || {
            frame.child("return_type").is_some()
                || frame
                    .child("parameters")
                    .is_some_and(|list| list.descendants().any(|part| part.kind() == "type"))
        };
        self.source.dialect == Dialect::TypeScript || (self.source.is_python() && is_annotated())
    }

    /// The offsets of a variable's declaration, and of the read that tells its narrowed type.
    pub(super) fn probes(&self, variable: &Variable<'s>) -> [usize; 2] {
        let declaration = variable.declaration.start();
        let read = self.inside(variable).next().filter(|_| !self.inside(variable).any(Use::writes));
        [declaration, read.map_or(declaration, |found| found.node.start())]
    }

    /// Adds the type parameters that the type needs.
    pub(super) fn type_of(
        &self,
        index: usize,
        site: &Site<'s>,
        (typing, hovers): (Typing, &Hovers),
        needed: &mut Vec<usize>,
    ) -> Result<Option<String>> {
        let variable = &self.scopes.variables[index];
        if typing == Typing::Untyped || !self.is_typed() {
            return Ok(None);
        }
        let [declared, narrowed] = self
            .probes(variable)
            .map(|offset| hovers.get(&offset).and_then(|hover| self.hovered_type(hover, variable.name)));
        let is_narrowed = typing == Typing::Narrowed && narrowed != declared;
        let written = variable.annotation().map(|annotation| {
            let holder = variable.declaration.up();
            match (
                holder.kind() == "optional_parameter",
                annotation.is(&["function_type", "conditional_type"]),
            ) {
                (false, _) => annotation.text().to_owned(),
                (true, false) => format!("{} | undefined", annotation.text()),
                (true, true) => format!("({}) | undefined", annotation.text()),
            }
        });
        // Python infers a type for each assignment, so the first one's may not hold here.
        let declared =
            declared.filter(|declared| !self.source.is_python() || Some(declared) == narrowed.as_ref());
        let choices = [narrowed.clone().filter(|_| is_narrowed), written, declared, narrowed];
        match choices.into_iter().flatten().find(|text| self.admits(text, site, needed)) {
            Some(text) if self.source.is_python() => Ok(self.deferred(text)),
            None if !self.source.is_python() => refuse!(
                "the type of `{}` cannot be written outside its function. Annotate its declaration",
                variable.name
            ),
            text => Ok(text),
        }
    }

    fn hovered_type(&self, hover: &str, name: &str) -> Option<String> {
        let code = hover
            .split("```")
            .nth(1)
            .and_then(|fenced| fenced.split_once('\n'))
            .map_or(hover, |(_, code)| code);
        let text = Vec::from_iter(code.split_whitespace()).join(" ");
        if self.source.is_python() {
            let is_known = |name: &&str| {
                among(PYTHON_TYPES, name)
                    || (*name != "Literal" && self.scopes.lookup(name, self.source.root()).is_some())
            };
            let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_[], |.".contains(c));
            return (is_plain && !text.is_empty() && in_type(&text).iter().all(is_known)).then_some(text);
        }
        let (label, text) = text.split_once(": ")?;
        let is_cut = text
            .match_indices("...")
            .any(|(at, _)| !text[at + 3..].starts_with(|c: char| c.is_alphabetic() || c == '_'));
        let is_of_name = label.trim_end_matches('?').rsplit([' ', '.']).next() == Some(name);
        // A type parameter is shown with its constraint.
        let text = text
            .split_once(" extends ")
            .filter(|(name, _)| !name.contains([' ', '<']) && !text.contains(" ? "))
            .map_or(text, |(name, _)| name);
        (is_of_name && !is_cut && text.len() <= MAX_TYPE_BYTES).then(|| text.replace("; }", " }"))
    }

    /// Whether a type means the same at the site, given some more type parameters.
    pub(super) fn admits(&self, text: &str, site: &Site<'s>, needed: &mut Vec<usize>) -> bool {
        let mut added = Vec::new();
        for name in in_type(text) {
            match self
                .scopes
                .lookup(name, scope_of(self.selection.first))
                .map(|index| (index, &self.scopes.variables[index]))
            {
                None if site.form == Form::Function && matches!(name, "this" | "Self") => return false,
                Some(_) if site.form == Form::Function && name == "Self" && self.source.is_python() => {
                    return false;
                }
                Some((_, variable))
                    if site.sees(variable.scope) && self.declared_here(variable).is_none() => {}
                Some((index, variable)) if variable.kind == Kind::TypeParameter => added.push(index),
                Some(_) => return false,
                None => {}
            }
        }
        needed.extend(added);
        true
    }

    /// The declarations and the names of some type parameters, with those that they depend on.
    pub(super) fn generics(&self, mut needed: Vec<usize>, site: &Site<'s>) -> Result<[String; 2]> {
        let mut done = Vec::new();
        let declaration = |index: usize| {
            let parameter = self.scopes.variables[index].declaration.up();
            let constraint = parameter
                .child("constraint")
                .map_or(String::new(), |constraint| format!(" {}", constraint.text()));
            format!("{}{constraint}", parameter.child_text("name"))
        };
        while let Some(index) = needed.pop() {
            if !done.contains(&index) {
                done.push(index);
                if !self.admits(&declaration(index), site, &mut needed) {
                    refuse!(
                        "the type parameter `{}` depends on a local type",
                        self.scopes.variables[index].name
                    );
                }
            }
        }
        done.sort_unstable();
        let list = |items: Vec<String>| {
            if items.is_empty() { String::new() } else { format!("<{}>", items.join(", ")) }
        };
        let names = done.iter().map(|&index| self.scopes.variables[index].name.to_owned()).collect();
        Ok([list(done.into_iter().map(declaration).collect()), list(names)])
    }

    /// Python evaluates an annotation at the `def`, when its names may not exist yet.
    fn deferred(&self, text: String) -> Option<String> {
        let is_builtin =
            !text.contains(['"', '\'', '|']) && in_type(&text).iter().all(|name| among(PYTHON_TYPES, name));
        if self.source.has_lazy_annotations() || is_builtin || text.starts_with(['"', '\'']) {
            return Some(text);
        }
        let quote = self.source.quote().unwrap_or('"');
        (!text.contains(['"', '\'', '\n', '\r'])).then(|| format!("{quote}{text}{quote}"))
    }
}
