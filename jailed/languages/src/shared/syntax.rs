//! Parsing under a time limit, and visiting a tree without recursion.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use memchr::memchr_iter;
use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

const MAX_ANCESTORS: usize = 64;
const MAX_TRAIL_STEPS: usize = 512;
const MAX_COUNTED_SIBLINGS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// `None` if it takes too long.
pub fn parse(grammar: &Language, bytes: Vec<u8>) -> Option<Tree> {
    parse_within(grammar, bytes, TIME_LIMIT)
}

fn parse_within(grammar: &Language, mut bytes: Vec<u8>, limit: Duration) -> Option<Tree> {
    // The grammars do not take a lone CR for a line break.
    let lone_returns: Vec<_> =
        memchr_iter(b'\r', &bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')).collect();
    lone_returns.into_iter().for_each(|at| bytes[at] = b'\n');

    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    let deadline = Instant::now() + limit;
    let mut progress = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options))
}

struct Step<'t> {
    node: Node<'t>,
    kind: &'t str,
    field: &'t str,
    index: usize,
    children_seen: usize,
    in_error: bool,
}

/// A node and its ancestors: `up` is 0 for the node, 1 for its parent, and so on. A node's own
/// `parent` method searches from the root, which is quadratic in a deep tree.
pub struct Trail<'t>(Vec<Step<'t>>);

impl<'t> Trail<'t> {
    /// The way down to the innermost named node at an offset.
    pub fn to(tree: &'t Tree, offset: usize) -> Self {
        let (mut cursor, mut steps, mut index) = (tree.walk(), Vec::new(), 0);
        loop {
            let node = cursor.node();
            let in_error = node.is_error() || steps.last().is_some_and(|parent: &Step| parent.in_error);
            let field = cursor.field_name().unwrap_or("");
            steps.push(Step { node, kind: node.kind(), field, index, children_seen: 0, in_error });
            let Some(place) = cursor.goto_first_child_for_byte(offset) else { break };
            let child = cursor.node();
            if !child.is_named() || child.start_byte() > offset || steps.len() >= MAX_TRAIL_STEPS {
                break;
            }
            // Only the first few places have a meaning of their own, and counting all would be quadratic.
            let before = (0..place.min(MAX_COUNTED_SIBLINGS)).filter_map(|at| node.child(at as u32));
            index = before.filter(|sibling| sibling.is_named() && !sibling.is_extra()).count();
        }
        Self(steps)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The fewest steps up that pass a test.
    pub fn find(&self, test: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.len()).find(|&up| test(up))
    }

    fn step(&self, up: usize) -> Option<&Step<'t>> {
        self.0.iter().rev().nth(up)
    }

    /// The root, where `up` goes beyond it.
    pub fn node(&self, up: usize) -> Node<'t> {
        self.step(up).unwrap_or(&self.0[0]).node
    }

    pub fn kind(&self, up: usize) -> &'t str {
        self.step(up).map_or("", |step| step.kind)
    }

    /// The field of its parent that a node fills, or `""`.
    pub fn field(&self, up: usize) -> &'t str {
        self.step(up).map_or("", |step| step.field)
    }

    /// How many named siblings, comments aside, come before a node.
    pub fn index(&self, up: usize) -> usize {
        self.step(up).map_or(0, |step| step.index)
    }

    pub fn child(&self, up: usize, field: &str) -> Option<Node<'t>> {
        self.node(up).child_by_field_name(field)
    }

    pub fn range(&self) -> Range<usize> {
        self.node(0).byte_range()
    }

    pub fn in_error(&self) -> bool {
        self.step(0).is_some_and(|step| step.in_error)
    }
}

/// Visits the named nodes and the keywords in the text's order. `enter` gets what it returned for
/// the node's parent, and returns `None` to pass over the node's children.
pub fn visit<C: Copy>(tree: &Tree, top: C, mut enter: impl FnMut(&Trail, C) -> Option<C>) {
    let (mut cursor, mut trail, mut contexts) = (tree.walk(), Trail(Vec::new()), Vec::new());
    loop {
        let node = cursor.node();
        let (kind, named) = (node.kind(), node.is_named());
        if !node.is_missing() && (named || kind.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')) {
            let (index, in_error) =
                (trail.0.last().map_or(0, |parent| parent.children_seen), trail.in_error());
            if let Some(parent) = trail.0.last_mut() {
                parent.children_seen += usize::from(named && !node.is_extra());
            }
            // A keyword's kind is its text, which could pass for a named kind such as `class`.
            let (kind, field) = (if named { kind } else { KEYWORD }, cursor.field_name().unwrap_or(""));
            trail.0.push(Step {
                node,
                kind,
                field,
                index,
                children_seen: 0,
                in_error: in_error || node.is_error(),
            });
            if let Some(context) = enter(&trail, contexts.last().copied().unwrap_or(top))
                && cursor.goto_first_child()
            {
                contexts.push(context);
                continue;
            }
            trail.0.pop();
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            trail.0.pop();
            contexts.pop();
        }
    }
}

/// From a node's parent outwards, as far as any real code nests.
pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent).take(MAX_ANCESTORS)
}

pub fn has_child(node: Node, kind: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == kind)
}

/// Whether a node of a wanted kind lies beneath this one, other than inside a barrier.
pub fn holds_outside(node: Node, wanted: &[&str], barriers: &[&str]) -> bool {
    let mut pending = Vec::from_iter((!barriers.contains(&node.kind())).then_some(node));
    while let Some(node) = pending.pop() {
        if wanted.contains(&node.kind()) {
            return true;
        }
        pending
            .extend(node.named_children(&mut node.walk()).filter(|child| !barriers.contains(&child.kind())));
    }
    false
}

/// The kind of every keyword in a [`Trail`].
pub const KEYWORD: &str = "keyword";

/// Whether only indentation comes before an offset on its line.
pub fn starts_line(text: &str, offset: usize) -> bool {
    text[..offset].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n' || c == '\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_stops_at_its_time_limit() {
        let (grammar, text) = (tree_sitter_python::LANGUAGE.into(), "a = 1\n".repeat(1000));
        assert!(parse_within(&grammar, text.clone().into(), Duration::ZERO).is_none());
        assert!(parse(&grammar, text.into()).is_some());
    }
}
