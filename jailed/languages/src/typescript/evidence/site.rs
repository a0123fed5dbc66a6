//! What TypeScript code does with a match.

use std::path::PathBuf;

use messages::inspect::Role;
use messages::ledger::{Form, Mention, Site};

use super::receiver;
use crate::evidence::{Parsed, lists};
use crate::prose::{Around, is_word};
use crate::syntax::Trail;
use crate::typescript::declarations::is_function;
use crate::typescript::outline::name_range;
use crate::typescript::{SPELLING, components, has_markup, sought};

/// Calls that put a factory's result, or an object, in a module's place.
const MOCKERS: [&str; 7] =
    ["mock", "doMock", "unstable_mockModule", "module", "mockRequire", "proxyquire", "esmock"];
/// Near these, a string that is compared may be a member's name.
const KEY_LISTERS: [&str; 4] = ["Object.keys(", "Object.entries(", "getOwnPropertyNames(", " in this"];
/// Calls that only show or compare a string, or work on its letters.
const LABEL_TAKERS: &str = "describe it test suite context bench only skip todo log debug info warn error write \
    includes startsWith endsWith indexOf split join replace toBe toEqual toStrictEqual toThrow toThrowError \
    toContain toMatch equal strictEqual notEqual ok pass fail Symbol";

pub fn examine(file: &Parsed, sites: &mut [(usize, Site)]) {
    for (offset, site) in sites.iter_mut().filter(|(offset, _)| *offset < file.text.len()) {
        let trail = file.trail(*offset);
        match (trail.kind(0), site.role) {
            ("string_fragment", Role::Text | Role::Quoted) => {
                let (content, word) = (content(&trail), SPELLING.widen(file.text, *offset..*offset));
                let word =
                    word.start.max(content.start) - content.start..word.end.min(content.end) - content.start;
                site.form =
                    Form::Text(in_string(file, &trail, Around::new(&file.text[content], word), site.role));
            }
            // A group's name becomes a key of what the pattern matches.
            ("regex_pattern", _) if file.text[..*offset].ends_with("(?<") => {
                site.form = Form::Text(Mention::Key)
            }
            // A component's markup is blank in the tree.
            (_, Role::Text | Role::Attribute) => {}
            ("program", _) if has_markup(file.path) => {}
            _ => {
                site.form = name_form(file, &trail, site.role);
                site.receiver = receiver::of(file, &trail);
            }
        }
    }
}

fn content(trail: &Trail) -> std::ops::Range<usize> {
    let whole = trail.node(1).byte_range();
    (whole.start + 1).min(trail.range().start)..(whole.end - 1).max(trail.range().end)
}

/// The last name of what is called with the node so many steps up.
pub fn callee<'a>(file: &Parsed<'a>, trail: &Trail, up: usize) -> &'a str {
    let called = trail.child(up + 2, "function").or(trail.child(up + 2, "constructor"));
    let called = file.text_of(called.filter(|_| trail.kind(up + 1) == "arguments"));
    &called[called.trim_end_matches(is_word).len()..]
}

pub fn name_form(file: &Parsed, trail: &Trail, role: Role) -> Form {
    if trail.kind(0) == "shorthand_property_identifier_pattern" && role == Role::Name {
        return Form::Unpacked;
    }
    let is_shorthand =
        trail.kind(0) == "shorthand_property_identifier" || components::is_shorthand(file.text, trail);
    let is_key = role == Role::Key || (trail.kind(1) == "method_definition" && trail.kind(2) == "object");
    if let Some(module) = mocked(file, trail).filter(|_| is_shorthand || is_key) {
        // A shorthand is a variable too, so it cannot simply take another name.
        return Form::Mocked { module: module.filter(|_| !is_shorthand) };
    }
    if let Some((heir, _)) = heir(trail).or_else(|| prototype_heir(file, trail)) {
        return Form::Base { heir: file.position(heir) };
    }
    let up = usize::from(trail.field(0) == "property");
    match (trail.kind(up + 1), trail.field(up)) {
        _ if is_shorthand => Form::Shorthand,
        ("call_expression", "function") | ("new_expression", "constructor") => Form::Called { spread: None },
        ("assignment_expression", "left") | ("member_expression", "object") => Form::Plain,
        _ if matches!(role, Role::Name | Role::Member) => Form::Value,
        _ => Form::Plain,
    }
}

/// For a key of what stands in for a module: that module, if its path is relative.
fn mocked(file: &Parsed, trail: &Trail) -> Option<Option<PathBuf>> {
    let object = (1..4).find(|&up| trail.kind(up) == "object")?;
    let is_between = |up: &usize| {
        let kinds = ["parenthesized_expression", "arrow_function", "function_expression", "statement_block"];
        kinds.contains(&trail.kind(*up)) || trail.kind(*up) == "return_statement"
    };
    let argument = (object + 1..).take_while(is_between).last().unwrap_or(object);
    // As in `proxyquire("./a", { "./b": { … } })`.
    if trail.kind(argument + 1) == "pair" && MOCKERS.contains(&callee(file, trail, argument + 2)) {
        return Some(None);
    }
    if !MOCKERS.contains(&callee(file, trail, argument)) || trail.index(argument) != 1 {
        return None;
    }
    let path = trail.node(argument + 1).named_child(0).filter(|path| path.kind() == "string");
    Some(
        path.and_then(|path| sought::imported_stem(file.path, &file.text[name_range(path)]))
            .map(|stem| super::module(&stem.with_added_extension("ts"))),
    )
}

pub fn heir(trail: &Trail) -> Option<(usize, usize)> {
    let clause = (1..3).find(|&up| trail.kind(up) == "extends_clause" && trail.field(up - 1) == "value")?;
    Some((trail.child(clause + 2, "name")?.start_byte(), 1))
}

/// The `B` of `inherits(B, A)`, `setPrototypeOf(B.prototype, A.prototype)` or `B.prototype = …A…`, at `A`.
fn prototype_heir(file: &Parsed, trail: &Trail) -> Option<(usize, usize)> {
    let up =
        usize::from(trail.field(0) == "object" && file.text_of(trail.child(1, "property")) == "prototype");
    let heir = if matches!(callee(file, trail, up), "inherits" | "setPrototypeOf" | "assign")
        && trail.index(up) > 0
    {
        trail.node(up + 1).named_child(0)?
    } else {
        let assigned =
            (1..5).find(|&up| trail.kind(up + 1) == "assignment_expression" && trail.field(up) == "right")?;
        let is_whole = !(0..=assigned).any(|up| trail.kind(up) == "object");
        trail
            .child(assigned + 1, "left")
            .filter(|left| is_whole && file.text_of(*left).ends_with(".prototype"))?
    };
    Some((heir.start_byte(), 1))
}

/// The trail ends in a string's content.
fn in_string(file: &Parsed, trail: &Trail, around: Around, role: Role) -> Mention {
    match around.in_string() {
        Mention::Exact if role == Role::Quoted => Mention::Key,
        _ if matches!(callee(file, trail, 1), "eval" | "Function") => Mention::Script,
        // A template literal's own holes are code, so what is left of it is no template.
        Mention::Template { .. } if around.is_between(("${", "}")) => Mention::Prose,
        Mention::Exact | Mention::Head | Mention::Path { .. } if is_label(file, trail) => Mention::Prose,
        Mention::Exact if is_title(file, trail) => Mention::Title,
        other => other,
    }
}

/// As in `const a = define("a", () => {})`.
fn is_title(file: &Parsed, trail: &Trail) -> bool {
    (trail.kind(2), trail.index(1), trail.kind(4)) == ("arguments", 0, "variable_declarator")
        && file.text_of(trail.child(4, "name")) == file.text_of(trail.node(0))
        && trail.node(2).named_children(&mut trail.node(2).walk()).any(is_function)
}

pub fn is_label_taker(callee: &str) -> bool {
    lists(LABEL_TAKERS, callee)
}

/// Whether a string goes nowhere that could look it up.
fn is_label(file: &Parsed, trail: &Trail) -> bool {
    let names_itself =
        |node| [".name", "displayName", "toStringTag]"].iter().any(|it| file.text_of(node).ends_with(it));
    match trail.kind(2) {
        "binary_expression" => {
            // An error's `name` is often its class's.
            let compares_names = names_itself(trail.child(2, "left"))
                && (file.text_of(trail.node(2)).contains("constructor")
                    || file.text_of(trail.node(0)).starts_with(char::is_uppercase));
            let function = trail.find(|up| receiver::FUNCTIONS[..5].contains(&trail.kind(up)));
            let around = file.text_of(trail.node(function.unwrap_or((trail.len() - 1).min(8))));
            let goes_through_keys = || KEY_LISTERS.iter().any(|sign| around.contains(sign));
            match file.text_of(trail.child(2, "operator")) {
                "+" => true,
                operator => operator.contains('=') && !compares_names && !goes_through_keys(),
            }
        }
        "switch_case" => !file.text_of(trail.child(4, "value")).contains("constructor.name"),
        "jsx_attribute" | "expression_statement" | "enum_assignment" => true,
        "assignment_expression" => names_itself(trail.child(2, "left")),
        "public_field_definition" => {
            let field = trail.child(2, "name");
            file.text_of(field) == "name" || names_itself(field)
        }
        "arguments" => {
            let callee = callee(file, trail, 1);
            callee.ends_with("Error")
                || file.text_of(trail.child(3, "function")) == "Symbol.for"
                || is_label_taker(callee)
        }
        _ => false,
    }
}
