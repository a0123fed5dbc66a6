//! Calls by syntax: wrapped functions, the parts of one function, and what their bodies mention.

use std::path::PathBuf;

use languages::outline::Outline;
use languages::source::Source;
use languages::syntax::{ancestors, has_child};
use messages::calls::{Callable, DescribeCallables, DescribeMentions, Form, Mention, Mentioned, Site};
use protocol::Position;
use tree_sitter::{Node, Tree};

use crate::workspace::Workspace;

const FUNCTIONS: [&str; 7] = [
    "function_declaration",
    "generator_function_declaration",
    "function_signature",
    "method_definition",
    "method_signature",
    "abstract_method_signature",
    "function_definition",
];
const CLASSES: [&str; 3] = ["class_declaration", "abstract_class_declaration", "class_definition"];
const LITERALS: [&str; 4] = ["arrow_function", "function_expression", "generator_function", "lambda"];
const VARIABLES: [&str; 5] =
    ["variable_declarator", "public_field_definition", "pair", "assignment_expression", "assignment"];
const MEMBERS: [&str; 2] = ["member_expression", "attribute"];
/// A function passes through these on its way to a variable.
const PASSAGES: [&str; 9] = [
    "call_expression",
    "call",
    "arguments",
    "argument_list",
    "keyword_argument",
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
];
const ACCESSOR_DECORATORS: [&str; 5] = ["property", "cached_property", "getter", "setter", "deleter"];

pub fn callables(workspace: &mut Workspace, request: &DescribeCallables) -> Vec<Vec<Option<Callable>>> {
    each_place(workspace, &request.files, |file, offset| {
        file.callable(file.name_at(offset)?, request.with_sites)
    })
}

pub fn mentions(workspace: &mut Workspace, request: &DescribeMentions) -> Vec<Vec<Mentioned>> {
    each_place(workspace, &request.files, |file, offset| match file.name_at(offset) {
        Some(name) => Mentioned { mention: file.mention(name), wrapper: file.wrapper_around(name) },
        None => {
            let rest =
                file.text[offset..].trim_start_matches(|c: char| c.is_alphanumeric() || "_$#".contains(c));
            Mentioned {
                mention: rest.trim_start().starts_with('(').then_some(Mention::Called),
                wrapper: None,
            }
        }
    })
}

fn each_place<T: Default + Clone + Send + Sync>(
    workspace: &mut Workspace,
    files: &[(PathBuf, Vec<Position>)],
    describe: impl Fn(&File, usize) -> T + Sync,
) -> Vec<Vec<T>> {
    workspace.per_file(files, T::default(), |source, places| {
        let file = File::of(source)?;
        let at = |&place| file.outline.offset(file.text, place).map(|offset| describe(&file, offset));
        Some(places.iter().map(|place| at(place).unwrap_or_default()).collect())
    })
}

struct File<'a> {
    text: &'a str,
    outline: &'a Outline,
    /// Without one, a name before a parenthesis is called.
    tree: Option<Tree>,
}

impl<'a> File<'a> {
    fn of(source: &'a Source) -> Option<Self> {
        let (text, outline) = source.parsed().ok()?;
        // Other grammars have some of the kinds of node above, with other meanings.
        let is_known = ["python", "typescript"].contains(&source.language.name);
        Some(Self { text, outline, tree: is_known.then(|| source.tree()).flatten() })
    }

    fn name_at(&self, offset: usize) -> Option<Node<'_>> {
        let found = self.tree.as_ref()?.root_node().named_descendant_for_byte_range(offset, offset + 1);
        found.filter(|node| is_name(*node))
    }

    fn spelled(&self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn position(&self, node: Node) -> Position {
        self.outline.position(self.text, node.start_byte())
    }

    fn callable(&self, name: Node, with_sites: bool) -> Option<Callable> {
        let holder = ancestors(name).find(|outer| !MEMBERS.contains(&outer.kind()))?;
        if name_of(holder) != Some(name) {
            return None;
        }
        let (form, parts, bodies) = if FUNCTIONS.contains(&holder.kind()) {
            let parts = self.parts(holder, name);
            let form = if parts.iter().any(|&part| self.is_accessor(part)) {
                Form::Accessor
            } else {
                Form::Function
            };
            let bodies = parts.iter().filter_map(|part| part.child_by_field_name("body")).collect();
            (form, parts.into_iter().filter_map(name_of).collect(), bodies)
        } else if CLASSES.contains(&holder.kind()) {
            (Form::Class, vec![name], Vec::new())
        } else {
            let value = value_of(holder)?;
            let sources = sources_of(value);
            let form = match sources.iter().any(|source| LITERALS.contains(&source.kind())) {
                true if LITERALS.contains(&value.kind()) => Form::Function,
                true => Form::Wrapper,
                false => Form::Value,
            };
            (form, vec![name], sources)
        };
        Some(Callable {
            name: self.spelled(name).into(),
            form,
            parts: parts.into_iter().map(|part| self.position(part)).collect(),
            sites: if with_sites { self.sites(bodies) } else { Vec::new() },
        })
    }

    /// The functions of one name in one block.
    fn parts<'t>(&self, function: Node<'t>, name: Node) -> Vec<Node<'t>> {
        let is_shell = |node: &Node| {
            matches!(node.kind(), "export_statement" | "ambient_declaration" | "decorated_definition")
        };
        let Some(block) = ancestors(function).find(|outer| !is_shell(outer)) else { return vec![function] };
        let unshelled = |statement: Node<'t>| {
            let inner =
                |node: &Node<'t>| node.named_children(&mut node.walk()).last().filter(|_| is_shell(node));
            std::iter::successors(Some(statement), inner).last()
        };
        let is_part = |other: &Node| {
            FUNCTIONS.contains(&other.kind())
                && name_of(*other).is_some_and(|own| self.spelled(own) == self.spelled(name))
                && has_child(*other, "static") == has_child(function, "static")
        };
        let parts =
            Vec::from_iter(block.named_children(&mut block.walk()).filter_map(unshelled).filter(is_part));
        if parts.contains(&function) { parts } else { vec![function] }
    }

    fn is_accessor(&self, function: Node) -> bool {
        let makes_accessor = |node: Node| {
            let last = self.spelled(node).rsplit(['@', '.']).next().unwrap_or_default();
            node.kind() == "decorator" && ACCESSOR_DECORATORS.contains(&last.trim())
        };
        let shell = function.parent().filter(|shell| shell.kind() == "decorated_definition");
        has_child(function, "get")
            || has_child(function, "set")
            || shell.is_some_and(|shell| shell.named_children(&mut shell.walk()).any(makes_accessor))
    }

    /// A function with a name of its own makes its own calls.
    fn sites(&self, mut pending: Vec<Node>) -> Vec<Site> {
        let mut sites = Vec::new();
        while let Some(node) = pending.pop() {
            if let Some(mention) =
                Some(node).filter(|&node| is_name(node)).and_then(|name| self.mention(name))
            {
                sites.push(Site { name: self.spelled(node).into(), position: self.position(node), mention });
            }
            pending.extend(node.named_children(&mut node.walk()).filter(|&child| !is_named_function(child)));
        }
        sites
    }

    fn mention(&self, name: Node) -> Option<Mention> {
        let member =
            name.parent().filter(|&outer| MEMBERS.contains(&outer.kind()) && last_name(outer) == name);
        let whole = member.unwrap_or(name);
        let is_forwarding = |outer: Node| {
            outer.kind() == "member_expression" && ["call", "apply"].contains(&self.spelled(last_name(outer)))
        };
        let mut callee = whole;
        while let Some(outer) = callee.parent().filter(|&outer| {
            matches!(outer.kind(), "parenthesized_expression" | "non_null_expression") || is_forwarding(outer)
        }) {
            callee = outer;
        }
        let outer = callee.parent()?;
        let fills = |field| outer.child_by_field_name(field) == Some(callee);
        let is_called = match outer.kind() {
            "call_expression" | "call" => fills("function"),
            "new_expression" => fills("constructor"),
            // A tag in lower case is the platform's, and no variable.
            "jsx_opening_element" | "jsx_self_closing_element" => {
                fills("name") && (member.is_some() || !self.spelled(name).starts_with(char::is_lowercase))
            }
            kind => kind == "decorator",
        };
        match () {
            () if is_called => Some(Mention::Called),
            () if variable_taking(whole).is_some() && !is_in_function(whole) => Some(Mention::Handed),
            () => member.map(|_| Mention::Accessed),
        }
    }

    fn wrapper_around(&self, name: Node) -> Option<(String, Position)> {
        let around = Vec::from_iter(ancestors(name).filter(is_function));
        if around
            .iter()
            .any(|&function| is_named_function(function) || function.parent().is_some_and(is_named_function))
        {
            return None;
        }
        let source = match around.last() {
            Some(&outermost) => outermost,
            None if self.mention(name) == Some(Mention::Called) => return None,
            None => name.parent().filter(|outer| MEMBERS.contains(&outer.kind())).unwrap_or(name),
        };
        let variable = name_of(variable_taking(source)?)?;
        Some((self.spelled(variable).into(), self.position(variable)))
    }
}

fn is_name(node: Node) -> bool {
    node.kind().ends_with("identifier") && node.child_count() == 0
}

/// The `b` of `a.b`, or else the node itself.
fn last_name(node: Node) -> Node {
    node.child_by_field_name("property").or(node.child_by_field_name("attribute")).unwrap_or(node)
}

fn name_of(holder: Node) -> Option<Node> {
    let written = ["name", "left", "key"].into_iter().find_map(|field| holder.child_by_field_name(field));
    written.map(last_name).filter(|&name| is_name(name))
}

fn value_of(holder: Node) -> Option<Node> {
    let value = holder.child_by_field_name("value").or(holder.child_by_field_name("right"));
    value.filter(|_| VARIABLES.contains(&holder.kind()))
}

fn is_function(node: &Node) -> bool {
    FUNCTIONS.contains(&node.kind()) || LITERALS.contains(&node.kind())
}

fn is_in_function(node: Node) -> bool {
    ancestors(node).any(|outer| is_function(&outer))
}

fn is_named_function(node: Node) -> bool {
    let holds_literal = || value_of(node).is_some_and(|value| LITERALS.contains(&value.kind()));
    FUNCTIONS.contains(&node.kind())
        || CLASSES.contains(&node.kind())
        || (node.kind() == "variable_declarator" && holds_literal())
}

/// The variable whose value is an expression, or is made from it.
fn variable_taking(expression: Node) -> Option<Node> {
    let holder = ancestors(expression).find(|outer| !PASSAGES.contains(&outer.kind()))?;
    value_of(holder).filter(|value| value.byte_range().contains(&expression.start_byte())).map(|_| holder)
}

/// The functions and names that a value is made from. The wrappers themselves run as the file loads.
fn sources_of(value: Node) -> Vec<Node> {
    let (mut sources, mut pending) = (Vec::new(), vec![value]);
    while let Some(node) = pending.pop() {
        if PASSAGES.contains(&node.kind()) {
            let is_source = |child: &Node| {
                PASSAGES.contains(&child.kind()) || node.child_by_field_name("function") != Some(*child)
            };
            pending.extend(node.named_children(&mut node.walk()).filter(is_source));
        } else if LITERALS.contains(&node.kind()) || is_name(last_name(node)) {
            sources.push(node);
        }
    }
    sources
}
