//! From lines to whole statements, and what ties those to their place.

use std::ops::{Range, RangeInclusive};

use crate::Result;
use crate::flow::target_of;
use crate::names::is_mangled;
use crate::scopes::{Scopes, frame_of, receiver_frame};
use crate::source::{Node, Source};

pub struct Selection<'s> {
    pub first: Node<'s>,
    pub last: Node<'s>,
    /// The lines, without the blanks around them.
    pub bytes: Range<usize>,
    /// The function that runs the statements, or the file.
    pub frame: Node<'s>,
}

/// What the statements take from the function around them, other than variables.
#[derive(Default)]
pub struct Ties<'s> {
    pub awaits: bool,
    pub returns: Option<Node<'s>>,
    pub this: bool,
    /// Means something else outside the class, as `super` and private names do.
    pub class: Option<Node<'s>>,
    /// Means something else in any function but an arrow function.
    pub call: Option<Node<'s>>,
}

impl<'s> Selection<'s> {
    pub fn of(source: &'s Source, lines: RangeInclusive<usize>) -> Result<Self> {
        let start_of = |line: usize| source.line_starts().nth(line.checked_sub(1)?);
        let (Some(start), Some(end)) = (start_of(*lines.start()), start_of(*lines.end())) else {
            refuse!("line {} is past the end of the file", lines.end());
        };
        let whole = &source.text[start..source.line_end(end).max(start)];
        let start = start + whole.len() - whole.trim_start().len();
        let bytes = start..start + whole.trim().len();
        let overlaps = |node: &Node| node.is_token() && node.start() < bytes.end && bytes.start < node.end();
        let tokens = Vec::from_iter(source.root().descendants().filter(overlaps));
        if let Some(cut) = tokens.iter().find(|token| {
            token.start() < bytes.start || token.start() + token.text().trim_end().len() > bytes.end
        }) {
            refuse!("the range cuts the string or comment at line {}. Take in all of it", cut.line());
        }
        let mut code = tokens.into_iter().filter(|token| !token.is_comment() && token.text() != ";");
        let Some(head) = code.next() else { refuse!("the range holds no statement") };
        let tail = code.next_back().unwrap_or(head);
        head.top_statement().must_parse()?;
        tail.top_statement().must_parse()?;

        let is_whole =
            |node: &Node| node.is_statement() && bytes.start <= node.start() && node.code_end() <= bytes.end;
        let outermost = |token: Node<'s>| token.lineage().filter(is_whole).last().ok_or(token);
        let (first, last) = match (outermost(head), outermost(tail)) {
            (Ok(first), Ok(last)) if first.up() == last.up() => (first, last),
            (Ok(_), Ok(_)) => refuse!(
                "the range starts in one block and ends in another. Select whole statements of one block"
            ),
            (Err(token), _) | (_, Err(token)) => {
                let cut = token.lineage().find(|node| node.is_statement()).unwrap_or(token);
                let (from, to) = (cut.line(), source.line_of(cut.code_end()));
                refuse!(
                    "the range holds only part of the statement at lines {from}-{to}. Select whole statements"
                );
            }
        };
        let selection = Self { first, last, bytes, frame: frame_of(first) };
        selection.statements().try_for_each(Node::must_parse)?;
        Ok(selection)
    }

    pub fn ids(&self) -> Range<usize> {
        self.first.id..self.last.ids().end
    }

    pub fn holds(&self, node: Node) -> bool {
        self.ids().contains(&node.id)
    }

    pub fn statements(&self) -> impl Iterator<Item = Node<'s>> {
        self.first.up().children().filter(|&statement| self.holds(statement))
    }

    /// Refuses what no other function could do in this one's place.
    pub fn ties(&self, scopes: &Scopes<'s>) -> Result<Ties<'s>> {
        let source = self.first.source;
        if self.frame.kind() == "class_definition" {
            refuse!("the range is part of a class's body. Select statements in a function");
        }
        if let Some(name) = scopes.reflection(if self.frame.is_root() { self.first.up() } else { self.frame })
        {
            refuse!("`{}` at line {} can reach variables without naming them", name.text(), name.line());
        }
        if self.first.is_prologue() {
            refuse!(
                "line {} is a docstring or a directive, which must stay. Start after it",
                self.first.line()
            );
        }
        let mut ties = Ties::default();
        for node in self.statements().flat_map(Node::descendants) {
            let is_own = || frame_of(node) == self.frame;
            let shares_this = || !source.is_python() && !self.holds(receiver_frame(node));
            let leaves = |what: &str| {
                refuse!(
                    "the `{what}` at line {} would no longer act on the code around the range. Leave it out, or take in all that it acts on",
                    node.line()
                )
            };
            let stays = |what: &str| {
                refuse!("the {what} at line {} cannot move into another function. Leave it out", node.line())
            };
            match (node.kind(), if node.is_token() { node.text() } else { "" }) {
                ("return_statement", _) if is_own() => ties.returns = ties.returns.or(Some(node)),
                ("yield" | "yield_expression", _) if is_own() => return leaves("yield"),
                (kind @ ("break_statement" | "continue_statement"), _)
                    if !target_of(node).is_some_and(|target| self.holds(target)) =>
                {
                    return leaves(kind.trim_end_matches("_statement"));
                }
                ("", "await") if is_own() => ties.awaits = true,
                ("", "async") if node.up().is(&["for_statement", "with_statement", "for_in_clause"]) => {
                    ties.awaits |= is_own()
                }
                ("", "using")
                    if node
                        .lineage()
                        .find(|up| up.is_statement())
                        .is_some_and(|up| up.up() == self.first.up()) =>
                {
                    return stays("`using` declaration");
                }
                ("global_statement" | "nonlocal_statement", _) if is_own() => return stays("declaration"),
                ("import_statement", _) if !source.is_python() => return stays("import"),
                ("wildcard_import" | "future_import_statement", _) => return stays("import"),
                ("export_statement", _) => return stays("export"),
                ("ambient_declaration" | "internal_module", _) => return stays("declaration"),
                ("super", _) if node.field() == "function" && shares_this() => {
                    return stays("call of `super`");
                }
                ("this" | "this_type", _) if shares_this() => ties.this = true,
                ("super", _) if shares_this() => ties.class = Some(node),
                ("private_property_identifier", _)
                    if !node.inside(&["class_body"]).is_some_and(|body| self.holds(body)) =>
                {
                    ties.class = Some(node)
                }
                ("identifier", "arguments") if shares_this() => ties.call = Some(node),
                ("meta_property", _) if node.text().starts_with("new") && shares_this() => {
                    ties.call = Some(node)
                }
                ("identifier", "stacklevel" | "_getframe" | "currentframe")
                    if source.is_python() && is_own() =>
                {
                    refuse!(
                        "`{}` at line {} counts stack frames, and there would be one more",
                        node.text(),
                        node.line()
                    );
                }
                ("identifier", name) if source.is_python() => {
                    let is_bare_super = name == "super" && node.up().child_text("arguments") == "()";
                    let class = node.inside(&["class_definition"]).filter(|&class| !self.holds(class));
                    if class.is_some() && (is_bare_super || name == "__class__" || is_mangled(name)) {
                        ties.class = Some(node);
                    }
                }
                _ => {}
            }
        }
        Ok(ties)
    }
}
