//! Code that runs where the syntax shows no call: a getter behind `a.b`, or a context manager that
//! swallows an exception. Only a language server can tell, so a plan is tried both ways.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::flow::{Event, event_of};
use crate::scopes::frame_of;
use crate::source::Node;
use crate::text::{edited, insertion};
use crate::{Result, Source};

/// Finding each costs a few plans.
const MAX_DOUBTS: usize = 32;
const INERT_DECORATORS: [&str; 6] =
    ["staticmethod", "classmethod", "overload", "abstractmethod", "override", "final"];
const ACCESSOR_DECORATORS: [&str; 5] = ["property", "cached_property", "getter", "setter", "deleter"];
/// What holds the name of a script's member that is only stored.
const STORES: [&str; 19] = [
    "pair",
    "object",
    "public_field_definition",
    "field_definition",
    "property_signature",
    "method_definition",
    "method_signature",
    "abstract_method_signature",
    "enum_body",
    "enum_assignment",
    "enum_declaration",
    "required_parameter",
    "optional_parameter",
    "variable_declarator",
    "function_declaration",
    "function_signature",
    "class_declaration",
    "export_specifier",
    "member_expression",
];
/// How a server's hover starts for a member that is only stored.
const STORED_HOVERS: [&str; 12] = [
    "(property)",
    "(method)",
    "(enum member)",
    "function ",
    "const ",
    "var ",
    "let ",
    "class ",
    "bound method ",
    "def ",
    "<class ",
    "<module ",
];
const PLAIN_CONTAINERS: [&str; 9] =
    ["list[", "tuple[", "dict[", "Literal[", "Record<", "Array<", "ReadonlyArray<", "[", "readonly ["];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hiding {
    /// `a.b` may run a getter.
    Member,
    /// `a[b]` may run a getter or `__getitem__`.
    Element,
    /// A `with` may swallow an exception.
    Manager,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    Inert,
    Unknown,
    Acts,
}

/// By a suspect's `id`. One that is absent is unknown.
pub type Findings = BTreeMap<usize, Finding>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suspect {
    pub id: usize,
    pub hiding: Hiding,
    pub expression: Range<usize>,
    /// The name to ask a server about: the member's, or that of what holds the element.
    pub name: Option<Range<usize>>,
}

impl Suspect {
    fn of(node: Node) -> Option<Self> {
        let last_name = |node: Node| {
            let name = node.child("property").or(node.child("attribute")).unwrap_or(node);
            name.kind().ends_with("identifier").then(|| name.bytes())
        };
        let (hiding, expression, name) = match node.kind() {
            "with_item" => (Hiding::Manager, manager(node), None),
            _ if event_of(node) != Some(Event::Load) || crate::inline::is_built_in_member(node) => {
                return None;
            }
            "member_expression" | "attribute" => (Hiding::Member, node, last_name(node)),
            "subscript_expression" | "subscript" => (Hiding::Element, node, node.first().and_then(last_name)),
            _ => return None,
        };
        Some(Self { id: node.id, hiding, expression: expression.bytes(), name })
    }

    /// What it may do, as the end of a sentence that starts with its text.
    pub fn risk(&self) -> &'static str {
        match self.hiding {
            Hiding::Member => "may run a getter",
            Hiding::Element => "may run code to find the element",
            Hiding::Manager => "may swallow an exception",
        }
    }

    /// What a server's hover shows. For a context manager, that is the hover of its exit method.
    pub fn judge_hover(&self, hover: &str) -> Finding {
        let code = hover.split("```").nth(1).and_then(|block| block.split_once('\n'));
        let code = code.map_or(hover, |(_, code)| code).trim();
        let starts = |text: &str, starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        match self.hiding {
            Hiding::Member if starts(code, &["(getter)", "(setter)", "(accessor)"]) => Finding::Acts,
            Hiding::Member if starts(code, &STORED_HOVERS) => Finding::Inert,
            Hiding::Member => Finding::Unknown,
            Hiding::Element => {
                let held = code.split_once(": ").map_or(code, |(_, held)| held);
                let is_plain = starts(held, &PLAIN_CONTAINERS)
                    || held.ends_with("[]")
                    || ["string", "str", "bytes"].contains(&held);
                if is_plain { Finding::Inert } else { Finding::Unknown }
            }
            Hiding::Manager if code.starts_with("Unknown") || code.ends_with("Unknown") => Finding::Unknown,
            Hiding::Manager => {
                let judge = |result: &str| {
                    let result = result.split(['\n', ')']).next().unwrap_or_default().trim();
                    let awaited = result.strip_prefix("CoroutineType[Any, Any, ");
                    match awaited.and_then(|rest| rest.strip_suffix(']')).unwrap_or(result) {
                        "None" | "Literal[False]" => Finding::Inert,
                        "bool" | "Literal[True]" => Finding::Acts,
                        _ => Finding::Unknown,
                    }
                };
                code.split("->").skip(1).map(judge).max().unwrap_or(Finding::Unknown)
            }
        }
    }
}

fn manager(item: Node) -> Node {
    let value = item.first().unwrap_or(item);
    value.first().filter(|_| value.kind() == "as_pattern").unwrap_or(value)
}

impl Source {
    pub fn suspect(&self, id: usize) -> Option<Suspect> {
        self.root().ids().contains(&id).then_some(Node { source: self, id }).and_then(Suspect::of)
    }

    /// The text with each manager's exit method named before it, and where each of those names starts.
    /// The managers are in the text's order.
    pub fn naming_exits(&self, managers: &[Suspect]) -> (String, Vec<usize>) {
        let (mut edits, mut offsets, mut added) = (Vec::new(), Vec::new(), 0);
        for Suspect { id, expression, .. } in managers {
            let item = Node { source: self, id: *id };
            let exit = if item.up().up().has_token("async") { "__aexit__" } else { "__exit__" };
            let receiver = format!("({}).", &self.text[expression.clone()]);
            offsets.push(item.start() + added + receiver.len());
            let text = format!("{receiver}{exit}, ");
            added += text.len();
            edits.push(insertion(item.start(), text));
        }
        (edited(&self.text, edits), offsets)
    }

    /// Whether reading the member that is declared at an offset runs code.
    pub fn judge_member(&self, offset: usize) -> Finding {
        let is_name = |node: &Node| node.is_token() && node.start() == offset;
        let Some(name) = self.root().descendants().find(is_name) else { return Finding::Unknown };
        let holder = name.up();
        if self.is_python() {
            return judge_attribute(holder);
        }
        let is_decorated = holder.children().any(|child| child.kind() == "decorator");
        match () {
            () if holder.has_token("get") || holder.has_token("set") => Finding::Acts,
            () if holder.is(&STORES) && !is_decorated => Finding::Inert,
            () => Finding::Unknown,
        }
    }

    /// What could hide code in the function around an offset.
    pub(crate) fn suspects_around(&self, offset: usize, wanted: impl Fn(Hiding) -> bool) -> Vec<Suspect> {
        let Some(token) = self.root().descendants().find(|node| node.is_token() && node.end() > offset)
        else {
            return Vec::new();
        };
        let frame = frame_of(token.lineage().find(|node| node.is_statement()).unwrap_or(token));
        let suspects = frame.descendants().filter_map(Suspect::of);
        suspects.filter(|suspect| wanted(suspect.hiding)).collect()
    }
}

/// Only what a class holds can be a descriptor.
fn judge_attribute(holder: Node) -> Finding {
    let statement = holder.lineage().find(|node| node.is_statement()).unwrap_or(holder);
    let last_word = |node: Node| node.text().rsplit(['@', '.']).next().unwrap_or_default().trim().to_owned();
    if frame_of(statement).kind() != "class_definition" {
        return Finding::Inert;
    }
    let judge = |maker: Node| match &*last_word(maker) {
        name if ACCESSOR_DECORATORS.contains(&name) => Finding::Acts,
        name if INERT_DECORATORS.contains(&name) || name == "field" => Finding::Inert,
        _ => Finding::Unknown,
    };
    let decorators = statement.children().filter(|child| child.kind() == "decorator");
    let makers = decorators.chain(holder.child("right").and_then(|value| value.child("function")));
    makers.map(judge).max().unwrap_or(Finding::Inert)
}

/// A plan, and the suspects that must be inert for it to keep behaviour.
pub struct Weighed<T> {
    pub plan: T,
    pub doubts: Vec<Suspect>,
}

/// Prefers the plan that is right whatever the unknown suspects do.
pub fn weigh<T>(
    source: &mut Source,
    suspects: Vec<Suspect>,
    findings: &Findings,
    plan: impl Fn(&Source) -> Result<T>,
) -> Result<Weighed<T>> {
    let finding = |suspect: &Suspect| findings.get(&suspect.id).copied().unwrap_or(Finding::Unknown);
    let with = |wanted| Vec::from_iter(suspects.iter().filter(|suspect| finding(suspect) == wanted).cloned());
    let (acting, unknown) = (with(Finding::Acts), with(Finding::Unknown));
    let mut supposing = |also: &[Suspect]| {
        source.acting = acting.iter().chain(also).map(|suspect| suspect.id).collect();
        plan(source)
    };
    let weighed = match supposing(&unknown) {
        Ok(plan) => Ok(Weighed { plan, doubts: Vec::new() }),
        Err(_) => supposing(&[])
            .map(|plan| Weighed { plan, doubts: culprits(&unknown, |some| supposing(some).is_err()) }),
    };
    source.acting.clear();
    weighed
}

fn culprits(unknown: &[Suspect], mut spoil: impl FnMut(&[Suspect]) -> bool) -> Vec<Suspect> {
    // Halving finds the few that matter among many.
    let (mut doubts, mut pending) = (Vec::new(), vec![unknown]);
    while let Some(some) = pending.pop().filter(|_| doubts.len() < MAX_DOUBTS) {
        if !spoil(some) {
            continue;
        }
        match some.split_at(some.len() / 2) {
            ([], one) => doubts.extend_from_slice(one),
            (first, second) => pending.extend([second, first]),
        }
    }
    if doubts.is_empty() {
        // They matter only together.
        doubts.extend(unknown.iter().take(MAX_DOUBTS).cloned());
    }
    doubts
}
