//! Calls that are handed a whole object, as `format(value, options)` and `<input {...rest} />` are. The callee may
//! read a field that no code here names.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use messages::inspect::Role;
use messages::ledger::{FindHandovers, Handover, Handovers};
use rayon::prelude::*;
use tree_sitter::Node;

use super::heirs;
use super::origins::Origin;
use super::receiver::FUNCTIONS;
use super::site::is_label_taker;
use crate::evidence::{MAX_DUMPS_IN_FILE, Parsed, lists};
use crate::positions::Cursor;
use crate::prose::is_word;
use crate::source::Source;
use crate::syntax::Trail;
use crate::typescript::declarations::is_required;
use crate::typescript::{SPELLING, has_markup};
use crate::words::Word;

/// These store, copy or compare whatever they are given. Leaving them out spares the server a changed text.
const NEUTRAL: &str = "push unshift add set has delete concat resolve freeze assign structuredClone isArray \
    expect assert deepEqual deepStrictEqual notDeepEqual keys values entries stringify";

pub fn find(request: &FindHandovers, sources: &[&Source]) -> Vec<Handovers> {
    let (field, owner) = (Word::new(&request.name, SPELLING), request.holder.name.as_deref());
    let heirs = owner.map(|owner| heirs::of(owner, sources)).unwrap_or_default();
    let types = owner.into_iter().chain(heirs.iter().map(|heir| heir.name));
    let types = Vec::from_iter(types.map(|name| Word::new(name, SPELLING)));
    let uses = BTreeMap::from_iter(request.uses.iter().map(|(file, places)| (file, places)));
    let in_source = |source: &&Source| {
        let own = uses.get(&source.path);
        let is_near = own.is_some() || types.iter().any(|name| source.holds(name));
        let (file, _) = Parsed::of(Some(*source).filter(|_| is_near && !has_markup(&source.path))?)?;
        let own = own.into_iter().copied().flatten().filter_map(|&at| file.outline.offset(file.text, at));
        let named = types.iter().flat_map(|name| name.matches(file.text)).map(|found| found.start);
        // In one block, a receiver means the same each time, and finding its declaration costs a scan.
        let mut receivers = HashSet::new();
        let trails = own.chain(named).map(|at| file.trail(at)).filter(|trail| {
            let block =
                trail.find(|up| trail.kind(up) == "statement_block" || FUNCTIONS.contains(&trail.kind(up)));
            let receiver = trail.child(1, "object").filter(|_| trail.field(0) == "property");
            receiver.is_none()
                || receivers.insert((file.text_of(receiver), block.map(|up| trail.node(up).id())))
        });
        let objects = trails.filter_map(|trail| object_at(&file, &trail, &field, &types));
        let objects = BTreeSet::from_iter(objects.map(|(object, scope)| (object, scope.start, scope.end)));
        let mut calls = BTreeMap::new();
        for (object, start, end) in objects {
            let word = Word::new(object, SPELLING);
            let places = word.matches(&file.text[start..end]).map(|it| start + it.start..start + it.end);
            calls.extend(places.filter_map(|place| Some((place.start, call_of(&file, place)?))));
        }
        (!calls.is_empty()).then(|| spell_out(&file, &request.name, calls.into_values()))
    };
    sources.par_iter().filter(|_| request.name.chars().all(is_word)).filter_map(in_source).collect()
}

/// The expression that holds the field, by a use of the field or of its type, and where it means the same.
fn object_at<'a>(
    file: &Parsed<'a>,
    trail: &Trail,
    field: &Word,
    types: &[Word],
) -> Option<(&'a str, Range<usize>)> {
    if let Some(object) = trail.child(1, "object").filter(|_| trail.field(0) == "property") {
        let scope = match object.kind() {
            "identifier" => {
                Origin::behind(file, object).map_or(0..file.text.len(), |it| it.scope.byte_range())
            }
            _ => trail.node(trail.find(|up| trail.kind(up) == "class_body")?).byte_range(),
        };
        let is_own_field = object.kind() == "member_expression"
            && file.text_of(object.child_by_field_name("object")) == "this";
        return (object.kind() == "identifier" || is_own_field).then(|| (file.text_of(object), scope));
    }
    let declaration = trail.find(|up| Origin::of(trail, up).is_some())?;
    let origin = Origin::of(trail, declaration).filter(|it| it.keeps(file, field))?;
    let between = || (1..declaration).map(|up| trail.kind(up));
    let is_whole = match between().filter(|kind| matches!(*kind, "object" | "object_type")).count() {
        0 => {
            between().eq(["new_expression"])
                || (between().any(|it| it == "type_annotation") && origin.is_typed_as(file, types))
        }
        1 => {
            field.is(file.text_of(trail.node(0)))
                && !between().any(|kind| kind.contains("function") || kind == "arguments" || kind == "array")
        }
        _ => false,
    };
    is_whole.then(|| (file.text_of(origin.variable), origin.scope.byte_range()))
}

struct Call<'t> {
    object: Node<'t>,
    /// The last name of what is called. `None` for an element of a page.
    callee: Option<Node<'t>>,
    /// The first name of what is called.
    root: Node<'t>,
    way: Way,
}

enum Way {
    Whole,
    IntoObject,
    /// The braces around it end there.
    IntoAttributes(usize),
}

fn call_of<'t>(file: &'t Parsed, place: Range<usize>) -> Option<Call<'t>> {
    file.text[place.end..].trim_start().starts_with([')', ',', '}']).then_some(())?;
    let trail = file.trail(place.start);
    let up = (0..2).find(|&up| trail.node(up).byte_range() == place)?;
    let (call, way) = match [1, 2, 3].map(|more| trail.kind(up + more)) {
        ["arguments", ..] => (up + 2, Way::Whole),
        ["spread_element", "object", "arguments"] => (up + 4, Way::IntoObject),
        ["spread_element", "jsx_expression", _] => {
            (up + 3, Way::IntoAttributes(trail.node(up + 2).end_byte()))
        }
        _ => return None,
    };
    let called =
        ["function", "constructor", "name"].into_iter().find_map(|field| trail.child(call, field))?;
    let callee = called.child_by_field_name("property").unwrap_or(called);
    let name = file.text_of(callee);
    let is_element =
        matches!(way, Way::IntoAttributes(_)) && callee == called && name.starts_with(char::is_lowercase);
    let is_neutral = !is_element && (lists(NEUTRAL, name) || is_label_taker(name));
    let root = std::iter::successors(Some(called), |it| it.child_by_field_name("object")).last()?;
    (!is_neutral).then(|| Call { object: trail.node(up), callee: (!is_element).then_some(callee), root, way })
}

/// Whether its file gives a name no value, other than by `import` or `require`.
fn is_imported(file: &Parsed, name: Node) -> bool {
    let declares = |at: usize| {
        let (trail, position) = (file.trail(at), file.position(at));
        let declarator = trail.find(|up| trail.kind(up) == "variable_declarator");
        let is_bound = file.outline.destructured.contains(&at)
            || file.outline.syntax(file.text, position).role == Role::Declaration;
        is_bound && !declarator.is_some_and(|up| is_required(file.text, trail.node(up)))
    };
    name.kind() == "identifier"
        && !Word::new(file.text_of(name), SPELLING).matches(file.text).any(|found| declares(found.start))
}

fn spell_out<'t>(file: &Parsed, field: &str, calls: impl Iterator<Item = Call<'t>>) -> Handovers {
    let (mut text, mut copied, mut cursor, mut places) = (String::new(), 0, Cursor::default(), Vec::new());
    for Call { object, callee, root, way } in calls.take(MAX_DUMPS_IN_FILE) {
        let spelled = file.text_of(object);
        let (replaced, before, after) = match way {
            Way::Whole => {
                (object.byte_range(), format!("{{ ...{spelled}, "), format!(": {spelled}.{field} }}"))
            }
            Way::IntoObject => (object.byte_range(), format!("{spelled}, "), format!(": {spelled}.{field}")),
            Way::IntoAttributes(end) => (end..end, " ".into(), format!("={{{spelled}.{field}}}")),
        };
        text.extend([&file.text[copied..replaced.start], &before]);
        let start = text.len();
        text.extend([field, &after]);
        copied = replaced.end;
        let (object, callee) = (file.start_of(object), callee.map(|name| file.start_of(name)));
        places.push(Handover {
            object,
            callee,
            is_imported: is_imported(file, root),
            spelled: cursor.advance(&text, start),
        });
    }
    Handovers { file: file.path.into(), text: text + &file.text[copied..], places }
}
