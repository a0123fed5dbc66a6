//! What Python code does with a match.

use std::collections::HashMap;

use messages::inspect::Role;
use messages::ledger::{Collector, Form, Mention, Receiver, Site, Spread};
use protocol::Position;
use tree_sitter::Node;

use super::probes;
use super::profile::callable_name;
use super::variables::{Bindings, bindings_in, is_assigned, parameter_list};
use crate::evidence::Parsed;
use crate::prose::{Around, is_word};
use crate::python::prefilter::last_word;
use crate::python::{SPELLING, receiver};
use crate::syntax::{Trail, has_child};

/// Leaving out a call's further keywords can only add doubt.
const MAX_KEYWORDS: usize = 16;
const KEY_COLLECTORS: [&str; 7] =
    ["dict", "OrderedDict", "defaultdict", "update", "partial", "partialmethod", "_replace"];
const ATTRIBUTE_COLLECTORS: [&str; 11] = [
    "Mock",
    "MagicMock",
    "AsyncMock",
    "NonCallableMock",
    "configure_mock",
    "create_autospec",
    "SimpleNamespace",
    "Namespace",
    "multiple",
    "replace",
    "evolve",
];
/// Calls that look at a class and do not keep it.
const TYPE_TESTS: [&str; 7] =
    ["isinstance", "issubclass", "cast", "super", "raises", "assertRaises", "assertIsInstance"];
/// Calls whose first argument is a key of data.
pub const KEY_TAKERS: [&str; 3] = ["get", "pop", "setdefault"];
/// Calls that only show or compare a string, or work on its letters.
const LABEL_TAKERS: &str = "print repr len open join split startswith endswith replace strip encode decode write \
    debug info warning warn error exception skip fail assertEqual assertNotEqual assertIn assertNotIn \
    assertContains assertNotContains assertRaisesRegex _ gettext gettext_lazy";
/// Calls that run a string as code.
const EVALUATORS: [&str; 3] = ["eval", "exec", "timeit"];
/// Near these, a string that is compared may be a member's name.
const NAME_LISTERS: [&str; 7] = ["__dict__", "vars(", "dir(", "fields(", "asdict(", "getattr(", "setattr("];
/// With these, any string in a file may name one of its globals.
const MODULE_REFLECTION: [&str; 3] = ["globals()", "\ndef __getattr__", "sys.modules[__name__]"];

pub fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    let (mut bindings, mut callees) = (HashMap::new(), HashMap::new());
    for (offset, site) in sites.iter_mut().filter(|(offset, _)| *offset < file.text.len()) {
        let (trail, word) = (file.trail(*offset), SPELLING.widen(file.text, *offset..*offset));
        let name = &file.text[word.clone()];
        if trail.kind(0) == "identifier" {
            site.variable = bindings.entry(name).or_insert_with(|| Bindings::of(file, name)).variable(&trail);
            site.form = name_form(file, &trail);
            if let Form::Keyword { may_vary, .. } = &mut site.form {
                let callee = trail.child(3, "function").filter(|_| trail.kind(1) == "keyword_argument");
                *may_vary = *callees.entry(file.text_of(callee)).or_insert_with(|| varies(file, callee));
            }
            if trail.field(0) == "attribute" {
                let supplied = || probes::may_help(file, &trail).then_some(Receiver::Supplied);
                site.receiver = own_class(file, &trail, trail.child(1, "object")).or_else(supplied);
            }
        } else if let Some(up) =
            trail.find(|up| trail.kind(up) == "string").filter(|_| trail.kind(0) != "comment")
        {
            let string = trail.node(up);
            let content = [string.child(0), string.child(string.child_count().saturating_sub(1))];
            let [Some(opening), Some(closing)] = content else { continue };
            let content = opening.end_byte()..closing.start_byte();
            if site.role == Role::Name {
                // A type in quotes, or an entry of `__all__`.
                site.variable =
                    bindings.entry(name).or_insert_with(|| Bindings::of(file, name)).seen_from(&trail);
                let statement =
                    trail.find(|up| trail.kind(up) == "expression_statement").map(|up| trail.node(up));
                if file.text_of(statement).starts_with("__all__") {
                    site.form = Form::Listed { starred: starred_modules(file) };
                }
            } else if content.start <= word.start && word.end <= content.end {
                let around = Around::new(
                    &file.text[content.clone()],
                    word.start - content.start..word.end - content.start,
                );
                in_string(file, &trail, up, around, site);
            }
        }
    }
}

/// The last name of each module that the file takes with `import *`.
fn starred_modules(file: &Parsed) -> Vec<Position> {
    let trails =
        file.text.match_indices('*').filter(|(at, _)| file.text[..*at].trim_end().ends_with("import"));
    let trails = trails.map(|(at, _)| file.trail(at)).filter(|trail| trail.kind(0) == "wildcard_import");
    trails.map(|trail| last_name(file, trail.child(1, "module_name")).unwrap_or_default()).collect()
}

/// Where the `b` of `a.b` starts.
fn last_name(file: &Parsed, node: Option<Node>) -> Option<Position> {
    let name = Some(last_word(file.text_of(node))).filter(|name| !name.is_empty())?;
    Some(file.position(node?.end_byte() - name.len()))
}

/// The class around a match, if `object` is a method's own object.
fn own_class(file: &Parsed, trail: &Trail, object: Option<Node>) -> Option<Receiver> {
    let class = receiver::own_class(file.text, trail, file.text_of(object))?;
    Some(Receiver::Own(file.start_of(trail.child(class, "name")?)))
}

pub fn name_form(file: &Parsed, trail: &Trail) -> Form {
    if let Some(list) = parameter_list(trail) {
        let function = keyword_function(file, trail, list).map(|name| file.start_of(name));
        return function.map_or(Form::Plain, |function| Form::Parameter { function });
    }
    match (trail.kind(1), trail.field(0)) {
        ("keyword_argument", "name") => return keyword(file, trail.child(3, "function"), trail.node(2)),
        ("keyword_pattern", _) if trail.index(0) == 0 => {
            let pattern = trail.find(|up| trail.kind(up) == "class_pattern");
            return keyword(file, pattern.and_then(|up| trail.node(up).named_child(0)), trail.node(1));
        }
        _ => {}
    }
    if let Some((heir, _)) = heir(trail) {
        return Form::Base { heir: file.position(heir) };
    }
    let mut up = usize::from(trail.field(0) == "attribute");
    // As in `Box[int](…)`.
    up += usize::from((trail.kind(up + 1), trail.field(up)) == ("subscript", "value"));
    let is_tested = || {
        let list = (up + 1..up + 3).find(|&up| trail.kind(up) == "argument_list");
        list.is_some_and(|list| {
            TYPE_TESTS.contains(&last_word(file.text_of(trail.child(list + 1, "function"))))
        })
    };
    match (trail.kind(up + 1), trail.field(up)) {
        ("call", "function") => {
            let list = trail.child(up + 1, "arguments").filter(|list| has_child(*list, "dictionary_splat"));
            Form::Called { spread: list.map(|list| spread(file, trail, list)) }
        }
        ("attribute", "object")
        | ("function_definition" | "class_definition", "name")
        | ("dotted_name" | "aliased_import" | "decorator" | "comparison_operator" | "raise_statement", _)
        | ("except_clause" | "as_pattern", _) => Form::Plain,
        _ if trail.find(|up| trail.kind(up) == "type").is_some() || is_tested() => Form::Plain,
        _ => Form::Value,
    }
}

fn spread(file: &Parsed, trail: &Trail, list: Node) -> Spread {
    let is_positional =
        |argument: &Node| !matches!(argument.kind(), "keyword_argument" | "list_splat" | "dictionary_splat");
    let arguments: Vec<_> = list.named_children(&mut list.walk()).filter(|it| !it.is_extra()).collect();
    // An explicit `self` is left out, as it is of a parameter's index.
    let filling = arguments.iter().copied().take_while(is_positional);
    let filled = filling.filter(|it| !matches!(file.text_of(*it), "self" | "cls")).count();
    let is_opaque = |argument: &Node| {
        let value = argument.named_child(0).filter(|_| argument.kind() == "dictionary_splat");
        value.is_some_and(|value| is_made_at_run_time(file, trail, value))
    };
    Spread { filled, is_opaque: arguments.iter().any(is_opaque) }
}

/// Whether the keys of a mapping come from a call's result, or from the items of something.
fn is_made_at_run_time(file: &Parsed, trail: &Trail, mapping: Node) -> bool {
    let is_result = |text: &str| {
        !text.starts_with("dict(") && !text.ends_with(".copy()") && text.ends_with(')')
            || text.ends_with("__dict__")
    };
    let scope = trail.find(|up| trail.kind(up) == "function_definition").unwrap_or(usize::MAX);
    let takes_result = |binding: &Trail| match binding.kind(1) {
        "for_statement" | "for_in_clause" => true,
        _ => is_result(file.text_of(binding.child(1, "right"))),
    };
    match mapping.kind() {
        "identifier" => bindings_in(file, trail.node(scope), file.text_of(mapping)).iter().any(takes_result),
        _ => is_result(file.text_of(mapping)),
    }
}

/// Whether a callee is no definition's own name, but a value that may be another function each time.
fn varies(file: &Parsed, callee: Option<Node>) -> bool {
    let Some(callee) = callee.map(|it| it.child_by_field_name("value").unwrap_or(it)) else { return false };
    let name = last_word(file.text_of(callee));
    match callee.kind() {
        "identifier" => is_assigned(file, name, false),
        "attribute" => name == "__class__" || is_assigned(file, name, true),
        _ => true,
    }
}

/// The name by which callers reach the function of a parameter, unless no keyword can set that parameter.
pub fn keyword_function<'t>(file: &Parsed, trail: &Trail<'t>, list: usize) -> Option<Node<'t>> {
    let is_starred = (1..list).any(|up| trail.kind(up).ends_with("splat_pattern"));
    let parameters = trail.node(list);
    let precedes_slash = parameters
        .named_children(&mut parameters.walk())
        .any(|later| later.kind() == "positional_separator" && later.start_byte() > trail.range().start);
    if is_starred || precedes_slash {
        return None;
    }
    match trail.kind(list + 1) {
        "lambda" => trail.child(list + 2, "left").filter(|name| name.kind() == "identifier"),
        _ => callable_name(file, trail, list + 1),
    }
}

fn keyword(file: &Parsed, callee: Option<Node>, arguments: Node) -> Form {
    let callee = callee.map(|callee| callee.child_by_field_name("value").unwrap_or(callee));
    let name = last_word(file.text_of(callee));
    let collector = match () {
        () if KEY_COLLECTORS.contains(&name) => Some(Collector::Keys),
        () if ATTRIBUTE_COLLECTORS.contains(&name) => Some(Collector::Attributes),
        () => None,
    };
    let names = arguments
        .named_children(&mut arguments.walk())
        .filter_map(|it| it.child_by_field_name("name"))
        .collect::<Vec<_>>();
    let given = names.into_iter().take(MAX_KEYWORDS).map(|name| file.text_of(name).into()).collect();
    Form::Keyword { callee: last_name(file, callee), collector, given, may_vary: false }
}

pub fn heir(trail: &Trail) -> Option<(usize, usize)> {
    let mut up = usize::from(trail.field(0) == "attribute");
    up += usize::from(trail.field(up) == "value" && trail.kind(up + 1) == "subscript");
    let name = trail.child(up + 2, "name").filter(|_| trail.field(up + 1) == "superclasses")?;
    Some((name.start_byte(), trail.node(up + 1).named_child_count()))
}

/// `up` leads to the string.
fn in_string(file: &Parsed, trail: &Trail, up: usize, around: Around, site: &mut Site) {
    let is_argument = trail.kind(up + 1) == "argument_list";
    let callee = if is_argument { last_word(file.text_of(trail.child(up + 2, "function"))) } else { "" };
    let mention = around.in_string();
    if site.role == Role::Member && mention == Mention::Exact {
        let object = trail.node(up + 1).named_child(0);
        let named = || last_name(file, object.filter(|it| matches!(it.kind(), "identifier" | "attribute")));
        site.receiver = own_class(file, trail, object).or_else(|| named().map(Receiver::Named));
    }
    let assignment = (up + 1..up + 3).find(|&up| trail.kind(up) == "assignment");
    if assignment.is_some_and(|up| file.text_of(trail.child(up, "left")) == "__slots__") {
        let class =
            trail.find(|up| trail.kind(up) == "class_definition").and_then(|up| trail.child(up, "name"));
        (site.role, site.form, site.receiver) =
            (Role::Member, Form::Plain, class.map(|name| Receiver::Own(file.start_of(name))));
        return;
    }
    let is_key = site.role == Role::Quoted || (trail.index(up) == 0 && KEY_TAKERS.contains(&callee));
    let reflects = || MODULE_REFLECTION.iter().any(|sign| file.text.contains(sign));
    let is_in_attributes = || {
        let lookup = file.text_of(trail.node(up + 1 + usize::from(is_argument)));
        lookup.contains("__dict__") || lookup.contains("vars(")
    };
    site.form = Form::Text(match mention {
        Mention::Example => Mention::Example,
        // A docstring, or a string that stands for a comment.
        _ if trail.kind(up + 1) == "expression_statement" => Mention::Prose,
        Mention::Exact if site.role == Role::Member => return,
        _ if EVALUATORS.contains(&callee) && trail.index(up) == 0 => Mention::Script,
        Mention::Prose if is_split_into_names(file, trail, up, around) => Mention::Exact,
        Mention::Head if callee == "attrgetter" => Mention::Exact,
        Mention::Exact if (is_key || is_membership_test(trail, up)) && is_in_attributes() => Mention::Exact,
        Mention::Exact if is_key && !reflects() => Mention::Key,
        Mention::Exact if is_membership_test(trail, up) => Mention::Key,
        Mention::Exact | Mention::Head | Mention::Path { .. } if is_label(file, trail, up, callee) => {
            Mention::Prose
        }
        other => other,
    });
}

/// As in `"left top".split()`.
fn is_split_into_names(file: &Parsed, trail: &Trail, up: usize, around: Around) -> bool {
    let mut rest = around.before.chars().chain(around.after.chars());
    trail.field(up) == "object"
        && file.text_of(trail.child(up + 1, "attribute")) == "split"
        && rest.all(|c| is_word(c) || c.is_whitespace())
}

/// As in `"a" in options`.
fn is_membership_test(trail: &Trail, up: usize) -> bool {
    let test = trail.node(up + 1);
    test.kind() == "comparison_operator"
        && trail.index(up) == 0
        && (has_child(test, "in") || has_child(test, "not in"))
}

/// Whether a string goes nowhere that could look it up.
fn is_label(file: &Parsed, trail: &Trail, up: usize, callee: &str) -> bool {
    let holder = up + 1 + usize::from(matches!(trail.kind(up + 1), "tuple" | "list" | "set"));
    let compares_names = || {
        let function = trail.find(|up| trail.kind(up) == "function_definition");
        let name = function.map_or("", |up| file.text_of(trail.child(up, "name")));
        let around = file.text_of(trail.node(function.unwrap_or(holder)));
        name.contains("attr")
            || NAME_LISTERS.iter().any(|sign| around.contains(sign))
            || ["__name__", "__qualname__"].iter().any(|it| file.text_of(trail.node(holder)).contains(it))
    };
    match trail.kind(holder) {
        "comparison_operator" | "case_pattern" => !compares_names(),
        "assert_statement" | "binary_operator" => holder == up + 1,
        "argument_list" => {
            trail.kind(holder + 2) == "raise_statement"
                || LABEL_TAKERS.split_whitespace().any(|it| it == callee)
        }
        _ => trail.find(|up| trail.kind(up) == "type").is_some(),
    }
}
