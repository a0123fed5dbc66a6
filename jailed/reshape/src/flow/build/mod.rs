//! Walks a function in the order in which it runs. It may add a path, but never leaves one out.

mod control;

use super::{Event, Point, event_of};
use crate::Result;
use crate::scopes::{Kind, Scopes, Use, is_frame};
use crate::source::Node;

/// Each `finally` within another doubles its points.
const MAX_POINTS: usize = 1_000_000;

pub fn points<'s>(frame: Node<'s>, scopes: &Scopes<'s>) -> Result<Vec<Point<'s>>> {
    let mut builder =
        Builder { frame, scopes, points: Vec::new(), here: None, handler: None, targets: Vec::new() };
    builder.emit(frame, Event::Junction);
    if frame.is_root() {
        builder.block(frame);
    } else {
        for found in scopes.within(frame.ids()).iter().filter(|found| found.frame == frame) {
            if found.declares == Some(Kind::Parameter)
                || found.node.role() == (frame.kind(), "name") && found.node.up() == frame
            {
                builder.access(found);
            }
        }
        builder.field(frame, "body");
        builder.field(frame, "value");
    }
    if builder.points.len() > MAX_POINTS {
        refuse!("the function has over {MAX_POINTS} steps to follow");
    }
    Ok(builder.points)
}

struct Builder<'a, 's> {
    frame: Node<'s>,
    scopes: &'a Scopes<'s>,
    points: Vec<Point<'s>>,
    /// `None` in code that nothing reaches.
    here: Option<usize>,
    handler: Option<usize>,
    targets: Vec<Target<'s>>,
}

/// A statement that `break` or `continue` can mean.
struct Target<'s> {
    statement: Node<'s>,
    end: usize,
    again: usize,
}

impl<'s> Builder<'_, 's> {
    fn point(&mut self, node: Node<'s>, event: Event) -> usize {
        self.points.push(Point {
            node,
            event,
            next: Vec::new(),
            handler: self.handler,
            previous: Vec::new(),
        });
        self.points.len() - 1
    }

    fn junction(&mut self, node: Node<'s>) -> usize {
        self.point(node, Event::Junction)
    }

    fn may_go(&mut self, to: usize) {
        self.here.inspect(|&here| self.points[here].next.push(to));
    }

    fn go(&mut self, to: usize) {
        self.may_go(to);
        self.here = Some(to);
    }

    fn emit(&mut self, node: Node<'s>, event: Event) {
        let point = self.point(node, event);
        self.go(point);
    }

    fn access(&mut self, found: &Use<'s>) {
        let Some(variable) = found.variable else { return };
        if found.frame != self.frame {
            return self.emit(found.node, Event::Capture(variable));
        }
        if found.reads() {
            self.emit(found.node, Event::Read(variable));
        }
        if found.writes() {
            self.emit(found.node, Event::Write(variable));
        }
    }

    fn field(&mut self, node: Node<'s>, field: &str) {
        node.children().filter(|child| child.field() == field).for_each(|child| self.walk(child));
    }

    fn children(&mut self, node: Node<'s>) {
        node.children().for_each(|child| self.walk(child));
    }

    /// Code that may be passed over.
    fn maybe(&mut self, node: Node<'s>, walk: impl FnOnce(&mut Self)) {
        let end = self.junction(node);
        self.may_go(end);
        walk(self);
        self.go(end);
    }

    fn walk(&mut self, node: Node<'s>) {
        if self.points.len() > MAX_POINTS {
            return;
        }
        let is_statement = node.is_statement();
        if is_statement {
            self.emit(node, Event::Enter);
        }
        if let Some(found) = self.scopes.at(node) {
            self.access(found);
        } else if is_frame(node) {
            if !is_hoisted(node) {
                self.closure(node);
            }
        } else if !self.control(node) {
            self.evaluate(node);
        }
        if is_statement {
            self.emit(node, Event::Leave);
        }
    }

    fn closure(&mut self, node: Node<'s>) {
        let (writes, others): (Vec<_>, Vec<_>) = self
            .scopes
            .within(node.ids())
            .iter()
            .partition(|found| found.frame == self.frame && found.writes());
        others.into_iter().for_each(|found| self.access(found));
        if node.is(&["class_definition", "class_static_block"]) || node.up().kind() == "decorated_definition"
        {
            self.emit(node, Event::Effect);
        }
        writes.into_iter().for_each(|found| self.access(found));
    }

    fn block(&mut self, block: Node<'s>) {
        let declarations =
            block.children().map(|statement| statement.child("declaration").unwrap_or(statement));
        declarations.filter(|&node| is_hoisted(node)).for_each(|function| self.closure(function));
        self.children(block);
    }

    fn evaluate(&mut self, node: Node<'s>) {
        let operator = node.child_text("operator");
        let is_lazy = matches!(operator.trim_end_matches('='), "&&" | "||" | "??" | "and" | "or");
        match node.kind() {
            "assignment" | "variable_declarator" | "named_expression" => {
                ["right", "value", "type", "left", "name"]
                    .into_iter()
                    .for_each(|field| self.field(node, field));
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                self.maybe(node, |this| this.field(node, "right"));
                self.field(node, "left");
            }
            "assignment_expression" | "augmented_assignment_expression" | "augmented_assignment" => {
                self.assign(node, is_lazy)
            }
            "binary_expression" | "boolean_operator" if is_lazy => {
                self.field(node, "left");
                self.maybe(node, |this| this.field(node, "right"));
            }
            "comparison_operator" if node.children().count() > 2 => self.partly(node, 2),
            "call_expression" | "subscript_expression" if node.is_optional_chain() => self.partly(node, 1),
            "class_declaration" | "abstract_class_declaration" => {
                node.children().filter(|child| child.field() != "name").for_each(|child| self.walk(child));
                self.field(node, "name");
            }
            _ => self.children(node),
        }
        if let Some(event) = event_of(node) {
            self.emit(node, event);
        }
    }

    /// Only the first few children are sure to be evaluated.
    fn partly(&mut self, node: Node<'s>, sure: usize) {
        node.children().take(sure).for_each(|child| self.walk(child));
        self.maybe(node, |this| node.children().skip(sure).for_each(|child| this.walk(child)));
    }

    fn assign(&mut self, node: Node<'s>, is_lazy: bool) {
        let Some(left) = node.child("left") else { return };
        let is_member = left.is(&["member_expression", "subscript_expression", "attribute", "subscript"]);
        let found = self.scopes.at(left).filter(|found| found.reads());
        let variable = found.and_then(|found| found.variable);
        variable.inspect(|&variable| self.emit(left, Event::Read(variable)));
        if is_member {
            self.children(left);
            if node.kind() != "assignment_expression" {
                self.emit(left, Event::Load);
            }
        }
        let rest = |this: &mut Self| {
            this.field(node, "right");
            match variable {
                _ if is_member => this.emit(node, Event::Effect),
                Some(variable) => this.emit(left, Event::Write(variable)),
                None => this.walk(left),
            }
        };
        if is_lazy { self.maybe(node, rest) } else { rest(self) }
    }
}

fn is_hoisted(node: Node) -> bool {
    node.is(&["function_declaration", "generator_function_declaration"])
}
