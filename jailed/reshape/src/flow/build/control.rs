//! The statements and expressions that decide what runs next.

use super::{Builder, Target};
use crate::flow::{Event, target_of};
use crate::source::{COMPREHENSIONS, LOOPS, Node};

impl<'s> Builder<'_, 's> {
    /// Returns whether the node decides what runs next.
    pub(super) fn control(&mut self, node: Node<'s>) -> bool {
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
            _ if node.is(&LOOPS) => self.repeat(node),
            _ if node.is(&COMPREHENSIONS) => self.comprehension(node),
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
        let (outer, end) = (self.handler, self.junction(node));
        if managers.children().any(Node::runs_hidden_code) {
            self.handler = Some(end);
        }
        self.field(node, "body");
        self.handler = outer;
        self.go(end);
        self.emit(managers, Event::Effect);
    }
}
