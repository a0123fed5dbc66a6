//! One small syntax tree for Python and JavaScript. It keeps only what moves data.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

const MAX_DEPTH: usize = 200;

pub(super) struct Expression {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// A call's argument or a map's entry, with its name if that is spelled out.
pub(super) type Entry = (Option<String>, Expression);

pub(super) enum Kind {
    Text(String),
    Name(String),
    /// A value and a key.
    Member(Box<[Expression; 2]>),
    Call(Box<Expression>, Vec<Entry>),
    /// Text that is put together from parts.
    Join(Vec<Expression>),
    /// Any one of these, or something that is computed from them.
    Either(Vec<Expression>),
    List(Vec<Expression>),
    Map(Vec<Entry>),
    /// Any element of a collection.
    Element(Box<Expression>),
    /// A target and its value. A name that is not declared here may belong to an outer scope.
    Assign {
        parts: Box<[Expression; 2]>,
        declares: bool,
    },
    Function(Rc<Function>),
    /// The first base and the members.
    Class(Box<Expression>, Vec<Entry>),
    Return(Box<Expression>),
    Import(String),
    /// Statements, or a comparison. It has no value.
    Block(Vec<Expression>),
    /// Statements that may be skipped.
    Branch(Vec<Expression>),
}

pub(super) struct Function {
    pub name: String,
    /// Each with its default.
    pub parameters: Vec<[Expression; 2]>,
    pub body: Expression,
}

pub(super) const NOTHING: Kind = Kind::Block(Vec::new());

/// Turns a parser's nodes into expressions.
pub(super) struct Lowering<'a> {
    source: &'a str,
    language: fn(&mut Self, Node) -> Kind,
    depth: usize,
    pub is_too_deep: bool,
    /// The names that something calls.
    pub called: HashSet<&'a str>,
    /// The names that Python's `global` and `nonlocal` declare.
    pub outer_names: HashSet<&'a str>,
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(super) fn at(node: Node, kind: Kind) -> Expression {
    Expression { range: node.byte_range(), kind }
}

pub(super) fn member(value: Expression, key: &str) -> Kind {
    let key = Expression { range: value.range.clone(), kind: Kind::Text(key.to_owned()) };
    Kind::Member(Box::new([value, key]))
}

pub(super) fn assign(target: Expression, value: Expression, declares: bool) -> Kind {
    Kind::Assign { parts: Box::new([target, value]), declares }
}

impl<'a> Lowering<'a> {
    pub fn new(source: &'a str, language: fn(&mut Self, Node) -> Kind) -> Self {
        Self {
            source,
            language,
            depth: 0,
            is_too_deep: false,
            called: HashSet::new(),
            outer_names: HashSet::new(),
        }
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_text(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    pub fn lower(&mut self, node: Node) -> Expression {
        if self.depth >= MAX_DEPTH {
            self.is_too_deep = true;
            return at(node, NOTHING);
        }
        self.depth += 1;
        let kind = (self.language)(self, node);
        self.depth -= 1;
        at(node, kind)
    }

    pub fn field(&mut self, node: Node, name: &str) -> Expression {
        node.child_by_field_name(name).map_or(at(node, NOTHING), |child| self.lower(child))
    }

    pub fn all(&mut self, node: Node) -> Vec<Expression> {
        children(node).into_iter().map(|child| self.lower(child)).collect()
    }

    pub fn declare(&self, node: Node, name: &str, value: Kind) -> Kind {
        assign(at(node, Kind::Name(name.to_owned())), at(node, value), true)
    }

    pub fn call(&mut self, callee: Option<Node>, arguments: Vec<Entry>) -> Kind {
        let Some(callee) = callee else { return NOTHING };
        let last = callee.child_by_field_name("attribute").or(callee.child_by_field_name("property"));
        self.called.insert(self.text(last.unwrap_or(callee)));
        Kind::Call(Box::new(self.lower(callee)), arguments)
    }

    /// A key that is a literal string.
    pub fn key(&mut self, pair: Node) -> Option<String> {
        match self.field(pair, "key").kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Binds the loop's variable to an element of what it runs over.
    pub fn loop_head(&mut self, node: Node) -> Expression {
        let element = at(node, Kind::Element(Box::new(self.field(node, "right"))));
        let target = self.field(node, "left");
        Expression { range: target.range.clone(), kind: assign(target, element, true) }
    }

    /// `a += b`
    pub fn append(&mut self, node: Node) -> Kind {
        // The target is lowered twice, so one that nests further assignments is left out.
        let is_simple = !self.field_text(node, "left").contains('=');
        let old = if is_simple { self.field(node, "left") } else { at(node, NOTHING) };
        let sum = at(node, Kind::Join(vec![old, self.field(node, "right")]));
        assign(self.field(node, "left"), sum, false)
    }

    /// A chain of one operator is read in a loop, since a long one would nest too deeply.
    pub fn binary(&mut self, node: Node) -> Kind {
        let operator = self.field_text(node, "operator");
        let (mut parts, mut left) = (Vec::new(), Some(node));
        while let Some(next) = left {
            if next.kind() != node.kind() || self.field_text(next, "operator") != operator {
                parts.push(self.lower(next));
                break;
            }
            parts.push(self.field(next, "right"));
            // Python joins paths with a slash.
            parts.extend((operator == "/").then(|| at(next, Kind::Text("/".into()))));
            left = next.child_by_field_name("left");
        }
        parts.reverse();
        match operator {
            "+" | "/" => Kind::Join(parts),
            "==" | "===" | "!=" | "!==" | "<" | ">" | "<=" | ">=" | "in" | "instanceof" => Kind::Block(parts),
            _ => Kind::Either(parts),
        }
    }

    /// A string whose parts are all literal is one text.
    pub fn string(&mut self, parts: Vec<Expression>) -> Kind {
        let texts =
            parts.iter().map(|part| if let Kind::Text(text) = &part.kind { Some(&**text) } else { None });
        texts.collect::<Option<String>>().map_or(Kind::Join(parts), Kind::Text)
    }

    /// For a node of no special meaning.
    pub fn other(&mut self, node: Node) -> Kind {
        let mut parts = self.all(node);
        match node.kind() {
            "block" | "module" | "expression_statement" | "with_statement" => Kind::Block(parts),
            kind if ["statement", "clause", "body", "case", "ERROR"]
                .iter()
                .any(|end| kind.ends_with(end)) =>
            {
                Kind::Branch(parts)
            }
            _ if parts.len() == 1 => parts.remove(0).kind,
            _ => Kind::Either(parts),
        }
    }
}
