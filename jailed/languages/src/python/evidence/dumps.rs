//! Python code that turns the names of fields into data, as `vars(row)` and `color.name` do.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use messages::ledger::{Dump, Dumps, Holder};
use protocol::Position;
use rayon::prelude::*;

use super::dumped::{self, Object, is_literal};
use super::lineage;
use crate::evidence::{MAX_DUMPS_IN_FILE, Parsed};
use crate::prose::is_word;
use crate::python::SPELLING;
use crate::python::prefilter::last_word;
use crate::python::receiver::own_class;
use crate::source::Source;
use crate::syntax::Trail;
use crate::words::Word;

/// Members and functions that list the fields of any object.
pub const MEMBERS: [&str; 5] = ["__dict__", "__annotations__", "_asdict", "model_dump", "model_dump_json"];
const FUNCTIONS: [&str; 4] = ["vars", "dir", "getmembers", "get_type_hints"];
/// The same for records alone, and then for a `TypedDict`.
pub const RECORD_MEMBERS: [&str; 3] = ["_fields", "__dataclass_fields__", "model_fields"];
const RECORD_FUNCTIONS: [&str; 2] = ["asdict", "fields"];
const ENCODERS: [&str; 6] = ["dumps", "dump", "jsonify", "urlencode", "JsonResponse", "JSONResponse"];
const SCHEMA_BASES: [&str; 5] = ["BaseModel", "BaseSettings", "SQLModel", "Struct", "DeclarativeBase"];
/// Types that any object has. So may a name that is as short as a type variable's.
const VAGUE_TYPES: [&str; 3] = ["Any", "object", "type"];
const MAX_TYPE_VARIABLE_BYTES: usize = 2;

struct Search<'a> {
    field: Word<'a>,
    has_lower_case: bool,
    owner: &'a str,
    is_enumeration: bool,
    sources: &'a [&'a Source],
    /// The sources that name the owner.
    near: Vec<&'a Source>,
    family: OnceLock<HashSet<&'a str>>,
}

pub fn find(field: &str, holder: &Holder, sources: &[&Source]) -> Dumps {
    let Some(owner) = holder.name.as_deref() else { return Dumps::default() };
    let owner_word = Word::new(owner, SPELLING);
    let search = Search {
        field: Word::new(field, SPELLING),
        has_lower_case: field.contains(char::is_lowercase),
        owner,
        is_enumeration: holder.is_enumeration,
        sources,
        near: sources.par_iter().copied().filter(|source| source.holds(&owner_word)).collect(),
        family: OnceLock::new(),
    };
    let of_records = RECORD_MEMBERS.into_iter().chain(RECORD_FUNCTIONS).filter(|_| holder.is_data);
    let is_mapping = || search.near.iter().any(|source| lineage::has_base(source, owner, "TypedDict"));
    let encoders = if holder.is_data && is_mapping() { &ENCODERS[..] } else { &[] };
    let signs = MEMBERS.into_iter().chain(FUNCTIONS).chain(of_records).chain(encoders.iter().copied());
    let signs = Vec::from_iter(signs.map(|sign| Word::new(sign, SPELLING)));
    let in_source = |source: &&Source| {
        let is_near = source.holds(&owner_word);
        let mut found = search.of_objects(source, &signs, is_near).unwrap_or_default();
        if is_near && search.is_enumeration {
            found.extend(search.of_variants(source).unwrap_or_default());
        }
        if is_near {
            found.extend(search.of_class(source, holder).unwrap_or_default());
        }
        found.sort_by_key(|(position, _)| *position);
        (!found.is_empty()).then(|| (source.path.clone(), found))
    };
    Dumps { files: sources.par_iter().filter_map(in_source).collect(), heirs: Vec::new() }
}

impl<'a> Search<'a> {
    fn of_objects(&self, source: &Source, signs: &[Word], is_near: bool) -> Option<Vec<(Position, Dump)>> {
        let text = source.text().ok()?;
        let held = signs.iter().filter(|sign| source.may_hold(sign));
        let may_dump = |found: &Range<usize>| {
            let (before, is_called) = (&text[..found.start], text[found.end..].starts_with('('));
            match (&text[found.clone()], before.strip_suffix('.').map(last_word)) {
                ("vars" | "asdict", _) => true,
                ("dir", _) => is_called && before.ends_with(" in "),
                ("fields", Some(module)) => is_called && ["dataclasses", "attr", "attrs"].contains(&module),
                (sign, holder) => is_called || (holder.is_some() && sign.contains('_')),
            }
        };
        // Settings are commonly read from an object by `key.isupper()` for each `key in dir(it)`.
        let passes_field_over = |found: &Range<usize>| {
            self.has_lower_case && text[found.end..].lines().take(2).any(|line| line.contains(".isupper()"))
        };
        let found =
            held.flat_map(|sign| sign.matches(text)).filter(|it| may_dump(it) && !passes_field_over(it));
        let offsets = Vec::from_iter(found.map(|found| found.start));
        let (_, outline) = Some(source).filter(|_| !offsets.is_empty())?.parsed().ok()?;
        let places = Vec::from_iter(offsets.into_iter().map(|offset| outline.position(text, offset)));
        if places.len() > MAX_DUMPS_IN_FILE {
            return Some(vec![(places[0], Dump::Related)]);
        }
        let by_nearness =
            if is_near { Some(Dump::Related) } else { source.holds(&self.field).then_some(Dump::Untyped) };
        let dump = |object: Object| match object {
            Object::Class(name) if self.excludes_owner(&name) => None,
            Object::Class(_) => by_nearness.clone(),
            Object::Own { class, .. } if self.family().contains(&*class) => Some(Dump::Related),
            // A base may be the owner under another name.
            Object::Own { has_bases, .. } => by_nearness.clone().filter(|_| has_bases),
            // Beside the owner, such a type may well be a protocol or an alias that was written for it.
            Object::Other { annotation: Some(annotation), .. }
                if !text.contains(&format!("class {}", self.owner)) && self.excludes_owner(&annotation) =>
            {
                None
            }
            Object::Other { handed_to: Some(helper), .. } if self.is_named_near(&helper) => {
                Some(Dump::Related)
            }
            Object::Other { is_plain, .. } => by_nearness.clone().filter(|_| !is_plain),
        };
        let objects = dumped::objects(source, &places)?;
        Some(places.into_iter().zip(objects).filter_map(|(at, object)| Some((at, dump(object?)?))).collect())
    }

    fn is_named_near(&self, helper: &str) -> bool {
        let helper = Word::new(helper, SPELLING);
        self.near.iter().any(|source| source.holds(&helper))
    }

    fn excludes_owner(&self, annotation: &str) -> bool {
        let mut types =
            annotation.split(|c| !is_word(c) && c != '.').filter(|it| !it.is_empty()).map(last_word);
        types.all(|name| {
            name.len() > MAX_TYPE_VARIABLE_BYTES
                && !VAGUE_TYPES.contains(&name)
                && !self.family().contains(name)
        })
    }

    /// An enumeration gives a value's name, and finds a value by it.
    fn of_variants(&self, source: &Source) -> Option<Vec<(Position, Dump)>> {
        let (file, _) = Parsed::of(source)?;
        let dump = |trail: &Trail| {
            let object = trail.child(1, "object").filter(|_| trail.field(0) == "attribute");
            let is_of_another = object.is_some_and(|it| {
                last_word(file.text_of(it.child_by_field_name("object"))) == self.owner
                    && !self.field.is(last_word(file.text_of(it)))
            });
            let up = usize::from(object.is_some());
            match file.text_of(trail.node(0)) {
                "__members__" | "_member_names_" => object.map(|_| Dump::Related),
                "name" | "_name_" => {
                    object.filter(|_| !is_of_another).map(|_| Dump::Property { module: "enum".into() })
                }
                _ => {
                    let index = trail.child(up + 1, "subscript").filter(|_| trail.field(up) == "value");
                    index.filter(|index| !is_literal(*index)).map(|_| Dump::Related)
                }
            }
        };
        let signs = ["__members__", "_member_names_", "name", "_name_", self.owner];
        let signs = signs.map(|sign| Word::new(sign, SPELLING));
        let trails = signs.iter().flat_map(|sign| sign.matches(file.text)).map(|it| file.trail(it.start));
        let trails = trails.filter(|trail| trail.kind(0) == "identifier");
        Some(trails.filter_map(|trail| Some((file.start_of(trail.node(0)), dump(&trail)?))).collect())
    }

    /// A schema reads and writes each of its fields by name, and so does a record that is made from a mapping.
    fn of_class(&self, source: &Source, holder: &Holder) -> Option<Vec<(Position, Dump)>> {
        let text = source.text().ok()?;
        let is_schema = || SCHEMA_BASES.iter().any(|base| self.family().contains(base));
        let header =
            text.find(&format!("class {}(", self.owner)).filter(|_| holder.is_annotated && is_schema());
        let spreads = memchr::memmem::find_iter(text.as_bytes(), "(**").filter(|&at| {
            let (callee, mapping) = (last_word(&text[..at]), &text[at + "(**".len()..]);
            let is_own = || {
                let (file, _) = Parsed::of(source)?;
                let trail = file.trail(at);
                Some(file.text_of(trail.child(own_class(text, &trail, callee)?, "name")) == self.owner)
            };
            holder.is_data
                && !["kw", "{", "dict("].iter().any(|spelled| mapping.starts_with(spelled))
                && (callee == self.owner || (callee == "cls" && is_own() == Some(true)))
        });
        let offsets = Vec::from_iter(header.into_iter().chain(spreads).take(1));
        let (_, outline) = Some(source).filter(|_| !offsets.is_empty())?.parsed().ok()?;
        Some(offsets.into_iter().map(|at| (outline.position(text, at), Dump::Related)).collect())
    }

    fn family(&self) -> &HashSet<&'a str> {
        self.family.get_or_init(|| lineage::family(self.owner, &self.near, self.sources))
    }
}
