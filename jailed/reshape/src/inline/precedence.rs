//! Puts a value in a name's place, with parentheses only where they are needed.

use crate::Result;
use crate::source::Node;
use crate::text::Edit;

// How tightly an expression binds, for both languages.
const LIST: u8 = 0;
const LAMBDA: u8 = 1;
const CONDITIONAL: u8 = 2;
const OR: u8 = 3;
const NOT: u8 = 5;
const COMPARISON: u8 = 9;
const POWER: u8 = 17;
const UNARY: u8 = 18;
const PRIMARY: u8 = 20;

/// The TypeScript grammar takes `await a<B>()` for a call and `a + b!` for an assertion, so the
/// left edge counts too.
fn strength(node: Node) -> u8 {
    let left = node.first().filter(|_| {
        node.is(&[
            "call_expression",
            "member_expression",
            "non_null_expression",
            "as_expression",
            "satisfies_expression",
        ])
    });
    own_strength(node).min(left.map_or(PRIMARY, strength))
}

fn own_strength(node: Node) -> u8 {
    // In Python these bind more tightly than a comparison.
    let bitwise = if node.source.is_python() { COMPARISON + 1 } else { NOT + 1 };
    match node.kind() {
        "sequence_expression" | "expression_list" | "yield" | "named_expression" => LIST,
        "arrow_function"
        | "lambda"
        | "yield_expression"
        | "assignment_expression"
        | "augmented_assignment_expression" => LAMBDA,
        "ternary_expression" | "conditional_expression" => CONDITIONAL,
        "not_operator" => NOT,
        "comparison_operator" => COMPARISON,
        "as_expression" | "satisfies_expression" => COMPARISON + 1,
        "unary_operator" => POWER - 1,
        "unary_expression" | "await_expression" | "await" | "type_assertion" | "update_expression" => UNARY,
        "new_expression" if node.child("arguments").is_none() => UNARY,
        "binary_expression" | "binary_operator" | "boolean_operator" => match node.child_text("operator") {
            "||" | "??" | "or" => OR,
            "&&" | "and" => OR + 1,
            "|" => bitwise,
            "^" => bitwise + 1,
            "&" => bitwise + 2,
            "==" | "!=" | "===" | "!==" => COMPARISON,
            "<<" | ">>" | ">>>" => 13,
            "+" | "-" => 14,
            "*" | "/" | "//" | "%" | "@" => 15,
            "**" => POWER,
            _ => COMPARISON + 1,
        },
        _ => PRIMARY,
    }
}

/// The least strength that stands in a node's place without parentheses.
fn required(node: Node) -> u8 {
    let parent = node.up();
    match node.role() {
        ("binary_expression" | "binary_operator", "left") if strength(parent) == POWER => PRIMARY,
        ("binary_expression" | "binary_operator" | "boolean_operator", "left") => strength(parent),
        ("binary_expression" | "binary_operator" | "boolean_operator" | "comparison_operator", _) => {
            strength(parent) + 1
        }
        ("ternary_expression", "condition")
        | ("conditional_expression" | "for_in_clause" | "if_clause", _) => OR,
        (
            "not_operator"
            | "unary_operator"
            | "unary_expression"
            | "await_expression"
            | "type_assertion"
            | "as_expression"
            | "satisfies_expression",
            _,
        ) => strength(parent),
        ("list_splat" | "dictionary_splat", _) => COMPARISON + 1,
        (_, "object" | "function" | "constructor")
        | ("subscript", "value")
        | (
            "await"
            | "non_null_expression"
            | "class_heritage"
            | "extends_clause"
            | "decorator"
            | "instantiation_expression",
            _,
        ) => PRIMARY,
        ("return_statement" | "parenthesized_expression", _) | ("assignment", "right")
            if node.source.is_python() =>
        {
            LIST
        }
        ("interpolation" | "format_expression" | "as_pattern", _) => CONDITIONAL,
        _ => LAMBDA,
    }
}

fn needs_parentheses(name: Node, value: Node) -> bool {
    let (text, parent) = (value.text(), name.up());
    let before = &name.source.text[..name.start()];
    let is_chained = matches!(name.field(), "object" | "function" | "constructor");
    let mixes = |a: Node, b: Node| {
        a.child_text("operator") == "??" && matches!(b.child_text("operator"), "||" | "&&")
    };
    let starts_statement = || {
        let is_start = |part: &Node| {
            part.kind() == "expression_statement"
                || part.role() == ("arrow_function", "body")
                || part.role() == ("export_statement", "value")
        };
        name.lineage().take_while(|part| part.start() == name.start()).any(|part| is_start(&part))
    };
    let opens_like_statement =
        ["{", "function", "class", "async function"].iter().any(|start| text.starts_with(start));
    let is_constructor = name
        .lineage()
        .take_while(|part| part.start() == name.start())
        .any(|part| part.field() == "constructor");
    strength(value) < required(name)
        || value.is(&["yield", "named_expression"])
        || mixes(parent, value)
        || mixes(value, parent)
        || (is_chained && (value.is(&["number", "integer", "float"]) || value.is_optional_chain()))
        || (is_constructor && !value.is(&["identifier", "parenthesized_expression"]) && text.contains('('))
        || (!name.source.is_python() && opens_like_statement && starts_statement())
        || ['+', '-', '/'].into_iter().any(|sign| before.ends_with(sign) && text.starts_with(sign))
        || (name.source.is_python()
            && before.ends_with('{')
            && text.starts_with('{')
            && name.inside(&["string"]).is_some())
        || (value.has_token("in") && name.lineage().any(|part| part.field() == "initializer"))
}

pub fn substitute(name: Node, value: Node) -> Result<Edit> {
    let source = name.source;
    let (from, to) = (source.indent_at(value.up().start()), source.indent_at(name.start()));
    let mut text = source.reindented(value.bytes(), value, from, to);
    // Python before 3.12 reads an f-string as a string first.
    for string in name.lineage().filter(|part| source.is_python() && part.kind() == "string") {
        if text.contains(['\\', '\n', '\r', '#'])
            || string.text().chars().next_back().is_some_and(|quote| text.contains(quote))
        {
            refuse!(
                "the value's quotes, escapes or line breaks cannot stand in the f-string at line {}",
                name.line()
            );
        }
    }
    if needs_parentheses(name, value) {
        text = format!("({text})");
    }
    if name.kind() == "shorthand_property_identifier" {
        text = format!("{}: {text}", name.text());
    }
    let statement = name
        .lineage()
        .take_while(|part| part.start() == name.start())
        .find(|part| part.kind() == "expression_statement");
    let before = source.text[..name.start()].trim_end();
    let may_run_on = source.semicolon().is_empty() || !before.ends_with([';', '{', '}']);
    let is_listed = statement.is_some_and(Node::has_room_beside);
    if is_listed && may_run_on && text.starts_with(['(', '[', '`', '+', '-', '/', '<']) {
        text.insert(0, ';');
    }
    Ok((name.bytes(), text))
}
