//! A syntax tree, flattened so that a node's parent and descendants cost nothing to find.

use std::collections::BTreeSet;
use std::iter::successors;
use std::ops::Range;

use tree_sitter::Tree;

use crate::Result;

/// Flow analysis recurses once for each level.
const MAX_DEPTH: usize = 500;

pub(crate) const LOOPS: [&str; 4] = ["for_statement", "for_in_statement", "while_statement", "do_statement"];
pub(crate) const COMPREHENSIONS: [&str; 4] =
    ["list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    JavaScript,
    TypeScript,
    Python,
}

pub struct Source {
    pub(crate) text: String,
    pub(crate) dialect: Dialect,
    /// The nodes that a plan supposes to run hidden code: getters, and managers that swallow.
    pub(crate) acting: BTreeSet<usize>,
    kinds: Vec<String>,
    fields: Vec<String>,
    /// In the text's order, each node before its children.
    nodes: Vec<NodeData>,
}

struct NodeData {
    /// `None` for punctuation and keywords.
    kind: Option<u16>,
    field: u16,
    is_faulty: bool,
    bytes: Range<usize>,
    parent: usize,
    /// The first node that is no descendant.
    next: usize,
}

impl Source {
    /// `text` has no BOM, and `tree` is its parse.
    pub fn new(text: String, tree: &Tree, dialect: Dialect) -> Result<Self> {
        let (mut cursor, mut nodes, mut open) = (tree.walk(), Vec::new(), Vec::new());
        'nodes: loop {
            let (node, id) = (cursor.node(), nodes.len());
            nodes.push(NodeData {
                kind: node.is_named().then(|| node.kind_id()),
                field: cursor.field_id().map_or(0, u16::from),
                is_faulty: node.is_error() || node.is_missing(),
                bytes: node.byte_range(),
                parent: open.last().copied().unwrap_or(0),
                next: id + 1,
            });
            if cursor.goto_first_child() {
                open.push(id);
                if open.len() > MAX_DEPTH {
                    refuse!("the file's syntax nests over {MAX_DEPTH} levels deep");
                }
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { break 'nodes };
                nodes[parent].next = nodes.len();
                cursor.goto_parent();
            }
        }
        let language = tree.language();
        let kinds = (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id));
        let fields = (0..=language.field_count() as u16).map(|id| language.field_name_for_id(id));
        Ok(Self {
            text,
            dialect,
            acting: BTreeSet::new(),
            kinds: kinds.map(|kind| kind.unwrap_or_default().to_owned()).collect(),
            fields: fields.map(|field| field.unwrap_or_default().to_owned()).collect(),
            nodes,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node { source: self, id: 0 }
    }

    pub(crate) fn is_python(&self) -> bool {
        self.dialect == Dialect::Python
    }

    pub(crate) fn has_lazy_annotations(&self) -> bool {
        self.root()
            .children()
            .any(|first| first.kind() == "future_import_statement" && first.text().contains("annotations"))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'s> {
    pub source: &'s Source,
    pub id: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<'s> Node<'s> {
    fn entry(self) -> &'s NodeData {
        &self.source.nodes[self.id]
    }

    fn at(self, id: usize) -> Self {
        Self { id, ..self }
    }

    /// Empty for punctuation and keywords.
    pub fn kind(self) -> &'s str {
        self.entry().kind.and_then(|kind| self.source.kinds.get(usize::from(kind))).map_or("", String::as_str)
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The field of its parent that it fills.
    pub fn field(self) -> &'s str {
        &self.source.fields[usize::from(self.entry().field)]
    }

    /// Its parent's kind and its own field.
    pub fn role(self) -> (&'s str, &'s str) {
        (self.up().kind(), self.field())
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn start(self) -> usize {
        self.entry().bytes.start
    }

    pub fn end(self) -> usize {
        self.entry().bytes.end
    }

    /// Where its code ends: before trailing comments, and before a `;` that guards the next line.
    pub fn code_end(self) -> usize {
        let is_guard = |token: &Node| token.text() == ";" && self.source.starts_line(token.start());
        let mut tokens = self.descendants().rev().filter(|node| node.is_token() && !node.is_comment());
        tokens.find(|token| !is_guard(token)).map_or(self.end(), Node::end)
    }

    pub fn text(self) -> &'s str {
        &self.source.text[self.bytes()]
    }

    pub fn line(self) -> usize {
        self.source.line_of(self.start())
    }

    pub fn runs_hidden_code(self) -> bool {
        self.source.acting.contains(&self.id)
    }

    pub fn is_root(self) -> bool {
        self.id == 0
    }

    pub fn is_token(self) -> bool {
        self.entry().next == self.id + 1 && !self.bytes().is_empty()
    }

    pub fn is_comment(self) -> bool {
        self.is(&["comment", "html_comment", "line_continuation"])
    }

    /// Its parent. The root is its own.
    pub fn up(self) -> Self {
        self.at(self.entry().parent)
    }

    /// Itself, then its ancestors.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| (!node.is_root()).then(|| node.up()))
    }

    pub fn inside(self, kinds: &[&str]) -> Option<Self> {
        self.lineage().find(|node| node.is(kinds))
    }

    /// The statement at the top of the file that holds it.
    pub fn top_statement(self) -> Self {
        self.lineage().find(|node| node.up().is_root()).unwrap_or(self)
    }

    pub fn ids(self) -> Range<usize> {
        self.id..self.entry().next
    }

    /// Whether another node is this one or lies beneath it.
    pub fn holds(self, other: Self) -> bool {
        self.ids().contains(&other.id)
    }

    /// Itself and all beneath it, in the text's order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        self.ids().map(move |id| self.at(id))
    }

    /// Its children, with punctuation and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let within = move |id: usize| (id < self.entry().next).then(|| self.at(id));
        successors(within(self.id + 1), move |child| within(child.entry().next))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| !part.kind().is_empty() && !part.is_comment())
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn child(self, field: &str) -> Option<Self> {
        self.parts().find(|part| part.field() == field)
    }

    pub fn child_text(self, field: &str) -> &'s str {
        self.child(field).map_or("", Node::text)
    }

    pub fn has_token(self, token: &str) -> bool {
        self.parts().any(|part| part.kind().is_empty() && part.text() == token)
    }

    pub fn is_statement(self) -> bool {
        let is_listed = match self.role() {
            ("program" | "statement_block" | "block", _) | ("switch_case" | "switch_default", "body") => true,
            ("module", _) => self.up().is_root(),
            _ => false,
        };
        let is_body = matches!(self.role(), ("if_statement", "consequence") | ("else_clause", _))
            || (self.field() == "body" && self.up().is(&LOOPS));
        let is_sole_body = is_body && !self.is(&["block", "statement_block"]);
        (is_listed || is_sole_body)
            && !self.is_root()
            && !self.is(&["", "case_clause", "hash_bang_line"])
            && !self.is_comment()
    }

    /// Whether more statements could stand beside this one of a script's, with no braces added.
    pub fn has_room_beside(self) -> bool {
        self.up().is(&["program", "statement_block", "switch_case", "switch_default"])
    }

    /// The value that a declarator or an assignment gives.
    pub fn assigned_value(self) -> Option<Self> {
        self.child("value").or(self.child("right"))
    }

    /// Whether it is a docstring, or a directive such as `"use strict"`.
    pub fn is_prologue(self) -> bool {
        let is_string = |statement: Self| {
            statement.is(&["expression_statement"])
                && statement.first().is_some_and(|value| value.kind() == "string")
        };
        let mut leading = self.up().children().skip_while(|first| first.kind() == "hash_bang_line");
        is_string(self)
            && leading.by_ref().take_while(|&earlier| is_string(earlier)).any(|earlier| earlier == self)
    }

    /// Whether a `?.` in it can cut it short.
    pub fn is_optional_chain(self) -> bool {
        let mut links = successors(Some(self), |link| link.child("object").or(link.child("function")));
        links.any(|link| link.parts().any(|part| part.text() == "?."))
    }

    pub fn without_parentheses(self) -> Self {
        let inner = |node: &Self| node.first().filter(|_| node.kind() == "parenthesized_expression");
        successors(Some(self), inner).last().unwrap_or(self)
    }

    pub fn has_faults(self) -> bool {
        self.descendants().any(|node| node.entry().is_faulty)
    }

    pub fn must_parse(self) -> Result<()> {
        match self.descendants().find(|node| node.entry().is_faulty) {
            Some(fault) => refuse!("the syntax at line {} is not understood. Correct it first", fault.line()),
            None => Ok(()),
        }
    }
}
