//! Python code that turns the names of fields into data, as `vars(row)` and `color.name` do.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use messages::ledger::{Dump, Dumps, Holder};
use protocol::Position;
use rayon::prelude::*;
use tree_sitter::Node;

use super::lineage;
use super::profile::bases;
use super::site::KEY_TAKERS;
use super::variables::{bindings_in, parameter_list};
use crate::evidence::{MAX_DUMPS_IN_FILE, Parsed};
use crate::prose::is_word;
use crate::python::SPELLING;
use crate::python::prefilter::last_word;
use crate::python::receiver::own_class;
use crate::source::Source;
use crate::syntax::Trail;
use crate::words::Word;

/// Members and functions that list the fields of any object.
const MEMBERS: [&str; 5] = ["__dict__", "__annotations__", "_asdict", "model_dump", "model_dump_json"];
const FUNCTIONS: [&str; 4] = ["vars", "dir", "getmembers", "get_type_hints"];
/// The same for records alone, and then for a `TypedDict`.
const RECORD_MEMBERS: [&str; 3] = ["_fields", "__dataclass_fields__", "model_fields"];
const RECORD_FUNCTIONS: [&str; 2] = ["asdict", "fields"];
const ENCODERS: [&str; 6] = ["dumps", "dump", "jsonify", "urlencode", "JsonResponse", "JSONResponse"];
const SCHEMA_BASES: [&str; 5] = ["BaseModel", "BaseSettings", "SQLModel", "Struct", "DeclarativeBase"];
/// These count even where they are not called. The others are common names of variables too.
const PASSED_ON: [&str; 2] = ["vars", "asdict"];
/// What these return is no instance of a project's class.
const PLAIN_MAKERS: [&str; 5] = ["ModuleType", "import_module", "SimpleNamespace", "Namespace", "parse_args"];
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
            text[..found.start].ends_with('.') && text[found.clone()].contains('_')
                || text[found.end..].starts_with('(')
                || PASSED_ON.contains(&&text[found.clone()])
        };
        // Settings are commonly read from an object by `key.isupper()` for each `key in dir(it)`.
        let passes_field_over = |found: &Range<usize>| {
            self.has_lower_case && text[found.end..].lines().take(2).any(|line| line.contains(".isupper()"))
        };
        let found =
            held.flat_map(|sign| sign.matches(text)).filter(|it| may_dump(it) && !passes_field_over(it));
        let offsets = Vec::from_iter(found.map(|found| found.start));
        let (file, _) = Parsed::of(Some(source).filter(|_| !offsets.is_empty())?)?;
        if offsets.len() > MAX_DUMPS_IN_FILE {
            return Some(vec![(file.position(offsets[0]), Dump::Related)]);
        }
        let holds_field = source.holds(&self.field);
        let dump = |offset: usize| {
            let trail = file.trail(offset);
            let object = dumped(&file, &trail)?;
            let name = file.text_of(object);
            let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
            if is_class && object.kind() == "identifier" && self.excludes_owner(name) {
                return None;
            }
            let by_nearness =
                if is_near { Some(Dump::Related) } else { holds_field.then_some(Dump::Untyped) };
            if let Some(class) = own_class(text, &trail, name) {
                let is_related = self.family().contains(file.text_of(trail.child(class, "name")));
                // A base may be the owner under another name.
                let by_base = by_nearness.filter(|_| !bases(trail.node(class)).is_empty());
                return if is_related { Some(Dump::Related) } else { by_base };
            }
            let Some(function) = trail.find(|up| trail.kind(up) == "function_definition") else {
                let is_plain = is_made_plain(&file, &bindings_in(&file, file.tree.root_node(), name));
                return by_nearness.filter(|_| !is_plain);
            };
            let bindings = bindings_in(&file, trail.node(function), name);
            let is_handed_in = bindings.iter().any(|binding| parameter_list(binding).is_some());
            let is_called_near = || {
                let helper = Word::new(file.text_of(trail.child(function, "name")), SPELLING);
                trail.find(|up| trail.kind(up) == "class_definition").is_none()
                    && self.near.iter().any(|source| source.holds(&helper))
            };
            let is_typed_otherwise = || match &bindings[..] {
                [only] => only.child(1, "type").is_some_and(|it| self.excludes_owner(file.text_of(it))),
                _ => false,
            };
            match () {
                // Beside the owner, such a type may well be a protocol or an alias that was written for it.
                () if !text.contains(&format!("class {}", self.owner)) && is_typed_otherwise() => None,
                () if is_handed_in && is_called_near() => Some(Dump::Related),
                () => by_nearness.filter(|_| !is_made_plain(&file, &bindings)),
            }
        };
        Some(offsets.into_iter().filter_map(|at| Some((file.position(at), dump(at)?))).collect())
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

/// The object whose fields a sign takes, or the sign itself where it is passed on as a function.
fn dumped<'t>(file: &Parsed, trail: &Trail<'t>) -> Option<Node<'t>> {
    let (sign, is_member) = (file.text_of(trail.node(0)), trail.field(0) == "attribute");
    let up = usize::from(is_member);
    let (object, whole) = match (trail.kind(up + 1), trail.field(up)) {
        _ if trail.kind(0) != "identifier" => return None,
        _ if MEMBERS.contains(&sign) || RECORD_MEMBERS.contains(&sign) => {
            (trail.child(1, "object").filter(|_| is_member)?, 1)
        }
        ("call", "function") => (trail.child(up + 1, "arguments")?.named_child(0)?, up + 1),
        ("keyword_argument", "value") | ("argument_list", _) => return Some(trail.node(0)),
        _ => return None,
    };
    // A key that is spelled out is a match of its own.
    let key = match (trail.kind(whole + 1), trail.field(whole)) {
        _ if !matches!(sign, "vars" | "__dict__") => None,
        ("attribute", "object") if file.text_of(trail.child(whole + 1, "attribute")) == "values" => {
            return None;
        }
        ("subscript", "value") => trail.child(whole + 1, "subscript"),
        ("comparison_operator", _) => trail.node(whole + 1).named_child(0),
        ("attribute", "object")
            if KEY_TAKERS.contains(&file.text_of(trail.child(whole + 1, "attribute"))) =>
        {
            trail.child(whole + 2, "arguments").and_then(|list| list.named_child(0))
        }
        _ => None,
    };
    (!key.is_some_and(is_literal)).then_some(object)
}

fn is_literal(node: Node) -> bool {
    node.kind() == "string" && !crate::syntax::has_child(node, "interpolation")
}

fn is_made_plain(file: &Parsed, bindings: &[Trail]) -> bool {
    let is_plain = |binding: &Trail| {
        let call =
            binding.child(1, "right").filter(|it| binding.kind(1) == "assignment" && it.kind() == "call");
        let maker = last_word(file.text_of(call.and_then(|call| call.child_by_field_name("function"))));
        PLAIN_MAKERS.contains(&maker) && !file.text_of(call).contains("namespace=")
    };
    !bindings.is_empty() && bindings.iter().all(is_plain)
}
