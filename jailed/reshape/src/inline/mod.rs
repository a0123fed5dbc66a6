//! Replaces each read of a variable with its value, and removes the variable.

mod order;
mod precedence;
mod value;

use value::Value;
pub(crate) use value::is_built_in_member;

use crate::flow::Flow;
use crate::scopes::{Access, Kind, Scopes, Use, Variable, receiver_frame, scope_of};
use crate::source::Node;
use crate::text::{Edit, edited, without_items};
use crate::{Findings, Result, Source, Weighed, weigh};

/// Each read costs a few passes over the function.
const MAX_READS: usize = 1000;
/// A method in one of these is still called on its object.
const WRAPPERS: [&str; 4] =
    ["parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression"];

#[derive(Debug, PartialEq, Eq)]
pub struct Inlined {
    pub text: String,
    pub reads: usize,
    /// Other files could use it without a word in this one.
    pub is_top_level: bool,
}

/// `offset` is where the variable's name starts, at its declaration or at a use.
pub fn inline(source: &mut Source, offset: usize, findings: &Findings) -> Result<Weighed<Inlined>> {
    let scopes = Scopes::of(source);
    let declared =
        scopes.variable_at(offset).map_or(offset, |index| scopes.variables[index].declaration.start());
    let suspects = source.suspects_around(declared, |_| true);
    weigh(source, suspects, findings, |source| plan(source, offset))
}

fn plan(source: &Source, offset: usize) -> Result<Inlined> {
    let scopes = Scopes::of(source);
    let Some(index) = scopes.variable_at(offset) else {
        refuse!(
            "the name at line {} is no variable of this file. Point at its declaration",
            source.line_of(offset)
        );
    };
    let variable = &scopes.variables[index];
    let (name, frame) = (variable.name, variable.frame());
    frame.must_parse()?;
    let (write, node) = definition(variable)?;
    if let Some(word) = scopes.reflection(frame) {
        refuse!("`{}` at line {} can reach `{name}` without naming it", word.text(), word.line());
    }
    let reads = Vec::from_iter(variable.uses.iter().filter(|found| found.node != write.node));
    match reads.len() {
        0 => refuse!("`{name}` is never read in this file, so there is nowhere to put its value"),
        1..=MAX_READS => {}
        _ => refuse!("`{name}` is read over {MAX_READS} times"),
    }
    let value = Value::of(variable, node, &scopes)?;
    let order = order::Order {
        flow: Flow::of(frame, &scopes)?,
        scopes: &scopes,
        variable: index,
        write,
        value: &value,
    };
    let mut edits = removal(write.node.up());
    for read in &reads {
        check_meaning(read, &value, &scopes)?;
        order.check(read, reads.len())?;
        edits.push(precedence::substitute(read.node, node)?);
    }
    Ok(Inlined {
        text: edited(&source.text, edits),
        reads: reads.len(),
        is_top_level: variable.scope.is_root(),
    })
}

/// The one assignment, and its value.
fn definition<'s>(variable: &Variable<'s>) -> Result<(Use<'s>, Node<'s>)> {
    let name = variable.name;
    if !matches!(variable.kind, Kind::Var | Kind::Let | Kind::Const)
        || variable.scope.kind() == "class_definition"
    {
        refuse!("`{name}` is no plain variable, but a parameter, an import, a member, a function or a type");
    }
    let mut writes = variable.uses.iter().filter(|found| found.access != Access::Read);
    let (Some(write), again) = (writes.next(), writes.next()) else { refuse!("`{name}` has no value") };
    if let Some(again) = again {
        refuse!(
            "`{name}` is assigned or declared again at line {}, so it has no one value",
            again.node.line()
        );
    }
    let holder = write.node.up();
    let value = holder.assigned_value().filter(|value| value.kind() != "assignment");
    let is_plain = matches!(write.node.role(), ("variable_declarator", "name") | ("assignment", "left"));
    if holder.up().up().kind() == "export_statement" {
        refuse!("`{name}` is exported. Remove the export first, if nothing uses it");
    }
    if holder.up().has_token("using") {
        refuse!("`{name}` is disposed of when its block ends, which its value alone would not be");
    }
    let is_listed = |list: Node| {
        list.child_text("left") == "__all__" && list.descendants().any(|part| part.text() == name)
    };
    if variable.scope.is_root() && variable.scope.children().filter_map(Node::first).any(is_listed) {
        refuse!("`{name}` is listed in `__all__`. Remove it from there first, if nothing uses it");
    }
    match value.filter(|_| is_plain && holder.up().is_statement() && write.frame == variable.frame()) {
        Some(value) => Ok((*write, value)),
        None => refuse!("line {} does not give `{name}` its value by a plain assignment", write.node.line()),
    }
}

/// Refuses where the value's text would mean something else.
fn check_meaning<'s>(read: &Use<'s>, value: &Value<'s>, scopes: &Scopes<'s>) -> Result<()> {
    let (node, name) = (read.node, read.node.text());
    let callee = node.lineage().find(|part| !part.up().is(&WRAPPERS)).unwrap_or(node);
    let is_member = value
        .node
        .descendants()
        .find(|part| !part.is(&WRAPPERS) && !part.kind().is_empty())
        .is_some_and(|core| core.is(&["member_expression", "subscript_expression"]));
    let reason = match node.role() {
        _ if value.node.holds(node) => "its own value uses it".into(),
        _ if read.is_in_type() => "a type names it".into(),
        ("export_specifier", _) => "it is exported".into(),
        ("dotted_name", _) => "a pattern names it".into(),
        ("jsx_opening_element" | "jsx_closing_element" | "jsx_self_closing_element", _) => {
            "it names an element".into()
        }
        _ if callee.role() == ("call_expression", "function")
            && (is_member || value.node.text() == "eval") =>
        {
            "the call would get another `this`".into()
        }
        _ if node.lineage().any(|part| part.kind() == "interpolation" && part.has_token("=")) => {
            "the f-string prints its name".into()
        }
        _ if value.uses_receiver && receiver_frame(node) != receiver_frame(value.node) => {
            "`this` or `arguments` is another there".into()
        }
        _ => {
            let is_shadowed = |operand: &&Use| {
                let meaning = |at: Node<'s>| scopes.lookup(operand.node.text(), scope_of(at));
                meaning(node) != meaning(value.node)
            };
            let Some(shadowed) = value.operands.iter().find(is_shadowed) else { return Ok(()) };
            format!("`{}` is another variable there", shadowed.node.text())
        }
    };
    refuse!("`{name}` cannot be replaced at line {}: {reason}", node.line())
}

fn removal(holder: Node) -> Vec<Edit> {
    let (source, statement) = (holder.source, holder.up());
    let declarators = Vec::from_iter(statement.children());
    if declarators.len() > 1 {
        return without_items(&declarators, |item| item == holder);
    }
    let bytes = statement.start()..statement.code_end();
    vec![match statement.up().kind() {
        "block" if statement.up().children().count() == 1 => (bytes, "pass".into()),
        "block" | "module" | "program" | "statement_block" | "switch_case" | "switch_default" => {
            source.removal(bytes)
        }
        _ => (bytes, "{}".into()),
    }]
}
