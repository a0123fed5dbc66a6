//! Walks a function in the order in which it runs. It may add a path, but never leaves one out.

use super::{Event, Point};
use crate::Result;
use crate::scopes::{Kind, Scopes, Use, is_frame};
use crate::source::Node;

/// Each `finally` within another doubles its points.
const MAX_POINTS: usize = 1_000_000;
/// A context manager is taken to swallow exceptions only if its name says so.
const SWALLOWERS: [&str; 5] = ["suppress", "raises", "ignore", "catch", "exitstack"];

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

/// The statement that a `break` or `continue` means.
pub fn target_of(jump: Node) -> Option<Node> {
    let loops = ["for_statement", "for_in_statement", "while_statement", "do_statement"];
    if let Some(label) = jump.child("label") {
        let labeled = jump
            .lineage()
            .find(|node| node.kind() == "labeled_statement" && node.child_text("label") == label.text())?;
        return if jump.kind() == "break_statement" {
            Some(labeled)
        } else {
            labeled.descendants().find(|node| node.is(&loops))
        };
    }
    let fits = |node: Node| {
        node.is(&loops) || (node.kind() == "switch_statement" && jump.kind() == "break_statement")
    };
    jump.lineage().find(|part| part.field() == "body" && fits(part.up())).map(Node::up)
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

    /// Returns whether the node decides what runs next.
    fn control(&mut self, node: Node<'s>) -> bool {
        match node.kind() {
            "statement_block" | "switch_case" | "switch_default" => self.block(node),
            "if_statement" | "ternary_expression" => self.branches(node),
            "conditional_expression" => {
                let (parts, end) = (Vec::from_iter(node.children()), self.junction(node));
                let [then, condition, otherwise] = parts[..] else { return false };
                self.walk(condition);
                let fork = self.here;
                for branch in [then, otherwise] {
                    self.here = fork;
                    self.walk(branch);
                    self.go(end);
                }
            }
            "for_statement" | "for_in_statement" | "while_statement" | "do_statement" => self.repeat(node),
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => self.comprehension(node),
            "switch_statement" | "match_statement" => self.cases(node),
            "try_statement" => self.attempt(node),
            "with_statement" => self.with(node),
            "labeled_statement" => {
                let end = self.junction(node);
                self.body(node, end, end);
                self.go(end);
            }
            "break_statement" | "continue_statement" => {
                let statement = target_of(node);
                if let Some(target) = self.targets.iter().rfind(|target| Some(target.statement) == statement)
                {
                    self.may_go(if node.kind() == "break_statement" { target.end } else { target.again });
                }
                self.here = None;
            }
            "return_statement" | "throw_statement" | "raise_statement" => {
                self.children(node);
                self.emit(node, Event::Junction);
                self.here = None;
            }
            "assert_statement" => self.maybe(node, |this| this.children(node)),
            _ => return false,
        }
        true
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

    fn branches(&mut self, node: Node<'s>) {
        let end = self.junction(node);
        for branch in [node].into_iter().chain(node.children().filter(|child| child.field() == "alternative"))
        {
            if branch != node && branch.kind() != "elif_clause" {
                self.walk(branch);
                continue;
            }
            self.field(branch, "condition");
            let fork = self.here;
            self.field(branch, "consequence");
            self.may_go(end);
            self.here = fork;
        }
        self.go(end);
    }

    fn body(&mut self, statement: Node<'s>, end: usize, again: usize) {
        self.targets.push(Target { statement, end, again });
        self.field(statement, "body");
        self.targets.pop();
    }

    fn repeat(&mut self, node: Node<'s>) {
        let [top, again, done, end] = [(); 4].map(|()| self.junction(node));
        self.field(node, "initializer");
        self.field(node, "right");
        self.go(top);
        let test = |this: &mut Self| {
            this.field(node, "condition");
            let condition = node.child("condition").map(|condition| condition.without_parentheses().text());
            if node.child("left").is_some() {
                this.emit(node, Event::Load);
            }
            if !matches!(condition, Some("true" | "True" | "1" | ";")) {
                this.may_go(done);
            }
        };
        if node.kind() != "do_statement" {
            test(self);
        }
        self.field(node, "left");
        self.body(node, end, again);
        self.go(again);
        self.field(node, "increment");
        if node.kind() == "do_statement" {
            test(self);
        }
        self.may_go(top);
        self.here = Some(done);
        self.field(node, "alternative");
        self.go(end);
    }

    fn comprehension(&mut self, node: Node<'s>) {
        let [top, end] = [(); 2].map(|()| self.junction(node));
        for (index, clause) in node.children().filter(|child| child.field() != "body").enumerate() {
            self.field(clause, "right");
            if index == 0 {
                self.emit(node, Event::Load);
                self.go(top);
                self.may_go(end);
            }
            clause.children().filter(|part| part.field() != "right").for_each(|part| self.walk(part));
            self.may_go(top);
        }
        self.field(node, "body");
        self.may_go(top);
        self.here = Some(end);
    }

    fn cases(&mut self, node: Node<'s>) {
        self.field(node, "value");
        self.field(node, "subject");
        let end = self.junction(node);
        let cases = Vec::from_iter(node.child("body").into_iter().flat_map(Node::children));
        let mut starts = Vec::new();
        for &case in &cases {
            starts.push(self.junction(case));
            self.field(case, "value");
            self.may_go(starts[starts.len() - 1]);
        }
        let is_default = |case: &Node| {
            case.kind() == "switch_default"
                || (case.child("guard").is_none()
                    && case.first().is_some_and(|pattern| pattern.text() == "_"))
        };
        if !cases.iter().any(is_default) {
            self.may_go(end);
        }
        self.here = None;
        self.targets.push(Target { statement: node, end, again: end });
        for (case, start) in cases.into_iter().zip(starts) {
            self.go(start);
            if case.kind() == "case_clause" {
                self.children(case);
                self.may_go(end);
                self.here = None;
            } else {
                self.block(case);
            }
        }
        self.targets.pop();
        self.go(end);
    }

    fn attempt(&mut self, node: Node<'s>) {
        let clauses = |kinds: &'static [&str]| node.children().filter(|clause| clause.is(kinds));
        let (outer, cleanup) = (self.handler, clauses(&["finally_clause"]).next());
        let [abrupt, end] = [(); 2].map(|()| self.junction(node));
        let around = cleanup.map(|_| abrupt).or(outer);
        self.handler = around;
        let caught = self.junction(node);
        self.handler = Some(caught);
        self.field(node, "body");
        self.handler = around;
        clauses(&["else_clause"]).for_each(|clause| self.walk(clause));
        self.may_go(end);
        for clause in clauses(&["catch_clause", "except_clause"]) {
            self.here = Some(caught);
            self.walk(clause);
            self.may_go(end);
        }
        self.handler = outer;
        if let Some(cleanup) = cleanup {
            self.here = Some(abrupt);
            self.walk(cleanup);
            for jump in node.descendants().filter(|jump| jump.is(&["break_statement", "continue_statement"]))
            {
                let here = self.here;
                self.control(jump);
                self.here = here;
            }
        }
        self.here = Some(end);
        cleanup.inspect(|&cleanup| self.walk(cleanup));
    }

    fn with(&mut self, node: Node<'s>) {
        let Some(managers) = node.first() else { return };
        self.walk(managers);
        self.emit(managers, Event::Effect);
        let (outer, end, names) = (self.handler, self.junction(node), managers.text().to_lowercase());
        if SWALLOWERS.iter().any(|name| names.contains(name)) {
            self.handler = Some(end);
        }
        self.field(node, "body");
        self.handler = outer;
        self.go(end);
        self.emit(managers, Event::Effect);
    }
}

fn is_hoisted(node: Node) -> bool {
    node.is(&["function_declaration", "generator_function_declaration"])
}

/// What a node does once its children are evaluated.
pub fn event_of(node: Node) -> Option<Event> {
    let is_stored = || {
        let target = node.lineage().find(|part| !part.up().kind().contains("pattern")).unwrap_or(node);
        matches!(
            target.role(),
            ("assignment" | "assignment_expression" | "for_statement" | "for_in_statement", "left")
                | ("update_expression", _)
        )
    };
    match node.kind() {
        "call"
        | "call_expression"
        | "new_expression"
        | "await"
        | "await_expression"
        | "yield"
        | "yield_expression"
        | "delete_statement"
        | "augmented_assignment"
        | "import_statement"
        | "import_from_statement"
        | "decorator" => Some(Event::Effect),
        "unary_expression" if node.child_text("operator") == "delete" => Some(Event::Effect),
        "member_expression" | "subscript_expression" | "attribute" | "subscript" => {
            Some(if is_stored() { Event::Effect } else { Event::Load })
        }
        "spread_element"
        | "list_splat"
        | "dictionary_splat"
        | "object_pattern"
        | "array_pattern"
        | "pattern_list"
        | "interpolation"
        | "template_substitution"
        | "binary_operator"
        | "comparison_operator" => Some(Event::Load),
        _ => None,
    }
}
