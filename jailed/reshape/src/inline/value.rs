//! What evaluating an expression does, and what its result depends on.

use std::collections::HashSet;

use crate::Result;
use crate::flow::{Event, event_of};
use crate::names::among;
use crate::scopes::{Scopes, Use, Variable, frame_of, receiver_frame};
use crate::source::Node;

const ALLOCATIONS: [&str; 18] = [
    "slice",
    "object",
    "array",
    "regex",
    "class",
    "arrow_function",
    "function_expression",
    "generator_function",
    "jsx_element",
    "jsx_self_closing_element",
    "list",
    "dictionary",
    "set",
    "lambda",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
];
const OPERATIONS: [&str; 10] = [
    "binary_expression",
    "unary_expression",
    "template_substitution",
    "binary_operator",
    "unary_operator",
    "comparison_operator",
    "boolean_operator",
    "not_operator",
    "conditional_expression",
    "interpolation",
];
const PRIMITIVES: &str = "number string boolean bigint int float str bool bytes";
const MEASURES: &str = "len abs round isinstance Array.isArray";
const CONSTANT_HOLDERS: &str = "Math Number math";

pub struct Value<'s> {
    pub node: Node<'s>,
    /// The names in it that mean something outside it.
    pub operands: Vec<Use<'s>>,
    /// It may change things, as a call can.
    pub acts: bool,
    /// Each evaluation gives another object.
    pub allocates: bool,
    /// It depends on what objects hold.
    pub loads: bool,
    /// It divides or takes an element in Python, whose exceptions code commonly relies on.
    pub may_raise: bool,
    /// The variables that its operators work on. They pass for numbers or strings.
    pub presumed_plain: Vec<usize>,
    pub uses_receiver: bool,
}

impl<'s> Value<'s> {
    pub fn of(variable: &Variable<'s>, node: Node<'s>, scopes: &Scopes<'s>) -> Result<Self> {
        let is_outer =
            |found: &&Use| found.variable.is_none_or(|index| !node.holds(scopes.variables[index].scope));
        let operands = Vec::from_iter(scopes.within(node.ids()).iter().filter(is_outer).copied());
        let frame = frame_of(node);
        if let Some(write) = operands.iter().find(|found| found.writes() && found.frame == frame) {
            refuse!("the value assigns `{}`, which would happen at another time", write.node.text());
        }
        if shows_given_name(variable, node.without_parentheses()) {
            refuse!("the value takes its `name` from the variable, and would lose it");
        }
        let is_receiver = |part: Node| {
            !part.source.is_python()
                && part.is_token()
                && matches!(part.text(), "this" | "super" | "arguments" | "target")
                && part.role() != ("member_expression", "property")
        };
        let uses_receiver =
            node.descendants().any(|part| is_receiver(part) && !node.holds(receiver_frame(part)));
        let mut value = Self {
            node,
            operands,
            acts: false,
            allocates: false,
            loads: false,
            may_raise: false,
            presumed_plain: Vec::new(),
            uses_receiver,
        };
        for part in node.descendants().filter(|&part| frame_of(part) == frame) {
            value.allocates |= part.is(&ALLOCATIONS);
            value.loads |= part.kind() == "for_in_clause";
            let divides = part.kind() == "binary_operator"
                && ["/", "//", "%"].iter().any(|operator| part.has_token(operator))
                && !part.child("right").is_some_and(|divisor| divisor.is(&["integer", "float"]));
            value.may_raise |= divides || part.kind() == "subscript";
            if part.is(&OPERATIONS) {
                value.operate(part, scopes);
                continue;
            }
            if part.child("function").is_some_and(|callee| only_measures(callee, scopes)) {
                value.loads = true;
                continue;
            }
            value.acts |= event_of(part) == Some(Event::Effect)
                || part.is(&["assignment_expression", "augmented_assignment_expression"]);
            value.loads |= event_of(part) == Some(Event::Load) && !is_built_in_member(part);
        }

        // Python's `+` also joins lists.
        value.allocates |= node.without_parentheses().kind() == "binary_operator"
            && !value.presumed_plain.is_empty()
            && with_aliases(variable, scopes).into_iter().any(|holder| {
                is_object(holder) || (may_join_lists(node, scopes) && is_handed_on(holder, scopes))
            });
        Ok(value)
    }

    fn operate(&mut self, operation: Node<'s>, scopes: &Scopes<'s>) {
        let only_compares_identity = ["===", "!==", "&&", "||", "??", "!", "typeof", "void", "is", "is not"];
        self.acts |= operation.has_token("delete");
        if only_compares_identity.iter().any(|operator| operation.has_token(operator)) {
            return;
        }
        self.loads |= ["in", "not in", "instanceof"].iter().any(|operator| operation.has_token(operator));
        let operands = operation.children().map(Node::without_parentheses);
        for index in operands.filter_map(|operand| scopes.at(operand)?.variable) {
            let variable = &scopes.variables[index];
            if variable.annotation().is_some_and(|annotation| among(PRIMITIVES, annotation.text())) {
                continue;
            }
            if with_aliases(variable, scopes).into_iter().any(is_object) {
                self.loads = true;
                self.allocates |= operation.kind() == "binary_operator";
            } else if !is_literal(variable) {
                self.presumed_plain.push(index);
            }
        }
    }
}

pub fn is_built_in_member(member: Node) -> bool {
    among(CONSTANT_HOLDERS, member.child_text("object"))
}

/// A built-in whose result is a number or a truth value, and depends only on its arguments.
fn only_measures<'s>(callee: Node<'s>, scopes: &Scopes<'s>) -> bool {
    let is_global =
        scopes.at(callee.child("object").unwrap_or(callee)).is_some_and(|found| found.variable.is_none());
    is_global
        && (among(MEASURES, callee.text()) || (is_built_in_member(callee) && callee.text() != "Math.random"))
}

fn assigned<'s>(found: &Use<'s>) -> Option<Node<'s>> {
    found.node.up().assigned_value().filter(|_| found.writes())
}

/// JavaScript names a function or a class after its variable. Any instance of a class can tell that name.
fn shows_given_name(variable: &Variable, value: Node) -> bool {
    let is_read =
        |found: &Use| found.node.field() == "object" && found.node.up().child_text("property") == "name";
    let is_function = value.is(&["arrow_function", "function_expression", "generator_function"]);
    value.child("name").is_none()
        && (value.kind() == "class" || (is_function && variable.uses.iter().any(is_read)))
}

/// As `a + b` may, and `a + 1` cannot.
fn may_join_lists<'s>(value: Node<'s>, scopes: &Scopes<'s>) -> bool {
    let sum = value.without_parentheses();
    let is_unknown = |operand: Node<'s>| {
        let variable = scopes.at(operand).and_then(|found| found.variable);
        variable.is_some_and(|index| !is_literal(&scopes.variables[index]))
    };
    sum.has_token("+") && sum.children().all(is_unknown)
}

/// Whether a function that is no built-in takes the variable, and so may change what it holds.
fn is_handed_on<'s>(variable: &Variable<'s>, scopes: &Scopes<'s>) -> bool {
    let holder = |found: &Use<'s>| found.node.lineage().skip(1).find(|up| up.kind() != "keyword_argument");
    let lists = variable.uses.iter().filter_map(holder).filter(|up| up.kind() == "argument_list");
    let mut callees = lists.filter_map(|list| list.up().child("function"));
    callees.any(|callee| scopes.at(callee).is_none_or(|found| found.variable.is_some()))
}

/// A variable, and those that its value reaches by plain assignments.
fn with_aliases<'a, 's>(variable: &'a Variable<'s>, scopes: &'a Scopes<'s>) -> Vec<&'a Variable<'s>> {
    let alias = |found: &Use<'s>| {
        let target = match found.node.role() {
            ("assignment" | "assignment_expression", "right") => found.node.up().child("left"),
            ("variable_declarator", "value") => found.node.up().child("name"),
            _ => None,
        };
        scopes.at(target?)?.variable
    };
    let (mut holders, mut pending, mut seen) = (Vec::new(), vec![variable], HashSet::new());
    while let Some(holder) = pending.pop() {
        let new = holder.uses.iter().filter_map(alias).filter(|index| seen.insert(*index));
        pending.extend(new.map(|index| &scopes.variables[index]));
        holders.push(holder);
    }
    holders
}

fn is_literal(variable: &Variable) -> bool {
    let mut writes = variable.uses.iter().filter(|found| found.writes());
    writes.all(|found| {
        assigned(found)
            .is_some_and(|value| value.is(&["number", "integer", "float", "string", "template_string"]))
    })
}

/// Whether the code anywhere treats a variable as something with contents.
fn is_object(variable: &Variable) -> bool {
    let shows_it = |found: &Use| {
        matches!(
            found.node.role(),
            (_, "object")
                | ("subscript", "value")
                | ("for_statement" | "for_in_statement" | "for_in_clause", "right")
        ) || assigned(found).is_some_and(|value| value.is(&ALLOCATIONS) || value.kind() == "new_expression")
    };
    !is_literal(variable)
        && (variable.annotation().is_some_and(|annotation| !among(PRIMITIVES, annotation.text()))
            || variable.uses.iter().any(shows_it))
}
