//! Whether a value is the same, and does the same, where the variable is read.

use super::value::{Value, is_built_in_member};
use crate::Result;
use crate::flow::{Event, Flow, Point};
use crate::names::among;
use crate::scopes::{Kind, Scopes, Use};
use crate::source::Node;

/// Built-ins that change no object.
const HARMLESS: &str =
    "print len str repr int float bool abs round isinstance range console Math Number String Boolean";

pub struct Order<'a, 's> {
    pub flow: Flow<'s>,
    pub scopes: &'a Scopes<'s>,
    pub variable: usize,
    pub write: Use<'s>,
    pub value: &'a Value<'s>,
}

impl<'s> Order<'_, 's> {
    pub fn check(&self, read: &Use<'s>, reads: usize) -> Result<()> {
        let (flow, value, name) = (&self.flow, self.value, read.node.text());
        let (from, to) = (flow.of_use(&self.write), flow.of_use(read));
        let is_later = read.frame != self.write.frame;
        // A closure is made before the variable, but can run only after it.
        let is_sure = is_later
            && (self.scopes.variables[self.variable].kind != Kind::Var
                || self.write.node.up().up().up().is_root());
        if !is_sure && !flow.is_bound(self.variable, &to) {
            refuse!("line {} can run before `{name}` has its value", read.node.line());
        }
        let is_write = |point: &Point| point.event == Event::Write(self.variable);
        if value.acts || value.allocates {
            let what = if value.acts { "may have side effects" } else { "is a new object each time" };
            if reads > 1 {
                refuse!("the value of `{name}` {what}, and would be evaluated {reads} times");
            }
            if is_later || flow.after(&to, is_write).iter().any(|point| to.contains(point)) {
                refuse!("the value of `{name}` {what}, and line {} can run many times", read.node.line());
            }
        }
        if is_later {
            let is_unsettled = |operand: &Use| {
                let variable = operand.variable.map(|index| &self.scopes.variables[index]);
                variable.is_some_and(|variable| {
                    !variable.is_settled()
                        || (variable.kind == Kind::Var && variable.declaration.id > operand.node.id)
                })
            };
            if value.loads || value.operands.iter().any(is_unsettled) {
                refuse!(
                    "the function at line {} runs later, when the value of `{name}` may come out differently",
                    read.node.line()
                );
            }
            return Ok(());
        }
        let handler = |points: &[usize]| points.first().and_then(|&point| flow.points[point].handler);
        if (value.acts || value.loads || value.may_raise || !value.presumed_plain.is_empty())
            && handler(&from) != handler(&to)
        {
            refuse!(
                "an exception from the value of `{name}` would reach another handler at line {}",
                read.node.line()
            );
        }
        let earlier = flow.before(&to, is_write);
        let between =
            flow.after(&from, is_write).into_iter().filter(|point| earlier.binary_search(point).is_ok());
        let between =
            Vec::from_iter(between.map(|point| &flow.points[point]).filter(|point| !is_write(point)));
        if (value.acts || (value.may_raise && reads == 1))
            && (between.iter().any(|point| point.next.len() != 1)
                || flow.any(&from, |point| point.next.len() != 1))
        {
            refuse!(
                "the value of `{name}` may {}, and line {} does not always run",
                if value.acts { "have side effects" } else { "raise an exception" },
                read.node.line()
            );
        }
        match between.into_iter().find(|point| self.conflicts(point, read.node)) {
            Some(point) => {
                let shown =
                    point.node.text().lines().next().unwrap_or_default().chars().take(60).collect::<String>();
                refuse!(
                    "the value of `{name}` would be evaluated after `{shown}` at line {}, and their order may matter",
                    point.node.line()
                )
            }
            None => Ok(()),
        }
    }

    /// Whether the value's evaluation cannot move past a point.
    fn conflicts(&self, point: &Point<'s>, read: Node<'s>) -> bool {
        let value = self.value;
        let mut operands = value
            .operands
            .iter()
            .filter(|found| found.frame == self.write.frame)
            .filter_map(|found| found.variable);
        match point.event {
            Event::Write(index) => {
                let is_shared =
                    self.scopes.variables[index].uses.iter().any(|found| found.frame != self.write.frame);
                operands.any(|operand| operand == index)
                    || (value.acts && (is_shared || point.handler.is_some()))
            }
            Event::Read(index) => value.acts && self.is_volatile(index),
            Event::Load => {
                value.acts && !is_built_in_member(point.node) && !is_method_lookup(point.node, read)
            }
            Event::Effect if value.acts => true,
            Event::Effect if self.is_harmless(point.node) => false,
            Event::Effect => {
                let mut named =
                    self.scopes.within(point.node.ids()).iter().filter_map(|found| found.variable);
                value.loads
                    || operands.any(|index| self.is_volatile(index))
                    || named.any(|index| value.presumed_plain.contains(&index))
            }
            _ => false,
        }
    }

    /// Whether a call could assign the variable.
    fn is_volatile(&self, index: usize) -> bool {
        let writes = Vec::from_iter(self.scopes.variables[index].uses.iter().filter(|found| found.writes()));
        let home = self.scopes.variables[index].frame();
        writes.iter().any(|found| found.frame != home) || (home != self.write.frame && writes.len() > 1)
    }

    fn is_harmless(&self, call: Node<'s>) -> bool {
        let callee = call
            .child("function")
            .map(|callee| callee.child("object").filter(|_| !call.source.is_python()).unwrap_or(callee));
        callee
            .and_then(|callee| self.scopes.at(callee))
            .is_some_and(|found| found.variable.is_none() && among(HARMLESS, found.node.text()))
    }
}

/// `a.b` in `a.b(read)`. Code does not replace a method while it makes that method's argument.
fn is_method_lookup(member: Node, read: Node) -> bool {
    member.field() == "function" && member.up().holds(read) && member.is(&["member_expression", "attribute"])
}
