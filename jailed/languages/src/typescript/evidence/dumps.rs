//! TypeScript code that turns the names of fields into data, as `JSON.stringify(row)` does.

use std::sync::LazyLock;

use messages::ledger::{Dump, Dumps, Holder};
use protocol::Position;
use rayon::prelude::*;
use regex::Regex;
use tree_sitter::Node;

use super::heirs;
use super::origins::Origin;
use crate::evidence::{MAX_DUMPS_IN_FILE, Parsed};
use crate::positions::Cursor;
use crate::source::Source;
use crate::syntax::has_child;
use crate::typescript::SPELLING;
use crate::words::Word;

/// Each ends just before what it takes.
static SIGN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        (?: \.stringify | Object\.(?:keys|entries|getOwnPropertyNames) | Reflect\.ownKeys | \.json | \b(?:res|response|reply)\.send
            | URLSearchParams ) \(
        | for \s* \( (?:const|let|var) \s [\w$]+ \s in \s";
    Regex::new(pattern).expect("the pattern is valid")
});
const MAX_PARTS: usize = 64;
const MAX_ORIGINS: usize = 8;

/// Only files that name the field, its holder or an heir are read, since each dump costs a question to the server.
pub fn find(field: &str, holder: &Holder, sources: &[&Source]) -> Dumps {
    let field = Word::new(field, SPELLING);
    let owner = Word::new(holder.name.as_deref().unwrap_or_default(), SPELLING);
    let heirs = holder.name.as_deref().map(|owner| heirs::of(owner, sources)).unwrap_or_default();
    let types = holder.name.as_deref().into_iter().chain(heirs.iter().map(|heir| heir.name));
    let types = Vec::from_iter(types.map(|name| Word::new(name, SPELLING)));
    let in_source = |source: &&Source| {
        let text = source.text().ok().filter(|_| types.iter().chain([&field]).any(|it| source.holds(it)))?;
        let signs = Vec::from_iter(SIGN.find_iter(text).filter(|sign| !text[sign.end()..].starts_with(')')));
        let is_index = |end: &usize| holder.is_enumeration && text[*end..].starts_with('[');
        let indexes = Vec::from_iter(owner.matches(text).map(|found| found.end).filter(is_index));
        let (file, _) = Parsed::of(Some(*source).filter(|_| signs.len() + indexes.len() > 0)?)?;
        if signs.len() > MAX_DUMPS_IN_FILE {
            return Some((source.path.clone(), vec![(file.position(signs[0].start()), Dump::Related)]));
        }
        let mut found =
            Vec::from_iter(signs.iter().filter_map(|sign| at_sign(&file, sign.range(), &field, &types)));
        // An enumeration maps its values back to their names.
        for lookup in indexes.into_iter().map(|at| file.trail(at).node(0)) {
            let is_computed = lookup.child_by_field_name("index").is_some_and(|it| it.kind() != "string");
            found.extend(is_computed.then(|| (file.start_of(lookup), Dump::Related)));
        }
        found.sort_by_key(|(position, _)| *position);
        (!found.is_empty()).then(|| (source.path.clone(), found))
    };
    let files: Vec<_> = sources.par_iter().filter_map(in_source).collect();
    let place = |heir: &heirs::Heir| {
        Some((heir.source.path.clone(), Cursor::default().advance(heir.source.text().ok()?, heir.start)))
    };
    Dumps { heirs: heirs.iter().filter(|_| !files.is_empty()).filter_map(place).collect(), files }
}

fn at_sign(
    file: &Parsed,
    sign: std::ops::Range<usize>,
    field: &Word,
    types: &[Word],
) -> Option<(Position, Dump)> {
    let taker = file.trail(sign.end - 1).node(0);
    let object = match taker.kind() {
        "arguments" => taker.named_children(&mut taker.walk()).find(|it| !it.is_extra())?,
        "for_in_statement" => taker.child_by_field_name("right")?,
        _ => return None,
    };
    let mut parts = named_parts(object);
    // A server gives no type for a copy, nor for an alias of several types. Their declarations tell.
    let mut next = 0;
    while let Some(part) = parts.get(next).filter(|_| next < MAX_ORIGINS) {
        next += 1;
        let Some(origin) = Origin::behind(file, *part).filter(|it| it.keeps(file, field)) else { continue };
        if origin.is_typed_as(file, types) {
            return Some((file.position(sign.start), Dump::Related));
        }
        let is_copy = |value: &Node| origin.pattern.is_some() || has_child(*value, "spread_element");
        parts.extend(origin.value.filter(is_copy).map(named_parts).unwrap_or_default());
    }
    let is_read_from_a_part = |at: &usize| {
        let receiver = file.text[..*at].strip_suffix('.').map(|it| it.trim_end_matches(['?', '!']));
        let last = receiver.map(|it| &it[SPELLING.widen(it, it.len()..it.len())]);
        parts.iter().any(|part| part.kind() != "this" && last == Some(file.text_of(*part)))
    };
    let reads = field.matches(file.text).map(|found| found.start).filter(is_read_from_a_part);
    let dump = Dump::Typed {
        extent: file.start_of(object)..file.position(object.end_byte()),
        reads: reads.take(MAX_PARTS).map(|at| file.position(at)).collect(),
        names: parts.iter().map(|part| file.start_of(*part)).collect(),
    };
    Some((file.position(sign.start), dump))
}

/// The names whose types, or whose results' types, a value is made of.
fn named_parts(value: Node) -> Vec<Node> {
    let (mut names, mut pending) = (Vec::new(), vec![value]);
    while let Some(node) = pending.pop().filter(|_| names.len() < MAX_PARTS) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" | "type_identifier" | "shorthand_property_identifier" | "this" => names.push(node),
            "member_expression" => names.extend(field("property")),
            "call_expression" => pending.extend(field("function")),
            "new_expression" => pending.extend(field("constructor")),
            "subscript_expression" => pending.extend(field("object")),
            "pair" => pending.extend(field("value")),
            "ternary_expression" => {
                pending.extend(field("consequence").into_iter().chain(field("alternative")))
            }
            "object"
            | "array"
            | "spread_element"
            | "parenthesized_expression"
            | "await_expression"
            | "non_null_expression"
            | "as_expression"
            | "satisfies_expression"
            | "binary_expression"
            | "array_type" => pending.extend(node.named_children(&mut node.walk())),
            _ => {}
        }
    }
    names
}
