//! Writes the new function and its call in the file's own style.

use super::site::{Form, Site};
use super::traffic::Traffic;
use super::types::{Hovers, Typing};
use super::{Extracted, Extraction};
use crate::scopes::{Kind, Variable, is_frame};
use crate::source::Node;
use crate::text::{edited, insertion};
use crate::{Dialect, Result};

/// A longer signature gets a line for each parameter.
const MAX_LINE_BYTES: usize = 100;

/// The lines around the range's own, without indentation.
#[derive(Default)]
struct Parts {
    decorator: Option<&'static str>,
    /// What stands before and after the parameters.
    signature: [String; 2],
    parameters: Vec<String>,
    before: Vec<String>,
    after: Option<String>,
    close: Option<String>,
    call: Vec<String>,
}

impl<'s> Extraction<'s> {
    pub(super) fn render(
        &self,
        site: &Site<'s>,
        traffic: &Traffic,
        types: (Typing, &Hovers),
    ) -> Result<Extracted> {
        let (source, selection) = (self.source, &self.selection);
        let parts = if source.is_python() {
            self.python(site, traffic, types)?
        } else {
            self.script(site, traffic, types)?
        };
        if parts.call.len() > 1 && !selection.first.has_room_beside() {
            refuse!("the call needs two statements. Put braces around line {} first", selection.first.line());
        }
        let (newline, here) = (source.newline(), source.indent_at(selection.first.start()));
        let indent = source.indent_at(site.anchor.start());
        let function = self.function(&parts, indent);
        let mut call = parts.call.join(&format!("{newline}{here}"));
        let mut edits = Vec::new();
        match site.form {
            Form::Closure => call = format!("{}{newline}{here}{call}", function.trim_start()),
            // A Python function exists only once its `def` has run.
            Form::Function if source.is_python() => {
                let start =
                    source.line_start(source.start_with_comments(site.anchor).min(selection.bytes.start));
                let gap = newline.repeat(if indent.is_empty() { 3 } else { 2 });
                edits.push(insertion(start, function + &gap));
            }
            _ => {
                let mut end = source.end_with_comment(site.anchor).max(selection.bytes.end);
                if site.anchor.is(&["field_definition", "public_field_definition"])
                    && source.text[end..].starts_with(';')
                {
                    end += 1;
                }
                edits.push(insertion(end, format!("{newline}{newline}{function}")));
            }
        }
        let is_method = matches!(site.form, Form::Method { .. });
        let form = match site.form {
            Form::Method { .. } => "a method",
            Form::Function if site.anchor.up().is_root() => "a function",
            _ => "an inner function",
        };
        edits.push((source.line_start(selection.bytes.start)..selection.bytes.end, format!("{here}{call}")));
        Ok(Extracted { text: edited(&source.text, edits), form, is_method })
    }

    fn function(&self, parts: &Parts, indent: &str) -> String {
        let (source, selection) = (self.source, &self.selection);
        let (newline, inner) = (source.newline(), format!("{indent}{}", source.indent_step()));
        let [open, close] = &parts.signature;
        let mut signature = format!("{indent}{open}({}){close}", parts.parameters.join(", "));
        if signature.len() > MAX_LINE_BYTES && !parts.parameters.is_empty() {
            let list: String =
                parts.parameters.iter().map(|parameter| format!("{inner}{parameter},{newline}")).collect();
            signature = format!("{indent}{open}({newline}{list}{indent}){close}");
        }
        let from = source.indent_at(selection.first.start());
        let body = source.reindented(selection.bytes.clone(), selection.first.up(), from, &inner);
        let mut lines = Vec::from_iter(parts.decorator.map(|decorator| format!("{indent}{decorator}")));
        lines.push(signature);
        lines.extend(
            parts.before.iter().chain([&body]).chain(&parts.after).map(|line| format!("{inner}{line}")),
        );
        lines.extend(parts.close.iter().map(|close| format!("{indent}{close}")));
        lines.join(newline)
    }

    fn names(&self, variables: &[usize]) -> String {
        Vec::from_iter(variables.iter().map(|&index| self.scopes.variables[index].name)).join(", ")
    }

    fn typed(
        &self,
        variables: &[usize],
        site: &Site<'s>,
        types: (Typing, &Hovers),
        needed: &mut Vec<usize>,
    ) -> Result<Vec<String>> {
        let typed = |&index: &usize| {
            let name = self.scopes.variables[index].name;
            Ok(self
                .type_of(index, site, types, needed)?
                .map_or(name.to_owned(), |text| format!("{name}: {text}")))
        };
        variables.iter().map(typed).collect()
    }

    fn python(&self, site: &Site<'s>, traffic: &Traffic, types: (Typing, &Hovers)) -> Result<Parts> {
        let mut parts = Parts {
            parameters: self.typed(&traffic.inputs, site, types, &mut Vec::new())?,
            ..Parts::default()
        };
        let mut callee = self.name.to_owned();
        if let Form::Method { is_static, receiver: Some(receiver) } = site.form {
            let receiver = self.scopes.variables[receiver].name;
            callee = format!("{receiver}.{callee}");
            parts.parameters.insert(0, receiver.to_owned());
            parts.decorator = is_static.then_some("@classmethod");
        }
        let (asynchronous, wait) = if self.ties.awaits { ("async ", "await ") } else { ("", "") };
        let returns_nothing = traffic.outputs.is_empty() && !self.exits.is_empty();
        let result = if returns_nothing && self.is_typed() { " -> None" } else { "" };
        parts.signature = [format!("{asynchronous}def {}", self.name), format!("{result}:")];
        let (globals, others): (Vec<_>, Vec<_>) =
            traffic.shared.iter().partition(|&&index| self.scopes.variables[index].scope.is_root());
        for (keyword, variables) in [("global", globals), ("nonlocal", others)] {
            parts
                .before
                .extend((!variables.is_empty()).then(|| format!("{keyword} {}", self.names(&variables))));
        }
        let (call, outputs) =
            (format!("{wait}{callee}({})", self.names(&traffic.inputs)), self.names(&traffic.outputs));
        parts.after = (!outputs.is_empty()).then(|| format!("return {outputs}"));
        parts.call.push(match outputs.as_str() {
            "" if self.call_returns() => format!("return {call}"),
            "" => call,
            _ => format!("{outputs} = {call}"),
        });
        Ok(parts)
    }

    /// After a range that always throws, `return` tells a checker that the code ends there.
    fn call_returns(&self) -> bool {
        let frame = self.selection.frame;
        let may_return = !frame.is_root()
            && frame.kind() != "class_static_block"
            && !frame.descendants().any(|node| node.kind() == "yield");
        self.ties.returns.is_some() || (self.exits.is_empty() && may_return)
    }

    fn script(&self, site: &Site<'s>, traffic: &Traffic, types: (Typing, &Hovers)) -> Result<Parts> {
        let (name, end, is_typescript) =
            (self.name, self.source.semicolon(), self.source.dialect == Dialect::TypeScript);
        let mut needed = traffic.type_parameters.clone();
        let mut parts =
            Parts { parameters: self.typed(&traffic.inputs, site, types, &mut needed)?, ..Parts::default() };
        if site.form == Form::Function && is_strict(self.selection.first) && !is_strict(site.anchor) {
            let quote = self.source.quote().unwrap_or('"');
            parts.before.push(format!("{quote}use strict{quote}{end}"));
        }
        for &local in &traffic.locals {
            let declared = self.typed(&[local], site, (Typing::Declared, types.1), &mut needed)?;
            parts.before.push(format!("let {}{end}", declared.concat()));
        }
        let result = self
            .result_type(site, &mut needed)
            .filter(|_| is_typescript)
            .map_or(String::new(), |text| format!(": {text}"));
        let [generics, type_arguments] = self.generics(needed, site)?;
        let (asynchronous, wait) = if self.ties.awaits { ("async ", "await ") } else { ("", "") };
        let mut arguments = self.names(&traffic.inputs);
        let mut callee = format!("{name}{type_arguments}");
        parts.close = Some("}".into());
        parts.signature = match site.form {
            Form::Function => {
                if self.ties.this {
                    callee += ".call";
                    arguments = format!("this, {arguments}").trim_end_matches(", ").into();
                }
                [format!("{asynchronous}function {name}{generics}"), format!("{result} {{")]
            }
            Form::Method { is_static, .. } => {
                callee = format!("this.{callee}");
                let modifiers = [(is_typescript, "private "), (is_static, "static ")]
                    .map(|(applies, word)| if applies { word } else { "" })
                    .concat();
                [format!("{modifiers}{asynchronous}{name}{generics}"), format!("{result} {{")]
            }
            Form::Closure => {
                parts.close = Some(format!("}}{end}"));
                [format!("const {name} = {asynchronous}"), format!("{result} => {{")]
            }
        };
        self.hand_back(format!("{wait}{callee}({arguments})"), traffic, &mut parts)?;
        Ok(parts)
    }

    /// The type that gave the range's `return` statements their context.
    fn result_type(&self, site: &Site<'s>, needed: &mut Vec<usize>) -> Option<String> {
        let frame = self.selection.frame;
        if self.exits.is_empty() && self.ties.returns.is_none() {
            return Some(if self.ties.awaits { "Promise<never>" } else { "never" }.into());
        }
        let annotation = frame
            .child("return_type")
            .filter(|annotation| annotation.kind() == "type_annotation")?
            .first()?;
        let fits = self.ties.returns.is_some()
            && frame.has_token("async") == self.ties.awaits
            && !frame.has_token("*");
        (fits && self.admits(annotation.text(), site, needed)).then(|| annotation.text().into())
    }

    fn hand_back(&self, call: String, traffic: &Traffic, parts: &mut Parts) -> Result<()> {
        let end = self.source.semicolon();
        let outputs = Vec::from_iter(traffic.outputs.iter().map(|&index| &self.scopes.variables[index]));
        let keyword = |variable: &Variable<'s>| {
            self.declared_here(variable).map(|kind| match kind {
                Kind::Var => "var ",
                Kind::Let => "let ",
                _ if variable.uses.iter().any(|found| found.writes() && found.declares.is_none()) => "let ",
                _ => "const ",
            })
        };
        let annotated =
            |variable: &Variable<'s>| match variable.annotation().filter(|_| keyword(variable).is_some()) {
                Some(annotation) => format!("{}: {}", variable.name, annotation.text()),
                None => variable.name.into(),
            };
        // An async function would wait for a promise that it returned bare.
        let is_bare = |variable: &Variable| {
            let is_awaited = |found: Node| {
                found.up().assigned_value().is_some_and(|value| value.kind() == "await_expression")
            };
            !self.ties.awaits
                || variable.uses.iter().filter(|found| found.writes()).all(|found| is_awaited(found.node))
        };
        if self.ties.awaits && outputs.iter().any(|variable| variable.name == "then") {
            refuse!("a result with `then` would pass for a promise. Rename that variable first");
        }
        let all = format!("{{ {} }}", self.names(&traffic.outputs));
        let (returned, call) = match outputs[..] {
            [] => (None, if self.call_returns() { format!("return {call}") } else { call }),
            [only] if is_bare(only) => {
                (Some(only.name), format!("{}{} = {call}", keyword(only).unwrap_or(""), annotated(only)))
            }
            _ if outputs.iter().all(|variable| keyword(variable).is_some()) => {
                let widest = ["var ", "let "]
                    .into_iter()
                    .find(|&wide| outputs.iter().any(|variable| keyword(variable) == Some(wide)));
                (Some(all.as_str()), format!("{}{all} = {call}", widest.unwrap_or("const ")))
            }
            _ => {
                for variable in &outputs {
                    let keyword = keyword(variable).map(|keyword| keyword.replace("const", "let"));
                    parts
                        .call
                        .extend(keyword.map(|keyword| format!("{keyword}{}{end}", annotated(variable))));
                }
                let before = self.source.text[..self.selection.bytes.start].trim_end();
                let is_sole_body = !self.selection.first.has_room_beside();
                let follows_end = !end.is_empty()
                    && (before.ends_with([';', '{', ':'])
                        || !parts.call.is_empty()
                        || self.follows_semicolon());
                (
                    Some(all.as_str()),
                    format!("{}({all} = {call})", if follows_end || is_sole_body { "" } else { ";" }),
                )
            }
        };
        parts.after = returned.map(|value| format!("return {value}{end}"));
        parts.call.push(call + end);
        Ok(())
    }

    /// Whether the statement before the range cannot run on into a `(`.
    fn follows_semicolon(&self) -> bool {
        let first = self.selection.first;
        let previous = first.up().children().take_while(|&statement| statement != first).last();
        previous.is_none_or(|previous| {
            previous.text().ends_with(';')
                || previous
                    .child("body")
                    .or(previous.child("consequence"))
                    .is_some_and(|body| body.text().ends_with('}'))
        })
    }
}

fn is_strict(statement: Node) -> bool {
    let says_so = |part: Node| {
        part.is(&["import_statement", "export_statement"])
            || (part.text().get(1..11) == Some("use strict") && part.is_prologue())
    };
    statement
        .lineage()
        .skip(1)
        .any(|node| node.kind() == "class_body" || (is_frame(node.up()) && node.children().any(says_so)))
}
